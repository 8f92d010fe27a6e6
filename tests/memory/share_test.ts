import assert from "node:assert/strict";
import { Library } from "../../memory/skills/library.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { exportBundle, exportFolders, importSkills } from "../../memory/skills/share.ts";

async function stocked() {
  const library = new Library(ramStore());
  const examples = [{ args: ["private"], calls: [] }], grants = ["read=/private/a.csv", "net=example.com"];
  for (const name of ["topErrors", "top_errors", "集計", "$"]) {
    const code = `/** Counts: "all" of #${name}. */\nexport default (file) => 1\n`;
    await library.write({ name, kind: "function", code, grants, examples }, { note: "saved" });
  }
  await library.write({
    name: "Month_end",
    kind: "procedure",
    code: "Close.\n\nThen rest.\n",
    grants: [],
    examples: [],
  }, { note: "saved" });
  return library;
}

Deno.test("both forms bring skills across, untried and without their owner's data", async () => {
  const library = await stocked();
  for (const files of [{ "skills.json": await exportBundle(library) }, await exportFolders(library)]) {
    assert.doesNotMatch(JSON.stringify(files), /private/);
    const other = new Library(ramStore());
    assert.equal((await importSkills(other, files)).imported.length, 5);
    for (const { name, kind, flags } of await other.list()) {
      assert.equal((await other.get(name)).code, (await library.get(name)).code);
      assert.equal(flags.includes("untried"), kind === "function");
    }
  }
  assert.match(await exportBundle(library, { examples: true }), /private/);
});

Deno.test("each folder has the name and description that the Agent Skills specification asks for", async () => {
  const files = Object.entries(await exportFolders(await stocked())).filter(([path]) => path.endsWith("/SKILL.md"));
  assert.equal(files.length, 5);
  for (const [path, text] of files) {
    const [name, description] = /^---\nname: (.*)\ndescription: (.*)\n/.exec(text).slice(1).map((field) =>
      JSON.parse(field)
    );
    assert.match(name, /^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/);
    assert.equal(path, `${name}/SKILL.md`);
    assert.match(description, /^(Counts|Close).{1,1000}$/);
  }
});

Deno.test("other people's skills become procedures, however their front matter is written", async () => {
  const descriptions = [
    "Fill: it's\n  a form # remark",
    '"Fill: it\'s a \\u0066orm"',
    "'Fill: it''s a form'",
    ">-\n  Fill: it's\n\n  a form",
  ];
  for (const description of descriptions) {
    const library = new Library(ramStore());
    const text =
      `\uFEFF---\nmetadata:\n  name: inner\ndescription: ${description}\nname: pdf-forms\nallowed-tools: Bash\n---\n# Steps\n`;
    const { skipped } = await importSkills(library, {
      "pdf-forms/SKILL.md": text.replaceAll("\n", "\r\n"),
      "pdf-forms/references/more.md": "More.",
      "pdf-forms/scripts/fill.py": "",
    });
    assert.equal((await library.get("pdf-forms")).code, "Fill: it's a form\n\n# Steps\n");
    assert.equal((await exportFolders(library))["pdf-forms/references/more.md"], "More.\n");
    assert.match(skipped[0], /scripts\/fill\.py/);
  }
});

Deno.test("an import replaces nothing unasked, and refuses what is not a skill", async () => {
  const library = await stocked(), files = { "topErrors.js": "export default () => 2" };
  await assert.rejects(importSkills(library, files), /another skill of that name/);
  await importSkills(library, files, { replace: true });
  assert.equal((await library.versions("topErrors")).length, 2);
  const escaping = {
    type: "lambkin-skills",
    format: 1,
    skills: [{ name: "../config", text: "export default () => 1" }],
  };
  for (
    const bad of [{ "a.json": "[]" }, { "a/SKILL.md": "Words" }, { "a.js": "(" }, {
      "a.json": JSON.stringify(escaping),
    }]
  ) {
    await assert.rejects(importSkills(library, bad), { code: "import_failed" });
  }
  assert.equal((await library.list()).length, 5);
});

Deno.test("skills that are vouched for are not marked as untried", async () => {
  const library = new Library(ramStore());
  await importSkills(library, { "skills.json": await exportBundle(await stocked()) }, { vouched: true });
  assert.deepEqual((await library.list()).map(({ flags }) => flags.includes("untried")), Array(5).fill(false));
});
