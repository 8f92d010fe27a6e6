/** The playground, as static files that run from any path. */
import { join } from "node:path";
import { fingerprint } from "../../memory/hash.ts";
import { bundle, ROOT } from "./bundle.ts";
import { buildPublish } from "./publish.ts";

const SOURCE = join(ROOT, "web/playground");
/** The in-tab model's runtime and the readers' WASM are many times the size of the rest. They are cached when used. */
const ON_DEMAND = /wllama|\.packed$/;

export async function buildPlayground(outDir: string): Promise<void> {
  await bundle({ root: SOURCE, build: { outDir, assetsInlineLimit: 0, modulePreload: { polyfill: false } } });

  const assets = [...Deno.readDirSync(join(outDir, "assets"))].map(({ name }) => `assets/${name}`).sort();
  const version = fingerprint(assets + await Deno.readTextFile(join(outDir, "index.html")));
  await bundle({
    root: SOURCE,
    define: { BUILD: JSON.stringify({ version, assets: assets.filter((name) => !ON_DEMAND.test(name)) }) },
    build: {
      outDir,
      emptyOutDir: false,
      rolldownOptions: { input: join(SOURCE, "service_worker.ts"), output: { entryFileNames: "[name].js" } },
    },
  });
  await buildPublish(outDir);
}
