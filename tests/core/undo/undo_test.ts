import assert from "node:assert/strict";
import * as fc from "fast-check";
import { journaled, KEPT_BYTES } from "../../../core/capabilities/fs/journal.ts";
import { storeFiles } from "../../../core/capabilities/fs/store_files.ts";
import { diffSteps } from "../../../core/undo/diff.ts";
import { undoSteps } from "../../../core/undo/undo.ts";
import { sha256 } from "../../../memory/hash.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { diskFiles } from "../../../repl/host/files.ts";
import { tempFolder } from "../../support/basics.ts";
import { treeOf } from "./tree.ts";

const bytesOf = (text) => new TextEncoder().encode(text);

/** Real files, with a journal in memory. `agent` logs its changes, and `user` does not. */
function world(where = "disk") {
  const folder = tempFolder();
  const root = where === "disk" ? `${folder.path}/work` : "work";
  if (where === "disk") Deno.mkdirSync(root);
  const files = where === "disk" ? diskFiles(`${folder.path}/home`) : storeFiles(ramStore(), "files");
  const events = [];
  const blobs = new Map();
  async function logChange(change, replaced) {
    if (replaced) blobs.set(await sha256(replaced), replaced.slice());
    events.push(JSON.parse(JSON.stringify(change)));
  }
  const readBlob = (hash) => blobs.has(hash) ? Promise.resolve(blobs.get(hash)) : Promise.reject(new Error("missing"));
  const at = (name) => `${root}/${name}`;
  const hands = (files) => ({
    write: (name, text, mode) => files.write(files.resolve(at(name)), bytesOf(text), { mode }),
    append: (name, text) => files.append(files.resolve(at(name)), bytesOf(text)),
    remove: (name) => files.remove(files.resolve(at(name), { keepLink: true })),
    move: (from, to) => files.rename(...[from, to].map((name) => files.resolve(at(name), { keepLink: true }))),
    folder: (name, mode) => files.makeFolder?.(files.resolve(at(name)), { mode }),
    link: (name, target) => files.makeLink?.(files.resolve(at(name), { keepLink: true }), at(target)),
  });
  return {
    agent: hands(journaled(files, { logChange })),
    user: hands(files),
    steps: { events, readBlob, files },
    tree: () => treeOf(files, root),
    blobs,
    at,
    [Symbol.dispose]: () => folder[Symbol.dispose](),
  };
}

/** Files that fail at their `n`th change, as a process that is killed there. */
function failingAt(files, n) {
  const failing = ["write", "remove", "makeFolder", "makeLink"].filter((name) => files[name])
    .map((name) => [name, (...args) => n-- ? files[name](...args) : Promise.reject(new Error("killed"))]);
  return { ...files, ...Object.fromEntries(failing) };
}

const name = fc.constantFrom("a", "b", "d", "d/a", "d/b", "d/e", "d/e/a", "d.x");
const text = fc.constantFrom("", "x", "y", "xy", "\ufeffé\r\n");
const operation = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(fc.constant("write"), name, text, fc.constantFrom(undefined, 0o600, 0o755)) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("append"), name, text) },
  { weight: 2, arbitrary: fc.tuple(fc.constant("remove"), name) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("move"), name, name) },
  fc.tuple(fc.constant("link"), name, name),
  fc.tuple(fc.constant("folder"), name),
);
const operations = fc.array(operation, { maxLength: 12, size: "max" });
const RUNS = Number(Deno.env.get("LAMBKIN_RUNS") ?? 60);

for (const where of ["disk", "store"]) {
  Deno.test(`any changes, failed ones too, are undone exactly, also by a second try after a kill (${where})`, () =>
    fc.assert(
      fc.asyncProperty(operations, operations, fc.nat(6), async (first, second, killedAt) => {
        using here = world(where);
        async function attempt(who, [verb, ...args]) {
          // A store leaves it to `fs` to refuse what a disk refuses by itself.
          const target = args[verb === "move" ? 1 : 0];
          const isRefused = where === "store" && (`${target}/`.startsWith(verb === "move" ? `${args[0]}/` : "/") ||
            (await here.steps.files.entry(here.at(target)))?.kind === "folder");
          if (!isRefused) await Promise.try(() => who[verb](...args)).catch(() => {});
        }
        for (const one of first) await attempt(here.user, one);
        const before = await here.tree();
        for (const one of second) await attempt(here.agent, one);
        await diffSteps(here.steps);
        await undoSteps({ ...here.steps, files: failingAt(here.steps.files, killedAt) })
          .catch((error) => assert.equal(error.message, "killed"));
        assert.deepEqual((await undoSteps(here.steps)).stays, []);
        assert.deepEqual(await here.tree(), before);
      }),
      { seed: 14, numRuns: RUNS },
    ));
}

Deno.test("what somebody else has changed is a conflict, and then nothing is touched", async () => {
  const cases = {
    "edited since": async ({ agent, user }) => (await agent.write("a", "2"), await user.write("a", "3")),
    "removed since": async ({ agent, user }) => (await agent.write("a", "2"), await user.remove("a")),
    "made again": async ({ agent, user }) => (await agent.remove("a"), await user.write("a", "3")),
    "given a mode": async ({ agent, user }) => (await agent.write("a", "2"), await user.write("a", "2", 0o700)),
    "new, then edited": async ({ agent, user }) => (await agent.write("n", "2"), await user.append("n", "3")),
    "added to": async ({ agent, user }) => (await agent.append("a", "2"), await user.append("a", "3")),
    "emptied": async ({ agent, user }) => (await agent.append("a", "2"), await user.write("a", "")),
    "log removed": async ({ agent, user }) => (await agent.append("a", "2"), await user.remove("a")),
    async "edited between two steps"({ agent, user }) {
      await agent.write("a", "2");
      await user.write("a", "3");
      await agent.write("a", "4");
    },
    async "added to between two appends"({ agent, user }) {
      await agent.append("a", "2");
      await user.append("a", "3");
      await agent.append("a", "4");
    },
    async "its folder is a link now"({ agent, user }) {
      await agent.remove("d/a");
      await user.move("d", "e");
      await user.link("d", "e");
    },
    async "a folder in its place is in use"({ agent, user }) {
      await agent.remove("a");
      await agent.write("a/b", "2");
      await user.write("a/c", "3");
    },
  };
  for (const [name, change] of Object.entries(cases)) {
    using here = world();
    for (const file of ["a", "b", "d/a"]) await here.user.write(file, "1");
    await here.agent.write("b", "2");
    await change(here);
    const before = await here.tree();
    await assert.rejects(undoSteps(here.steps), { code: "conflict", message: /work\/(a|n|d\/a)\.$/ }, name);
    assert.deepEqual(await here.tree(), before, name);
    assert.equal((await diffSteps(here.steps)).files.filter(({ conflict }) => conflict).length, 1, name);
  }
});

Deno.test("a missing copy stops the undo before any file is touched", async () => {
  using here = world();
  for (const file of ["a", "b"]) await here.user.write(file, file);
  for (const file of ["a", "b", "c"]) await here.agent.write(file, "new");
  here.blobs.delete(await sha256("b"));
  const before = await here.tree();
  await assert.rejects(undoSteps(here.steps), /missing/);
  assert.deepEqual(await here.tree(), before);
});

Deno.test("a moved file that is too large to keep is left and named, and so is a new folder that is in use", async () => {
  using here = world();
  await here.user.write("film", "");
  Deno.truncateSync(here.at("film"), KEPT_BYTES + 1);
  await here.agent.move("film", "out/film");
  await here.agent.write("out/notes", "x");
  const { stays } = await undoSteps(here.steps);
  assert.deepEqual([...Deno.readDirSync(here.at("out"))].map(({ name }) => name), ["film"]);
  assert.match(
    stays.join("\n"),
    /work\/film, which was too large.*\n.*out\/film, which.*\n.*folder .*out, which holds/,
  );
});

Deno.test("a removed folder comes back with its mode", async () => {
  using here = world();
  await here.user.write("d/a", "1", 0o4750);
  await here.user.folder("d", 0o750);
  const before = await here.tree();
  await here.agent.remove("d/a");
  await here.agent.remove("d");
  await undoSteps(here.steps);
  assert.deepEqual(await here.tree(), before);
});

Deno.test("a diff shows lines, moves, sizes of what is not text, and changes of line ends", async () => {
  using here = world("store");
  const old = { a: "1\n2\n", b: "moved", c: "\0\0\x01", e: "1\n", f: "gone\n", same: "s" };
  for (const [file, text] of Object.entries(old)) await here.user.write(file, text);
  const fresh = { a: "1\n3\n", c: "\0\0\x01\x02", e: "1\r\n", same: "s" };
  for (const [file, text] of Object.entries(fresh)) await here.agent.write(file, text);
  await here.agent.move("b", "d/b");
  await here.agent.remove("f");
  assert.deepEqual((await diffSteps(here.steps)).files.map(({ kind: _, ...rest }) => Object.values(rest)), [
    ["work/a", "changed", "@@ -1,2 +1,2 @@\n 1\n-2\n+3"],
    ["work/c", "changed", "3 bytes → 4 bytes"],
    ["work/d/b", "moved", "work/b"],
    ["work/e", "changed", "2 bytes → 3 bytes; only the line ends or the encoding differ"],
    ["work/f", "removed", "@@ -1,1 +1,0 @@\n-gone"],
  ]);
});
