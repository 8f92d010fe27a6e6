/** Builds the playground into static files that run from any path. With `--serve`, it then serves them on loopback. */
import { resolve } from "node:path";
import { build, type InlineConfig, preview } from "vite";
import { fingerprint } from "../../memory/hash.ts";

const PROJECT = resolve(import.meta.dirname!, "../.."), ROOT = resolve(PROJECT, "web/playground");
/** The runtime of the in-tab model is many times the size of the rest. It is cached when first used. */
const ON_DEMAND = /wllama/;

function configOf(outDir: string): InlineConfig {
  return {
    root: ROOT,
    base: "./",
    configFile: false,
    logLevel: "error",
    oxc: { jsx: { runtime: "automatic", importSource: "preact" } },
    worker: { format: "es" },
    build: { outDir, emptyOutDir: true, target: "esnext", assetsInlineLimit: 0, modulePreload: { polyfill: false } },
  };
}

export async function buildPlayground(folder: string): Promise<void> {
  const outDir = resolve(folder);
  await build(configOf(outDir));

  const assets = [...Deno.readDirSync(resolve(outDir, "assets"))].map(({ name }) => `assets/${name}`).sort();
  const version = fingerprint(assets + await Deno.readTextFile(resolve(outDir, "index.html")));
  await build({
    ...configOf(outDir),
    define: { BUILD: JSON.stringify({ version, assets: assets.filter((name) => !ON_DEMAND.test(name)) }) },
    build: {
      outDir,
      emptyOutDir: false,
      lib: { entry: "service_worker.ts", formats: ["es"], fileName: () => "service_worker.js" },
    },
  });
}

if (import.meta.main) {
  const outDir = resolve(PROJECT, "dist/playground");
  await buildPlayground(outDir);
  if (Deno.args.includes("--serve")) {
    const server = await preview({ ...configOf(outDir), appType: "mpa", preview: { host: "localhost", port: 8417 } });
    console.log(`The playground is at ${server.resolvedUrls!.local[0]}`);
  }
}
