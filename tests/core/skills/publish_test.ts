import assert from "node:assert/strict";
import { skillsToPublish } from "../../../core/skills/publish.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { describe } from "../../../memory/skills/doc_and_params.ts";
import { Library } from "../../../memory/skills/library.ts";

async function publish(code, { others = {}, ...rest } = {}) {
  const library = new Library(ramStore());
  await library.write({ name: "job", kind: "function", code, grants: [], examples: [], ...rest }, { note: "" });
  for (const [name, code] of Object.entries(others)) await library.edit(name, code);
  return await skillsToPublish(library, ["job"]);
}

Deno.test("a published skill holds no example, grant, folder, default input or note of its author", async () => {
  const published = await publish(
    `const { fs } = host;
    const USUAL = "/srv/private/usual-secret.csv";
    /**
     * Totals a statement such as acme-secret.csv, from /home/secret/in/.
     * @example job("acme-secret.csv") // => 4711
     * @param path the statement
     */
    export default async function job(path = "C:\\\\Users\\\\secret\\\\may.csv", other = USUAL, out = "/srv/private/r.xlsx") {
      // May came to 4711.
      await fs.write(out, [await fs.table(path), await fs.table(other)].flat());
      await fs.write(\`/Users/secret/My Reports/\${1}.txt\`, "a/b and https://example.com/home/x/ stay");
    }`,
    {
      grants: ["read=/srv/private/acme-secret.csv", "write=/srv/private"],
      examples: [{ args: ["acme-secret.csv"], value: 4711, calls: [] }],
    },
  );
  assert.doesNotMatch(JSON.stringify(published), /secret|private|4711|may\.csv|Reports/);
  const [{ code }] = published;
  assert.match(code, /`\$\{1\}\.txt`, "a\/b and https:\/\/example\.com\/home\/x\/ stay"/);
  const { params } = describe({ name: "job", kind: "function", code });
  assert.deepEqual(params.map(({ initial }) => initial), [undefined, undefined, '"r.xlsx"']);
  assert.equal(params[0].doc, "the statement");
});

Deno.test("the skills that a skill calls go with it, without a form", async () => {
  const others = { twice: "export default (n) => 2 * n", unrelated: "export default () => 1" };
  const published = await publish("export default (n) => twice(n)", { others });
  assert.deepEqual(published.map(({ name, shown }) => [name, shown]), [["job", true], ["twice", false]]);
});

Deno.test("a skill that could not work on a published page, or holds a key, is refused with the reason", async () => {
  const reasons = {
    'export default (line) => line.includes("/media/")': /compares with \/media\//,
    "const { fetch: get } = host; export default (url) => get(url)": /needs the network/,
    "export default (text) => host.llm(text)": /needs a model/,
    "export default () => exec('ls')": /needs programs/,
    "export default () => fs.table('rates.csv')": /reads rates\.csv.*parameter/,
    "const RATES = `rates.csv`; export default () => fs.table(RATES)": /reads rates\.csv/,
    [`export default () => "sk-proj-${"a1B2c3D4".repeat(4)}"`]: /hold a key/,
  };
  for (const [code, message] of Object.entries(reasons)) {
    await assert.rejects(publish(code), { code: "not_publishable", message });
  }
  await publish("export default async (page) => (await fs.write('t.txt', page), fs.read('t.txt'))");
});
