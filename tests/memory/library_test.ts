import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { Facts } from "../../memory/facts.ts";
import { Library } from "../../memory/skills/library.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { readReferences } from "../../memory/skills/references.ts";
import { importSkills } from "../../memory/skills/share.ts";
import { parseSkill, printSkill } from "../../memory/skills/skill_file.ts";
import { readText } from "../../memory/store.ts";
import { diskStore } from "../../repl/host/disk_store.ts";
import { tempFolder } from "../support/agent.ts";

const returning = (value) => `export default () => ${value}\n`;

Deno.test("a home and a bundle of format 1 still open", async () => {
  const store = ramStore(diskStore(fileURLToPath(new URL("../fixtures/memory_1", import.meta.url))));
  const library = new Library(store), [{ name, calls, pinned, grants, examples }, procedure] = await library.list();
  assert.deepEqual([name, calls, pinned, grants, examples], ["topErrors", 1, true, ["read=/logs/app.log"], 1]);
  assert.equal(procedure.summary, "Close the books.");
  assert.match((await library.version("topErrors")).skill.code, /n = 3/);
  assert.equal((await new Facts(store, () => false).list())[0].text, "My name is Ada");
  const { imported } = await importSkills(new Library(ramStore()), { "a.json": await readText(store, "bundle.json") });
  assert.deepEqual(imported, ["month-end", "topErrors"]);
});

Deno.test("a file reads the same after any editor, and code below its closing lines stays code", () => {
  const examples = [{ args: ["a\u2028b\n// @grants []"], value: 1, calls: [] }];
  const skill = { name: "one", kind: "function", code: returning(1), grants: ["net=a"], examples };
  const text = printSkill(skill);
  assert.deepEqual(parseSkill("one", "function", `\uFEFF${text.replaceAll("\n", "\r\n").trimEnd()}`), {
    ...skill,
    unread: 0,
  });
  const edited = parseSkill("one", "function", `${text}// @example {torn\nconst late = 1;`);
  assert.deepEqual([edited.code, edited.unread], [`${returning(1)}\nconst late = 1;\n`, 1]);
});

Deno.test("parameters are read from any way of exporting", async () => {
  const library = new Library(ramStore());
  const doc = "/**\n * Sums\n * up.\n * @param {string} [note] - why\n */\n",
    params = "(logFile, src, n = 5, { a } = {}, note, ...more)";
  const body = "{ return fs.read(src) }";
  const modules = [
    `${doc}export default async function sum${params} ${body}`,
    `${doc}const other = ${params} => ${body};\nexport default other;`,
    `${doc}export const sum = function ${params} ${body}`,
    `const x = 1;\n${doc}function inner${params} ${body}\nexport { inner as default }`,
  ];
  for (const code of modules) {
    await library.edit("sum", code);
    const [{ summary, params }] = await library.list();
    assert.equal(summary, "Sums up.");
    assert.deepEqual(params.map(({ name, path, optional }) => `${name}${path ? "/" : ""}${optional ? "?" : ""}`), [
      ..."logFile/ src/ n? options? note? more?".split(" "),
    ]);
    assert.deepEqual([params[2].initial, params[4].doc], ["5", "why"]);
  }
  for (const code of ["function sum() {}", "export default ("]) {
    await assert.rejects(library.edit("sum", code), { code: "skill_broken" });
  }
});

Deno.test("hand edits and removed skills stay among the versions", async () => {
  const library = new Library(ramStore());
  await library.edit("one", returning(1));
  await library.store.write("skills/one.js", returning("("));
  await library.revert("one");
  await library.remove("one");
  assert.deepEqual(await library.list(), []);
  await library.revert("one");
  assert.deepEqual((await library.versions("one")).map(({ skill }) => skill.code), [1, "(", 1, 1].map(returning));
  await assert.rejects(library.edit("One", returning(2)), { code: "name_taken" });
  for (const name of ["../x", "nul", ""]) await assert.rejects(library.edit(name, returning(2)), { code: "usage" });
});

Deno.test("skills that repeat another or sit unused are flagged", async () => {
  using home = tempFolder();
  const library = new Library(diskStore(home.path));
  await library.edit("constructor", "/** A. */ export default function total(xs) { return xs.length + 1; }");
  await library.edit("copy", "/** B. */ export default function copy(list) {\n  return list.length + 1\n}");
  await library.edit("old", "export default function old(xs) { return xs.size + 1 }");
  await library.count([{ name: "constructor", hash: "", failed: false }]);
  Deno.utimeSync(`${home.path}/skills/old.js`, new Date(2020, 0), new Date(2020, 0));
  const listed = (await library.list()).map(({ name, calls, flags, sameAs }) => [name, calls, ...flags, sameAs]);
  assert.deepEqual(listed, [["constructor", 1, undefined], ["copy", 0, "duplicate", "constructor"], [
    "old",
    0,
    "unused",
    undefined,
  ]]);
});

Deno.test("a damaged or newer file of facts is refused and left as it is", async () => {
  const store = ramStore(), facts = new Facts(store, () => false);
  for (
    const [text, code] of [['{"facts": [{"id": 1, "te', "damaged"], ['{"format": 2, "facts": []}', "format_too_new"]]
  ) {
    await store.write("facts/facts.json", text);
    await assert.rejects(facts.remember("New."), { code });
    assert.equal(await readText(store, "facts/facts.json"), text);
  }
});

Deno.test("a removed procedure's files come back with it, and do not pass to a new one of its name", async () => {
  const store = ramStore(), library = new Library(store), references = { "steps.md": "Old steps." };
  const write = (text, more) => library.write({ ...parseSkill("deploy", "procedure", text), ...more }, { note: "" });
  await write("Deploy it.", { references });
  await library.remove("deploy");
  await library.revert("deploy");
  assert.deepEqual(await readReferences(store, "deploy"), references);
  await library.remove("deploy");
  await write("Something else.");
  assert.deepEqual(await readReferences(store, "deploy"), {});
});
