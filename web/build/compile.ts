/** `deno task compile [FLAG…]`: one executable, dist/lambkin. Flags such as `--target` go to `deno compile`. */
import { join } from "node:path";
import { ROOT } from "./bundle.ts";
import { buildDeno } from "./package.ts";
import { buildPlayground } from "./playground.ts";

// From source, all of node_modules would be taken along.
const folder = join(ROOT, "dist/deno");
const playground = join(ROOT, "dist/playground");
await buildDeno(folder);
await buildPlayground(playground);
const included = [...["quickjs.wasm", "assets", "sqlite_worker.js"].map((name) => join(folder, name)), playground];

const output = Deno.args.some((flag) => /^(-o|--output)\b/.test(flag)) ? [] : ["--output", join(ROOT, "dist/lambkin")];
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
