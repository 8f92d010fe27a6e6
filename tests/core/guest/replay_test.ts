import assert from "node:assert/strict";
import { ramStore } from "../../../memory/ram_store.ts";
import { ramAgent, valueOf } from "../../support/agent.ts";

/** The value of `probe` after `setup`, which must be the same after a restart. */
async function acrossRestart(setup: string, probe: string): Promise<unknown> {
  const store = ramStore();
  let live;
  {
    await using agent = await ramAgent({ store });
    await valueOf(agent, setup);
    live = await valueOf(agent, probe);
  }
  await using agent = await ramAgent({ store });
  assert.deepEqual(await valueOf(agent, probe), live);
  return live;
}

Deno.test("ids, times and formatted text come back as they were", async () => {
  const made = await acrossRestart(
    `const made = [crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(2)).join(), performance.now(),
      new Intl.DateTimeFormat("de", { timeStyle: "full" }).format(), Math.random().toLocaleString("fr")]`,
    "made",
  );
  assert.equal(new Set(made as unknown[]).size, 5);
});

Deno.test("half a megabyte of real UMD libraries loads, works and replays", async () => {
  const source = [
    "acorn/dist/acorn.js",
    "diff/dist/diff.js",
    "fflate/umd/index.js",
    "marked/lib/marked.umd.js",
    "minisearch/dist/umd/index.js",
    "papaparse/papaparse.js",
  ].map((path) => Deno.readTextFileSync(new URL(`../../../node_modules/${path}`, import.meta.url))).join("\n;\n");
  assert.ok(source.length > 500_000);
  const probe = `[acorn.parse("a", { ecmaVersion: 2020 }).type, Diff.diffWords("a b", "a c").length,
    fflate.strFromU8(fflate.gunzipSync(fflate.gzipSync(fflate.strToU8("é")))), marked.parseInline("*a*"),
    new MiniSearch({ fields: ["text"] }).documentCount, Papa.parse("a,b").data]`;
  assert.deepEqual(await acrossRestart(source, probe), ["Program", 3, "é", "<em>a</em>", 0, [["a", "b"]]]);
});
