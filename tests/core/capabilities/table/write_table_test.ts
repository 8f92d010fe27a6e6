import assert from "node:assert/strict";
import * as fc from "fast-check";
import { strFromU8, unzipSync } from "fflate";
import { readTable } from "../../../../core/capabilities/table/read_table.ts";
import { writeTable } from "../../../../core/capabilities/table/write_table.ts";

async function roundTrip(rows: unknown, name: string, options?: unknown) {
  const table = await readTable(await writeTable(rows, name), name, options);
  return table.rows.map((row) => Object.fromEntries(table.columns.map(({ name }, i) => [name, row[i]])));
}

for (const name of ["a.csv", "a.tsv", "a.json", "a.jsonl", "A.XLSX"]) {
  Deno.test(`rows written to ${name} read back the same`, async () => {
    const rows = [
      {
        day: "2026-04-03",
        at: "2026-04-03T14:05:09",
        who: 'Müller; "A", <b>\nnext',
        zip: "02134",
        n: -1.234,
        ok: true,
      },
      { day: "1999-12-31", at: null, who: "=SUM(A1) _x0041_", zip: "10001", n: 1200, ok: false },
    ];
    assert.deepEqual(await roundTrip(rows, name), rows);

    const unit = fc.constantFrom(..."ab é😀,;|\t\n\"'=+-@<&");
    const text = fc.string({ unit, maxLength: 8 }).map((s) => (s + "z").trim());
    const row = fc.record(
      { text, n: fc.double({ min: -1e12, max: 1e12, noNaN: true }).map((n) => n + 0), more: text },
      { noNullPrototype: true },
    );
    const same = async (list: unknown[]) => assert.deepEqual(await roundTrip(list, name), list);
    await fc.assert(fc.asyncProperty(fc.array(row, { minLength: 1, maxLength: 5 }), same), { seed: 4, numRuns: 100 });
  });
}

Deno.test("text that looks like a formula stays text, and a negative number stays a number", async () => {
  const rows = [{ "=h": "=1+1", b: "@x", c: "-2+3", d: -5, e: "-5.50" }];
  assert.equal(strFromU8(await writeTable(rows, "a.csv")), "'=h,b,c,d,e\n'=1+1,'@x,'-2+3,-5,-5.50\n");
  const sheet = strFromU8(unzipSync(await writeTable(rows, "a.xlsx"))["xl/worksheets/sheet1.xml"]);
  assert.doesNotMatch(sheet, /<f>/);
  assert.match(sheet, /state="frozen".*<v>-5<\/v>/);
});

Deno.test("a workbook takes named sheets, rows as arrays, and digits as text", async () => {
  const book = { First: [{ a: 1 }], "2026/04": [["id", "n"], ["123", 2]], Empty: [] };
  assert.deepEqual(await roundTrip(book, "a.xlsx", { sheet: "2026-04" }), [{ id: "123", n: 2 }]);
  assert.deepEqual(await roundTrip(book, "a.xlsx", { sheet: "Empty" }), []);
  assert.deepEqual(await roundTrip([["Report"], [], ["a", "b"], [1, 2]], "a.xlsx"), [{ a: 1, b: 2 }]);
  assert.deepEqual(await roundTrip([{ 200: 7, 404: 1 }], "a.xlsx"), [{ 200: 7, 404: 1 }]);
});

Deno.test("columns are the union of the rows' keys, and nested values become JSON", async () => {
  assert.equal(strFromU8(await writeTable([{ a: 1 }, { constructor: [2] }], "a.csv")), "a,constructor\n1,\n,[2]\n");
});

Deno.test("what cannot be written is an error that names the remedy", async () => {
  await assert.rejects(writeTable([], "a.xls"), { code: "bad_rows", message: /\.csv, \.tsv/ });
  await assert.rejects(writeTable({ a: [] }, "a.csv"), /array of objects/);
  await assert.rejects(writeTable([{ a: 1 }, null], "a.csv"), /rows\[1\] is null/);
  await assert.rejects(writeTable([{ a: "x".repeat(40_000) }], "a.xlsx"), /Cell A2/);
});
