import assert from "node:assert/strict";
import { strToU8, zipSync } from "fflate";
import { readTable } from "../../../../core/capabilities/table/read_table.ts";
import { sheetOf } from "./sheet_of.ts";

const STYLES = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/>
  <numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
  <cellXfs>${[0, 14, 22, 164, 165, 20].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></styleSheet>`;
const STRINGS = `<sst><si><t/></si><si><r><t>R&amp;</t></r><r><t>D</t></r><rPh><t>sound</t></rPh></si></sst>`;

function workbook(sheets: Record<string, string>, properties = ""): Uint8Array {
  const each = (item: (name: string, i: number) => string) => Object.keys(sheets).map(item).join("");
  const parts = {
    "xl/workbook.xml": `<workbook>${properties}${each((name, i) => `<sheet name="${name}" r:id="r${i}"/>`)}</workbook>`,
    "xl/_rels/workbook.xml.rels": `<R>${each((_, i) => `<Relationship Id="r${i}" Target="/xl/s${i}.xml"/>`)}</R>`,
    "xl/styles.xml": STYLES,
    "xl/sharedStrings.xml": STRINGS,
    ...Object.fromEntries(
      Object.values(sheets).map((rows, i) => [`xl/s${i}.xml`, `<x:worksheet>${rows}</x:worksheet>`]),
    ),
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)])));
}

const texts = (...cells: string[]) =>
  `<row>${cells.map((t) => `<c t="inlineStr"><is><t>${t}</t></is></c>`).join("")}</row>`;

Deno.test("cells are read as the sheet shows them", async () => {
  const cells = `<c t="s"><v>1</v></c><c s="1"><v>46115</v></c><c s="2"><v>46115.75</v></c><c s="3"><v>2134</v></c>
    <c s="4"><f>1+1.5</f><v>2.5</v></c><c s="5"><v>0.5</v></c><c r="G2" s="1"/><c r="H2" t="b"><v>1</v></c>`;
  const { rows } = await readTable(workbook({ S: texts(..."abcdefgh") + `<row>${cells}</row>` }), "-");
  assert.deepEqual(rows, [["R&D", "2026-04-03", "2026-04-03T18:00:00", "02134", 2.5, "12:00:00", null, true]]);
});

Deno.test("the 1904 date system and a far-off row are read right", async () => {
  const sheet = texts("day") + `<row r="1048576"><c s="1"><v>44653</v></c></row>`;
  assert.deepEqual((await readTable(workbook({ S: sheet }, '<workbookPr date1904="1"/>'), "-")).rows, [["2026-04-03"]]);
});

Deno.test("a cover sheet is passed over, and any sheet can be asked for", async () => {
  const bytes = workbook({
    Cover: texts("Report"),
    May: texts("a", "b") + texts("x", "1,50"),
    June: texts("a") + texts("y"),
  });
  const first = await readTable(bytes, "wrong.csv");
  assert.deepEqual(first.rows, [["x", 1.5]]);
  assert.match(first.summary, /sheet "May" \(others: "Cover", "June"\)/);
  for (const sheet of ["june", 3]) assert.deepEqual((await readTable(bytes, "-", { sheet })).rows, [["y"]]);
  await assert.rejects(readTable(bytes, "-", { sheet: "July" }), /the sheets are "Cover", "May", "June"/);
});

Deno.test("a formula with no saved result is reported", async () => {
  const bytes = workbook({ S: texts("a", "b") + `<row><c><v>1</v></c><c r="B2"><f>A2*2</f><v/></c></row>` });
  const { rows, warnings } = await readTable(bytes, "-");
  assert.deepEqual(rows, [[1, null]]);
  assert.match(warnings[0], /1 formula \(first in B2\)/);
});

Deno.test("a zip bomb, a false size, a cut-off file and another kind of archive are refused", async () => {
  const declaring = (size: number) => {
    const bytes = workbook({ S: texts("a").repeat(500) }), view = new DataView(bytes.buffer);
    const lastEntry = bytes.findLastIndex((_, i) => i < bytes.length - 4 && view.getUint32(i) === 0x504b0102);
    view.setUint32(lastEntry + 24, size, true);
    return bytes;
  };
  await assert.rejects(readTable(declaring(2 ** 31), "-"), { code: /too_large|bad_table/ });
  await assert.rejects(readTable(declaring(2000), "-"), /damaged/);
  await assert.rejects(readTable(workbook({ S: "" }).subarray(0, 200), "-"), /damaged/);
  await assert.rejects(readTable(zipSync({ "content.xml": strToU8("<a/>") }), "a.ods"), /save it as \.xlsx or CSV/);
  const wide = `<row><c r="ZZZZZZ1"><v>1</v></c></row>`;
  await assert.rejects(readTable(workbook({ S: wide }), "-"), { code: "too_large" });
});

Deno.test("a row that sums the cells above it is a total by any name, unless it has a typed number too", async () => {
  const labels = async (text) => (await readTable(sheetOf(text), "-")).rows.map(([label]) => label).join();
  const accounts = "Account,Amount / Sales,1000 / Fees,500 / Revenue,=SUM(B2:B3) / Rent,300 / Wages,450";
  assert.equal(await labels(`${accounts} / Costs,=SUBTOTAL(9,B5:B6)`), "Sales,Fees,Rent,Wages");
  assert.equal(await labels("Item,Cost,Aside / a,1,5 / b,2,6 / c,4,=SUM(C2:C3) / d,8,"), "a,b,c,d");
  assert.equal(await labels("Item,Cost,So far / a,1,=SUM(B$2:B2) / b,,=SUM(B$2:B3) / c,4,=SUM(B$2:B4)"), "a,b,c");
  const guests = "Name,Meal,,Item,Cost / Al,fish,,Hall,5 / Bo,veg,,Band,6 / Cy,fish,,Both,=SUM(E2:E3) / Di,veg";
  assert.equal(await labels(guests), "Al,Bo,Cy,Di");
  assert.equal(await labels("Step,50 /  / Month,Users / Jan,1000 / Feb,=B4+B1 / Mar,=B1+B5"), "Jan,Feb,Mar");
  const german = "Region,Name,Umsatz\nNord,a,10\nNord,b,20\nNord Ergebnis,,30\nOst,c,5\nOst,d,7\nOst Ergebnis,,12";
  assert.deepEqual((await readTable(strToU8(german), "a.csv")).rows.map((row) => row[2]), [10, 20, 5, 7]);
});

Deno.test("an id keeps the zeros and dashes of its format", async () => {
  const bytes = sheetOf("ssn,zip / 12345678,21341234 / 1234567890,5", {
    formats: {
      A2: "000\\-00\\-0000",
      A3: "000-00-0000",
      B2: "00000\\-0000",
      B3: "00",
    },
  });
  assert.deepEqual((await readTable(bytes, "-")).rows, [["012-34-5678", "02134-1234"], ["1234-56-7890", "05"]]);
});

Deno.test("a column that is formatted in two currencies gets a warning", async () => {
  const warnings = async (formats) =>
    (await readTable(sheetOf("Item,Paid,Fee / Tea,10,1 / Jam,20,2", { formats }), "-")).warnings;
  assert.match((await warnings({ B2: '"$"#,##0.00', B3: "[$€-407]#,##0.00" }))[0], /several currencies.* B3/);
  assert.deepEqual(await warnings({ B2: '0.00 "€"', B3: "[$€-407]0.00", C2: "[$£-809]0", C3: "[$-409]0" }), []);
});
