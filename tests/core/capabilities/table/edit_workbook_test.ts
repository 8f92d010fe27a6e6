import assert from "node:assert/strict";
import { read } from "@e965/xlsx";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { readTable } from "../../../../core/capabilities/table/read_table.ts";
import { writeTable } from "../../../../core/capabilities/table/write_table.ts";
import { sheetOf } from "./sheet_of.ts";

/** "My Data" has a title, three rows with two computed columns, a total and a note. "Summary" refers to it. */
const LEDGER = Deno.readFileSync(new URL("../../../fixtures/tables/ledger.xlsx", import.meta.url));
const RICE = { Day: "2026-04-01", Item: "=Rice", Qty: 5, Price: 20 };

/** `sheets` are as another reader sees them. */
async function write(rows, options, old = LEDGER) {
  const notes = [];
  const bytes = await writeTable(rows, "a.xlsx", { old, note: (text) => notes.push(text), ...options });
  const { Sheets: sheets } = read(bytes, { cellNF: true, sheetStubs: true });
  const part = (path) => strFromU8(unzipSync(bytes)[`xl/${path}.xml`]);
  return { bytes, sheets, part, notes: notes.join(" ") };
}

/** The cells of the only sheet after a write, and the notes. */
async function changed(old, rows, options = { append: true }) {
  const { sheets, notes } = await write(rows, options, old);
  return { ...Object.values(sheets)[0], notes };
}

Deno.test("a new sheet leaves the others byte for byte, and can be written again", async () => {
  const first = await write([{ day: "2026-01-02", n: 1.5 }, { day: "2026-01-03", n: 2 }], { sheet: "History" });
  assert.match(first.notes, /does not allow the sheet name "History".*"History 2"/);
  const after = unzipSync(first.bytes);
  for (const [path, bytes] of Object.entries(unzipSync(LEDGER))) {
    if (!/Content_Types|workbook\.xml|styles/.test(path)) assert.deepEqual(after[path], bytes, path);
  }
  const second = await write([{ n: 3, day: "2026-02-02", extra: "x" }], { sheet: "History" }, first.bytes);
  assert.deepEqual((await readTable(second.bytes, "-", { sheet: 5 })).rows, [["2026-02-02", 3, "x"]]);
  assert.equal(second.part("styles"), first.part("styles"));
});

Deno.test("appended rows take the formats and formulas above them, and totals take them in", async () => {
  const once = await write([RICE], { append: true });
  const { sheets, part } = await write([["2026-04-02", "Salt", 1, 1]], { append: true }, once.bytes);
  const { A1, A7, B7, D8, E6, E8, F8, A9, E9 } = sheets["My Data"];
  assert.deepEqual([A1.v, A7.z, B7.v, B7.f, D8.z, A9.v], [
    "Ledger 2026",
    "dd.mm.yyyy",
    "=Rice",
    undefined,
    '#,##0.00 "€"',
    "Total",
  ]);
  assert.deepEqual([E8.f, F8.f, E9.f, sheets.Summary.B2.f], ["C8*D8", "SUM(E$4:E8)", "SUM(E4:E8)", "'My Data'!E9"]);
  assert.deepEqual([E6.v, sheets["My Data"].F6.f], [30, "SUM(E$4:E6)"]);
  assert.match(part("worksheets/sheet1"), /autoFilter ref="A3:F8".*A11:D11.*sqref="E4:E8"/);
  assert.match(part("workbook") + part("charts/chart1"), /\$E\$4:\$E\$8[^]*\$E\$4:\$E\$8/);
});

Deno.test("a result that may no longer hold is never read as if it did", async () => {
  const { bytes, notes } = await write([RICE], { append: true });
  const { rows, warnings } = await readTable(bytes, "-", { sheet: "Summary" });
  assert.deepEqual(rows.map(([, value]) => value), [null, null, null, 42, 3]);
  assert.match(notes, /4 formulas will be computed anew/);
  assert.match(warnings[0], /No result is saved for 3 formulas/);
});

Deno.test("rows replace those of a sheet's table, under its title and above its total", async () => {
  const { sheets, bytes, notes } = await write([{ ...RICE, Amount: 1 }], { sheet: 1 });
  assert.deepEqual((await readTable(bytes, "-")).rows, [["2026-04-01", "=Rice", 5, 20, null, null]]);
  const { A1, A4, E4, E7 } = sheets["My Data"];
  assert.deepEqual([A1.v, A4.z, E4.f, E7.f], ["Ledger 2026", "dd.mm.yyyy", "C4*D4", "SUM(E4:E6)"]);
  assert.match(notes, /"Amount" keeps its formula/);

  const grown = await write([1, 2, 3].map((n) => ({ k: "x", n })), { sheet: "Tbl" });
  assert.match(grown.part("tables/table1"), /ref="A1:C5".*autoFilter ref="A1:C4"/);
  assert.match(grown.part("worksheets/sheet3"), /SUBTOTAL[^<]*<\/f><\/c>/);
});

Deno.test("formulas that Excel shares between cells are filled down too", async () => {
  const parts = unzipSync(LEDGER);
  const shared = strFromU8(parts["xl/worksheets/sheet1.xml"]).replace(/<f>C[56]\*D.<\/f>/g, '<f t="shared" si="0"/>')
    .replace("<f>C4*D4", '<f t="shared" ref="E4:E6" si="0">C4*D4');
  const { sheets } = await write(
    [RICE],
    { append: true },
    zipSync({ ...parts, "xl/worksheets/sheet1.xml": strToU8(shared) }),
  );
  assert.deepEqual([5, 7].map((line) => sheets["My Data"][`E${line}`].f), ["C5*D5", "C7*D7"]);
});

Deno.test("what a write loses is said, and what it cannot do is refused", async () => {
  assert.match((await write([{ a: 1 }], { sheet: 1 })).notes, /all of that sheet was replaced, with its 7 formulas/);
  assert.match((await write({ Notes: [] }, {})).notes, /3 sheets \("My Data".* formulas went.*{ sheet: name }/);
  await assert.rejects(write([{ Itme: 1 }], { append: true }), /no column "Itme".*"Item"/);
  await assert.rejects(write([{ a: 1 }], { sheet: "Tbl" }), /Excel table/);
  await assert.rejects(write([RICE], { sheet: "A" }, strToU8("a,b")), /not an .xlsx workbook/);
  await assert.rejects(writeTable([RICE], "a.csv", { sheet: "A" }), /Only an .xlsx/);
});

/** These were written by XlsxWriter. */
const fixture = (name) => Deno.readFileSync(new URL(`../../../fixtures/tables/${name}`, import.meta.url));

Deno.test("a row goes to the top of an empty template, and a range over a whole column stays in the sheet", async () => {
  const rows = Array.from({ length: 10 }, (_, n) => ({ Item: "Rent", Amount: 500 + n }));
  const { sheets: { Sheet1 }, part } = await write(rows, { append: true }, fixture("empty_template.xlsx"));
  assert.deepEqual([Sheet1.B2.v, Sheet1.B11.v, Sheet1.A13.v, Sheet1.B13.f], [500, 509, "Total", "SUM(B2:B11)"]);
  assert.match(part("worksheets/sheet1"), /sqref="B2:B1048576"/);
});

Deno.test("a total beside the data grows, and an array formula is filled down as one", async () => {
  const { sheets, part } = await write([{ Item: "x4", Amount: 40 }], { append: true }, fixture("total_beside.xlsx"));
  assert.equal(sheets.Sheet1.E2.f, "SUM(B2:B5)");
  assert.match(part("worksheets/sheet1"), /<f t="array" ref="C5">MAX\(IF\(\$H\$2:\$H\$9=A5/);
});

Deno.test("a total that is a plain number is said to be out of date", async () => {
  const old = await writeTable([["Item", "Cost"], ["Tea", 100], ["Rice", 200], ["Total", 300]], "a.xlsx");
  assert.match((await write([["Salt", 50]], { append: true }, old)).notes, /total on line 5 is not a formula/);
  assert.doesNotMatch((await write([RICE], { append: true })).notes, /not a formula/);
});

/** Replaces the amounts of a sheet whose second column has a typed 1000 above two formulas. */
async function replaceAmounts(second, third) {
  const old = sheetOf(`Amount,Result / 9,1000 / 1,=${second} / 2,=${third}`);
  return await changed(old, [4, 5, 6].map((Amount) => ({ Amount })), { sheet: 1 });
}

Deno.test("a running balance keeps its typed start when the rows are replaced", async () => {
  const { B2, B4, notes } = await replaceAmounts("B2+A3", "B3+A4");
  assert.deepEqual([B2.v, B4.f], [1000, "B3+A4"]);
  assert.match(notes, /B2 keeps its typed value/);
});

Deno.test("a number typed over any other formula goes with its row", async () => {
  assert.equal((await replaceAmounts("A3*2", "A4*2")).B2.f, "A2*2");
  assert.equal((await replaceAmounts("SUM(A$2:A3)", "SUM(A$2:A4)")).B2.f, "SUM(A$2:A2)");
});

Deno.test("a pivot table over the sheet takes the new rows, and is said to be out of date until it is opened", async () => {
  const cache = '<pivotCacheDefinition><worksheetSource ref="A3:F6" sheet="My Data"/></pivotCacheDefinition>';
  const old = zipSync({ ...unzipSync(LEDGER), "xl/pivotCache/pivotCacheDefinition1.xml": strToU8(cache) });
  const { part, notes } = await write([RICE], { append: true }, old);
  assert.match(part("pivotCache/pivotCacheDefinition1"), /refreshOnLoad="1".*A3:F7/);
  assert.match(notes, /pivot table keeps its old figures/);
});

Deno.test("an empty template fills its formulas down past the rows that it had ready", async () => {
  const template = "Item,Qty,Amount / ,,=B2*3 / ,,=B3*3 / ,,=B4*3 / Total,,=SUM(C2:C4)";
  const rows = [1, 2, 3, 4].map((Qty) => ({ Item: "Tea", Qty }));
  for (const [options, result] of [[{ append: true }], [{ append: true }, 0], [{ sheet: 1 }]]) {
    const { B2, C2, C5, C7 } = await changed(sheetOf(template, { result }), rows, options);
    assert.deepEqual([B2.v, C2.f, C5.f, C7.f], [1, "B2*3", "B5*3", "SUM(C2:C5)"]);
  }
});

Deno.test("a cell typed over does not stop a formula, and a few formulas among typed cells do not start one", async () => {
  const next = async (cells, Tax) => {
    const old = sheetOf(["Item,Net,Tax", ...cells.map((cell, i) => `Tea,${10 + i},${cell}`)].join(" / "));
    const { C6 } = await changed(old, [{ Item: "Jam", Net: 5, ...Tax && { Tax } }]);
    return C6.f ?? (Tax && C6.v);
  };
  assert.equal(await next(["=B2/5", "=B3/5", 2.99, "=B5/5"]), "B6/5");
  assert.equal(await next(["=B2/5", "=B3/5", "=B4/5", 2.99]), "B6/5");
  assert.equal(await next(["=B2/5", "=B3/5", "=B4/5", 2.99], 0.5), 0.5);
  assert.equal(await next(["=B2/5", "=B3/5", 1.5, 2.99]), undefined);
});

Deno.test("rows go above a sum that sparse lines go on from, and below one that only ends a section", async () => {
  const top = "Item,Qty,Cost / Tea,1,10 / Rice,2,20 / Spent,,=SUM(C2:C3) / ";
  const salt = [{ Item: "Salt", Qty: 1, Cost: 7 }];
  for (
    const rest of ["Budget,,100 / Left,,=C5-C4", "Shipping,,4 / Total,,=SUM(C4:C5)", "VAT,,=C4*0.2 / Total,,=C4+C5"]
  ) {
    const { A4, C5, notes } = await changed(sheetOf(top + rest), salt);
    assert.deepEqual([A4.v, C5.f], ["Salt", "SUM(C2:C4)"], rest);
    assert.doesNotMatch(notes, /total/, rest);
    assert.match((await changed(sheetOf(top + rest), salt, { sheet: 1 })).notes, /keeps \d lines? below its total/);
  }
  for (const rest of ["", " / Total,,=SUM(C4:C6)", " / Later,,=SUM(C5:C6) / Total,,=C4+C7"]) {
    const { A7, notes } = await changed(sheetOf(`${top}Jam,1,3 / Oil,1,4${rest}`), salt);
    assert.equal(A7.v, "Salt", rest);
    assert.match(notes, /has subtotals/);
  }
});

Deno.test("a total that adds single cells is said to leave out new rows", async () => {
  const { notes } = await changed(sheetOf("Item,Cost / Tea,10 / Rice,20 / Total,=B2+B3"), [["Salt", 7]]);
  assert.match(notes, /total on line 5 is not a formula over a range/);
});
