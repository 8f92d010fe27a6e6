/** `deno task compile [FLAG…]`: one executable, dist/lambkin. Flags such as `--target` go to `deno compile`. */
import { join } from "node:path";
import { ROOT } from "./bundle.ts";
import { buildEmbed } from "./embed.ts";
import { buildDeno } from "./package.ts";
import { buildPlayground } from "./playground.ts";

// From source, all of node_modules would be taken along.
const dist = join(ROOT, "dist");
const folder = join(dist, "deno");
await buildPlayground(join(dist, "playground"));
await buildEmbed(join(dist, "embed"));
await buildDeno(dist);
const included = ["quickjs.wasm", "assets", "sqlite_worker.js", "playground", "../embed/assets"]
  .map((name) => join(folder, name));

const output = Deno.args.some((flag) => /^(-o|--output)\b/.test(flag)) ? [] : ["--output", join(dist, "lambkin")];
const { code } = await new Deno.Command(Deno.execPath(), {
  args: [
    "compile",
    ...["--no-config", "--no-lock", "--no-check", "--no-npm"],
    ...included.flatMap((path) => ["--include", path]),
    // The same file is the isolate, which gives up its permissions and must not be able to ask for them again.
    ...["--allow-all", "--no-prompt", "--v8-flags=--stack-size=7000"],
    ...output,
    ...Deno.args,
    join(folder, "standalone.js"),
  ],
}).spawn().status;
if (code) {
  console.error("Compiling needs Deno's runtime, denort. If it cannot be downloaded, set DENORT_BIN to a copy.");
}
Deno.exit(code);
