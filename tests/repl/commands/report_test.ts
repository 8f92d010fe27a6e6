import assert from "node:assert/strict";
import { tempFolder } from "../../support/basics.ts";
import { lambkin } from "../../support/cli.ts";

Deno.test("charts and reports are saved in their true formats, over earlier ones only", async () => {
  using folder = tempFolder();
  const run = (...args) => lambkin(args, { home: `${folder.path}/home`, cwd: folder.path });
  const saved = (name) => Deno.readTextFileSync(`${folder.path}/${name}`);
  await run("eval", 'await show.chart({ type: "pie", data: [{ a: "pear", n: 3 }], x: "a", y: "n" })');
  Deno.writeTextFileSync(`${folder.path}/mine.html`, "<!doctype html>");
  const twice = async (...args) => [(await run(...args)).code, (await run(...args)).code];
  const [png, report, pdf, mine] = await Promise.all([
    twice("svg", "c.png"),
    twice("report", "r.html"),
    run("svg", "c.pdf"),
    run("report", "mine.html"),
  ]);
  assert.deepEqual([png, report, pdf.code, mine.code], [[0, 0], [0, 0], 2, 1]);
  const { width } = await createImageBitmap(new Blob([Deno.readFileSync(`${folder.path}/c.png`)]));
  assert.equal(width, 1440);
  assert.match(saved("r.html"), /<svg.*pear/s);
  assert.equal(saved("mine.html"), "<!doctype html>");
});
