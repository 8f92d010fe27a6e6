// The fixtures were written by XlsxWriter (ledger.xlsx), LibreOffice (.xls, .ods), PyArrow and msoffcrypto-tool.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { strToU8, unzipSync, zipSync } from "fflate";
import { readTable } from "../../../../core/capabilities/table/read_table.ts";
import { tempFolder } from "../../../support/basics.ts";

const fixture = (name) => Deno.readFileSync(new URL(`../../../fixtures/tables/${name}`, import.meta.url));

for (const name of ["ledger.xlsx", "ledger.xls", "ledger.ods"]) {
  Deno.test(`${name} gives its table, whatever it is called`, async () => {
    const { rows, layout } = await readTable(fixture(name), "wrong.csv");
    assert.deepEqual(rows, [
      ["2026-03-01", "Tea", 2, 3.5, 7, 7],
      ["2026-03-02", "Jam", 1, 4, 4, 11],
      ["2026-03-03", "Oil", 3, 10, 30, 41],
    ]);
    assert.deepEqual(layout.sheets, ["My Data", "Summary", "Tbl", "Notes"]);
    assert.deepEqual(layout.leftOut.map(({ line }) => line), [1, 7, 9]);
    assert.deepEqual((await readTable(fixture(name), name, { sheet: "summary" })).rows[3], ["Fixed", 42]);
  });
}

Deno.test("a web page that a bank calls .xls is read as a table", async () => {
  const page =
    "<html><body><table><tr><th>Datum</th><th>Betrag</th></tr><tr><td>03.04.2026</td><td>-1.234,50</td></tr></table>";
  assert.deepEqual((await readTable(strToU8(page), "a.xls")).rows, [["2026-04-03", -1234.5]]);
});

Deno.test("Parquet keeps long ids, decimals, microseconds and lists", async () => {
  const { rows } = await readTable(fixture("types.parquet"), "-");
  assert.deepEqual(rows.map((row) => row.slice(0, 11)), [
    [
      "1",
      "2026-03-01",
      "2026-03-01T08:00:00.123456",
      "2026-03-01T08:00:00Z",
      1234.57,
      0.1,
      "007",
      [1, 2],
      true,
      "08:30:00",
      "a",
    ],
    [
      "1152921504606846976",
      null,
      "2026-03-01T08:00:00.123456",
      "2026-03-01T08:00:00Z",
      -0.07,
      null,
      "Müller",
      [],
      false,
      null,
      "b",
    ],
  ]);
});

Deno.test("an SQLite file gives the table that is named, and asks if none is", async () => {
  using folder = tempFolder();
  const db = new DatabaseSync(`${folder.path}/a.db`);
  db.exec(`PRAGMA journal_mode = WAL; CREATE TABLE "a b" (id INTEGER, zip TEXT, n REAL); CREATE VIEW v AS SELECT 1 x;
    INSERT INTO "a b" VALUES (9007199254740993, '10115', 2.5)`);
  db.close();
  const bytes = Deno.readFileSync(`${folder.path}/a.db`);
  assert.deepEqual((await readTable(bytes, "-", { table: "A B" })).rows, [["9007199254740993", "10115", 2.5]]);
  await assert.rejects(readTable(bytes, "-"), { code: "ambiguous_table", message: /"a b", "v".*table: "a b"/ });
  await assert.rejects(readTable(bytes, "-", { table: "c" }), /the tables are "a b", "v"/);
  await assert.rejects(readTable(bytes.subarray(0, 5000), "-", { table: "a b" }), /SQLite file is damaged/);
});

Deno.test("a locked, damaged or misnamed file says which", async () => {
  await assert.rejects(readTable(fixture("locked.xlsx"), "a.xlsx"), /locked with a password; open it/);
  for (const name of ["ledger.xlsx", "ledger.xls", "ledger.ods", "types.parquet"]) {
    const bytes = fixture(name);
    for (const share of [0.1, 0.5, 0.9]) {
      await assert.rejects(readTable(bytes.subarray(0, bytes.length * share), name), /damaged or cut short/, name);
    }
  }
  await assert.rejects(readTable(strToU8("<!doctype html><p>Log in"), "a.xlsx"), /HTML.*login/);
  await assert.rejects(readTable(new Uint8Array(), "a.parquet"), /empty/);
  await assert.rejects(readTable(strToU8("%PDF-1.7"), "a.xls"), /a PDF; read it as text/);
  assert.match((await readTable(strToU8("a,b\n1,2"), "a.xlsx")).summary, /text, though named .xlsx/);
});

Deno.test("a workbook that repeats one long string is refused at the limit", async () => {
  const rows = '<row><c t="s"><v>0</v></c></row>'.repeat(100_000);
  const xlsx = zipSync({
    ...unzipSync(fixture("ledger.xlsx")),
    "xl/sharedStrings.xml": strToU8(`<sst><si><t>${"x".repeat(30_000)}</t></si></sst>`),
    "xl/worksheets/sheet1.xml": strToU8(`<worksheet><sheetData>${rows}</sheetData></worksheet>`),
  }, { level: 1 });
  const ods = zipSync({
    ...unzipSync(fixture("ledger.ods")),
    "content.xml": strToU8(
      '<x><table:table table:name="S"><table:table-row table:number-rows-repeated="100000"><table:table-cell>' +
        `<text:p>${"x".repeat(30_000)}</text:p></table:table-cell></table:table-row></table:table></x>`,
    ),
  });
  for (const bytes of [xlsx, ods]) {
    await assert.rejects(readTable(bytes, "-"), { code: "too_large", message: /over 256 MB of text/ });
  }
});

Deno.test("zeros that stand for no result, fractions of a second and long decimals are not passed over", async () => {
  const read = (name) =>
    readTable(Deno.readFileSync(new URL(`../../../fixtures/tables/${name}`, import.meta.url)), name);
  const { rows, warnings } = await read("uncomputed_zeros.xlsx");
  assert.deepEqual(rows, [[3, 5, null, "00:01:22.600"], [3, 6, null, "00:01:23"]]);
  assert.match(warnings.join(), /No result is saved for 2 formulas/);
  assert.match((await read("long_decimals.parquet")).warnings.join(), /more than 15 digits/);
});
