import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { gunzip } from "../../../core/capabilities/fs/gunzip.ts";
import { toPicture } from "../../../core/capabilities/fs/picture.ts";
import { docxOf, onBoth, pdfOf, pdfText, wordParagraph, zipOf } from "../../support/files.ts";
import { eventsOf } from "../../support/world.ts";

const row = (y, ...cells) => cells.map((text, i) => text && pdfText(20 + 90 * i, y, text)).join("");
const STATEMENT = pdfOf(
  row(150, "Payee", "Out", "In") + row(138, "Rent due", "800.00"),
  row(150, "Salary", "", "95.50"),
);
const DRAWING = "0 0 99 99 re f";

onBoth("documents read as text, and those that cannot say why", async ({ value, error, notes, put }) => {
  await put("a.pdf", STATEMENT);
  const [head, rent, feed, salary] = (await value('fs.read(D + "a.pdf")')).split("\n");
  assert.match(rent, /^Rent due {2,}800.00$/);
  assert.deepEqual([rent.indexOf("800"), feed, salary.indexOf("95")], [head.indexOf("Out"), "\f", head.indexOf("In")]);
  assert.match(await value('fs.read(await fs.bytes(D + "a.pdf"), { page: 2 })'), /^Salary +95.50\n$/);
  await put("half.pdf", pdfOf(row(150, "Text"), DRAWING));
  await value('fs.read(D + "half.pdf")');
  assert.match(notes(), /scanned on page 2/);

  const tableRow = (...cells) => `<w:tr>${cells.map((text) => `<w:tc>${wordParagraph(text)}</w:tc>`).join("")}</w:tr>`;
  const body = `${wordParagraph("a &lt;b&gt;")}<w:tbl>${tableRow("Item", "Qty")}${tableRow("", "2")}</w:tbl>`;
  await put("a.docx", docxOf(body, { "word/header1.xml": `<w:hdr>${wordParagraph("No. 77")}</w:hdr>` }));
  assert.equal(await value('fs.read(D + "a.docx")'), "a <b>\n\n|Item|Qty|\n|-|-|\n||2|\n\nPage header: No. 77");

  const lock = `/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(${"o".repeat(32)})/U(${"u".repeat(32)})>>/ID[(a)(a)]/Root`;
  const office = Buffer.concat([Buffer.from("d0cf11e0", "hex"), Buffer.from("EncryptedPackage", "utf16le")]);
  for (
    const [name, data, code, message] of [
      ["scan.pdf", pdfOf(DRAWING), "scanned_file", /look\(path, \{ page: 1/],
      ["locked.pdf", Buffer.from(STATEMENT).toString().replace("/Root", lock), "locked_file", /password/],
      ["cut.pdf", STATEMENT.subarray(0, 60), "bad_file", /damaged/],
      ["login.pdf", "<!DOCTYPE html>", "bad_file", /an HTML page/],
      ["locked.docx", office, "locked_file", /without its password/],
      ["cut.docx", docxOf(body).subarray(0, 200), "bad_file", /damaged/],
      ["bomb.docx", docxOf(" ".repeat(300_000)), "limit", /unpacks to too much/],
      ["book.docx", zipOf({ "xl/workbook.xml": "" }), "binary_file", /fs.table/],
    ]
  ) {
    await put(name, data);
    const failure = await error(`fs.read(D + "${name}")`);
    assert.equal(failure.code, code, failure.message);
    assert.match(failure.message, message);
  }
}, () => ({ grants: { read: true }, limits: { resultMb: 1 } }));

onBoth("archives read as what they hold, within the limits", async ({ value, error, notes, put }) => {
  const csv = "a;b\n1;2\n", rows = [{ a: 1, b: 2 }], huge = "x".repeat(2e6);
  const packed = gzipSync(csv);
  const inner = zipOf({ "c.csv": csv });
  await put("t.csv.gz", packed);
  await put("a.zip", zipOf({ "d\\t.csv.gz": packed, "in.zip": inner, "../up": "x", "__MACOSX/._d": "x" }));
  assert.deepEqual(
    await value(
      `var gz = D + "t.csv.gz"; Promise.all([fs.read(gz), fs.lines(gz), fs.table(gz), fs.table(await fs.bytes(gz))])`,
    ),
    [csv, ["a;b", "1;2"], rows, rows],
  );
  const list = (glob) => value(`(await fs.list(D + "${glob}")).map((path) => path.slice(D.length))`);
  assert.deepEqual(await list("a.zip/**"), ["a.zip/d/", "a.zip/d/t.csv.gz", "a.zip/in.zip"]);
  assert.match(notes(), /"..\/up" in .*a.zip was left out/);
  assert.deepEqual([await list("*.zip/*.zip/*"), await list("**")], [["a.zip/in.zip/c.csv"], ["a.zip", "t.csv.gz"]]);
  assert.deepEqual(await value('Promise.all(["d/t.csv.gz", "in.zip/c.csv"].map((p) => fs.table(D + "a.zip/" + p)))'), [
    rows,
    rows,
  ]);
  await value('fs.copy(D + "a.zip/", D + "out/a")');
  assert.deepEqual(await list("out/**"), ["out/a/", "out/a/d/", "out/a/d/t.csv.gz", "out/a/in.zip"]);

  const changed = (change) => {
    const zip = Buffer.from(zipOf({ x: huge }));
    change(zip, zip.lastIndexOf("PK\x01\x02"));
    return zip;
  };
  for (
    const [name, data, message] of [
      ["b.gz", gzipSync(huge), /past the limit/],
      ["cut.gz", packed.subarray(0, -4), /damaged/],
      ["b.zip/x", zipOf({ x: huge }), /past the limit/],
      ["liar.zip/x", changed((zip, index) => [22, index + 24].forEach((at) => zip.writeUInt32LE(9, at))), /damaged/],
      ["locked.zip/x", changed((zip, index) => (zip[index + 8] |= 1, zip.writeUInt32LE(9, index + 24))), /locked/],
      ["cut.zip/x", inner.subarray(0, 40), /damaged/],
      ["login.zip/x", "<html>", /not a zip archive: it is an HTML page/],
    ]
  ) {
    await put(name.split("/")[0], data);
    assert.match((await error(`fs.read(D + "${name}")`)).message, message, name);
  }
  for (
    const code of ['fs.write(D + "a.zip/new", "x")', 'fs.remove(D + "a.zip/in.zip")', 'fs.move(D + "a.zip/d", D + "e")']
  ) {
    assert.match((await error(code)).message, /can only be read/);
  }
}, () => ({ grants: { read: true, write: true }, limits: { resultMb: 1 } }));

Deno.test("joined gzip members are all read, wherever the pieces end", async () => {
  const parts = [randomBytes(20), randomBytes(20)];
  const packed = Buffer.concat([...parts.map((part) => gzipSync(part)), Buffer.alloc(3)]);
  for (let cut = 1; cut < packed.length; cut++) {
    const pieces = await Array.fromAsync(gunzip([packed.subarray(0, cut), packed.subarray(cut)], "a.gz"));
    assert.deepEqual(Buffer.concat(pieces), Buffer.concat(parts), `cut at ${cut}`);
  }
});

onBoth("a chart is saved as a true picture, which can be looked at", async ({ agent, value, error, get }) => {
  const save = (name) => `fs.write(D + "${name}", { type: "bar", data: [{ a: "x", b: 1 }], x: "a", y: "b" })`;
  await value(save("c.svg"));
  assert.match(Buffer.from(await get("c.svg")).toString(), /^<svg xmlns/);
  if (!await value("D")) return assert.equal((await error(save("c.png"))).code, "not_available");
  await value(save("c.png"));
  assert.equal(Buffer.from(await get("c.png")).toString("latin1", 1, 4), "PNG");
  assert.deepEqual(await value('look(D + "c.png")'), { width: 1440, height: 800 });
  assert.deepEqual(eventsOf(agent, "picture").map(({ width }) => width), [1440]);
  assert.match((await error('look(D + "c.svg")')).message, /not a picture or a PDF/);
});

Deno.test("a picture is scaled to what a model takes, and a PDF's page is drawn", async () => {
  const canvas = new OffscreenCanvas(3136, 100);
  canvas.getContext("bitmaprenderer").transferFromImageBitmap(await createImageBitmap(new ImageData(3136, 100)));
  const wide = await toPicture(await (await canvas.convertToBlob()).bytes());
  const decoded = await createImageBitmap(new Blob([wide.bytes]));
  assert.deepEqual([wide.width, wide.height, decoded.width, decoded.height], [1568, 50, 1568, 50]);
  const [first, second] = await Promise.all([1, 2].map((page) => toPicture(STATEMENT, { page })));
  assert.deepEqual([first.mediaType, first.width, first.height], ["image/png", 1200, 800]);
  assert.notDeepEqual(first.bytes, second.bytes);
  await assert.rejects(toPicture(STATEMENT, { page: 3 }), /has 2 pages/);
});
