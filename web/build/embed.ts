/** The files for a static site, which bundlers take from the npm package too. */
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { bundle, ROOT } from "./bundle.ts";
import { rewrite, slimming } from "./slim.ts";

/** Gzipped bytes. */
export interface Sizes {
  beforeUse: number;
  inUse: number;
}

export const BUDGET: Sizes = { beforeUse: 6000, inUse: 450_000 };

/** What a conversation with one search and one eval loads on the way. A test holds this against a real browser. */
const FIRST_CONVERSATION = [
  "web/element/panel.tsx",
  "core/model/remote/client.ts",
  "core/sandbox/compile/compile.ts",
  "core/sandbox/replay.ts",
  "core/skills/drafts/turn_drafts.ts",
  "core/checks/answer_check.ts",
  "memory/skills/cached_list.ts",
];

// What is always loaded together goes into one file, with its imports. It compresses better, and takes one request.
const RUNTIME =
  /core\/(runtime|grants\/key_shapes)\.ts|memory\/(ram_store|search)\.ts|web\/host\/(idb_store|assets)\.ts/;
const FIRST_TURN = new RegExp(
  [
    "core/sandbox/(compile/|replay)",
    "core/checks/(answer_check|figures|sources)",
    "core/model/remote/client",
    "core/skills/(drafts/(turn_drafts|match)|inputs/(profile|named_inputs))",
    "memory/skills/(cached_list|signature|index)",
  ].join("|"),
);

/** SQLite's worker starts as the sandbox's does, which works from another origin and under Trusted Types. */
const START_SQLITE = `
  import { startWorker as start } from "/web/host/assets.ts";
  import url from "./sqlite_worker.ts?worker&url";
  export const startWorker = () => start(url);`;

export async function buildEmbed(outDir: string): Promise<Sizes> {
  const output = await bundle({
    plugins: [...slimming(), rewrite(/\/database\/start_worker\.ts$/, () => START_SQLITE)],
    // A worker that is started as a blob cannot import.
    worker: { rolldownOptions: { output: { codeSplitting: false } } },
    build: {
      outDir,
      assetsInlineLimit: 0,
      modulePreload: false,
      license: { fileName: "licenses.txt" },
      rolldownOptions: {
        input: { lambkin: "web/element/lambkin.ts", library: "web/mod.ts" },
        output: {
          entryFileNames: "[name].js",
          codeSplitting: { groups: [{ name: "runtime", test: RUNTIME }, { name: "turn", test: FIRST_TURN }] },
        },
      },
    },
  });
  const chunks = output.filter((file) => file.type === "chunk");
  const names = output.map(({ fileName }) => fileName);
  const worker = names.find((name) => /\bworker-[\w-]+\.js$/.test(name))!;
  const wasm = names.find((name) => /emscripten-module.*\.wasm$/.test(name))!;
  await Deno.copyFile(join(outDir, worker), join(outDir, "worker.js"));

  function chunkOf(source: string): string {
    const chunk = chunks.find(({ moduleIds }) => moduleIds.some((id) => relative(ROOT, id) === join(source)));
    if (!chunk) throw new Error(`${source} is no longer in the element's build. Correct FIRST_CONVERSATION.`);
    return chunk.fileName;
  }

  function weigh(start: string[]): number {
    const loaded = new Set(start);
    for (const name of loaded) {
      chunks.find(({ fileName }) => fileName === name)?.imports.forEach((to) => loaded.add(to));
    }
    return [...loaded].reduce((sum, name) => sum + gzipSync(Deno.readFileSync(join(outDir, name))).length, 0);
  }

  return {
    beforeUse: weigh(["lambkin.js"]),
    inUse: weigh(["lambkin.js", worker, wasm, ...FIRST_CONVERSATION.map(chunkOf)]),
  };
}
