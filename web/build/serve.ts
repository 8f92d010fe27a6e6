/** `deno task web`: builds the playground, and serves it on loopback. */
import { join } from "node:path";
import { preview } from "vite";
import { ROOT } from "./bundle.ts";
import { buildPlayground } from "./playground.ts";

const outDir = join(ROOT, "dist/playground");
await buildPlayground(outDir);
const server = await preview({
  configFile: false,
  logLevel: "error",
  appType: "mpa",
  build: { outDir },
  preview: { host: "localhost", port: 8417 },
});
console.log(`The playground is at ${server.resolvedUrls!.local[0]}`);
