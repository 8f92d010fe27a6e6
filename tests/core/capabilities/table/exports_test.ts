import assert from "node:assert/strict";
import type { Cell } from "../../../../core/capabilities/table/grid.ts";
import { readTable } from "../../../../core/capabilities/table/read_table.ts";

const read = (text: string, options?: unknown) => readTable(new TextEncoder().encode(text), "-", options);

/** Checks names and rows, and that the only warning is the one given. */
async function check(text: string, table: Cell[][], warning?: RegExp, options?: unknown): Promise<void> {
  const { columns, rows, warnings } = await read(text, options);
  assert.deepEqual([columns.map(({ name }) => name), ...rows], table, text);
  assert.match(warnings.join("\n"), warning ?? /^$/, text);
}

Deno.test("a header with blanks over text keeps its first data row", async () => {
  for (const options of [{}, { header: true }]) {
    const wide = [["Name", "column_2", "Email", "column_4"], ["Ann", "Lee", "a@x", "vip"], [
      "Bob",
      "Ray",
      "b@x",
      "std",
    ]];
    await check("Name,,Email,\nAnn,Lee,a@x,vip\nBob,Ray,b@x,std\n", wide, undefined, options);
    await check("Name,\nAnn,Lee\nBob,Ray", [["Name", "column_2"], ["Ann", "Lee"], ["Bob", "Ray"]], undefined, options);
    await check("Contacts,\nName,Email\nAnn,a@x", [["Name", "Email"], ["Ann", "a@x"]], undefined, options);
    await check("Pets,\nKind,Legs\nCat,4", [["Kind", "Legs"], ["Cat", 4]], undefined, options);
  }
  await check("Name,\nAnn,\nBob,Ray", [["Name", "column_2"], ["Ann", null], ["Bob", "Ray"]]);
  assert.equal((await read("Who,Where,,\nAnn,Rome,,\nBob,Oslo,vip,note\nCy,Bern,,")).rows.length, 3);
  await check("Name,\nAnn,1\nBob,2", [["Name", "column_2"], ["Ann", 1], ["Bob", 2]]);
  await check("Sales data,\nWho,Where\nAnn,Rome", [["Who", "Where"], ["Ann", "Rome"]], /header: 1/);
});

Deno.test("a row that could be title or header is named, with the override", async () => {
  const text = "Pets,\nCat,Tom\nDog,Rex";
  await check(text, [["Cat", "Tom"], ["Dog", "Rex"]], /Line 2 was taken.*header: 1/);
  await check(text, [["Pets", "column_2"], ["Cat", "Tom"], ["Dog", "Rex"]], undefined, { header: true });
  assert.match((await read("Zoo,North\nKind,Legs\nCat,4\nHen,2")).warnings[0], /header: 2/);
});

Deno.test("titles and comments as wide as the table are not its header", async () => {
  await check("Bank statement,Checking\nPayee,Amount\nA,5.00\nB,6.00", [["Payee", "Amount"], ["A", 5], ["B", 6]]);
  await check("Year,2026\nName,Amount\nAnn,5", [["Name", "Amount"], ["Ann", 5]]);
  await check("Question,Answer\nName,Address\na,b", [["Question", "Answer"], ["Name", "Address"], ["a", "b"]]);
  await check("# comment\n# more, stuff\nx,y\n1,2\n# mid\n3,4", [["x", "y"], [1, 2], [3, 4]], /line 5/);
  await check("x,y\n1,2\n# mid, way\n3,4", [["x", "y"], [1, 2], [3, 4]], /line 3/);
  await check("# name,city\nAnn,Rome\nBob,Oslo", [["# name", "city"], ["Ann", "Rome"], ["Bob", "Oslo"]]);
  await check("# of staff,Shop\nfew,A\nmany,B", [["# of staff", "Shop"], ["few", "A"], ["many", "B"]]);
});

Deno.test("years and counts are names above numbers, and data below names", async () => {
  await check("k,1,2,3\na,5,6,7\nb,8,9,4", [["k", "1", "2", "3"], ["a", 5, 6, 7], ["b", 8, 9, 4]], /header: false/);
  await check("Region,2024,2025\nN,1,2", [["Region", "2024", "2025"], ["N", 1, 2]]);
  await check("Region,2024\nN,1", [["Region", "2024"], ["N", 1]]);
  await check("who,a,b\nAnn,2024,2025\nBob,3,4", [["who", "a", "b"], ["Ann", 2024, 2025], ["Bob", 3, 4]]);
  await check("Sales,Draft,EUR\nRegion,2024,2025\nN,1950,2010", [["Region", "2024", "2025"], ["N", 1950, 2010]]);
  await check("Rent,2000\nFood,300", [["column_1", "column_2"], ["Rent", 2000], ["Food", 300]]);
});

Deno.test("two-row headers of years and of survey answers are joined", async () => {
  await check("Area,In,,Out,\n,2024,2025,2024,2025\nN,1,2,3,4", [
    ["Area", "In 2024", "In 2025", "Out 2024", "Out 2025"],
    ["N", 1, 2, 3, 4],
  ]);
  await check("ID,Day,Fruit,\n,,Fig,Pear\n7,Mo,Fig,\n8,Tu,,Pear", [
    ["ID", "Day", "Fruit Fig", "Fruit Pear"],
    [7, "Mo", "Fig", null],
    [8, "Tu", null, "Pear"],
  ]);
  const ids = '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"';
  await check(`Q1,Q2\nHow old?,How tall?\n${ids}\n30,170`, [["How old?", "How tall?"], [30, 170]]);
});

Deno.test("periods and versions keep their text, and amounts stay numbers", async () => {
  await check("period\n2026.10\n2026.11\n2026.1", [["period"], ["2026.10"], ["2026.11"], ["2026.1"]]);
  await check("version\n1.10\n1.2\n1.9", [["version"], ["1.10"], ["1.2"], ["1.9"]]);
  await check("Sort code\n20.11.12", [["Sort code"], ["20.11.12"]]);
  await check("Cost per SKU\n1.50", [["Cost per SKU"], [1.5]]);
  await check("price\n1.10\n1.2\n1.1", [["price"], [1.1], [1.2], [1.1]]);
  await check("period\n1.10\n1.2", [["period"], [1.1], [1.2]]);
  await check("x\n1.10\n1.1", [["x"], [1.1], [1.1]], /last zero.*"x": "text"/);
  await check("EAN\n4.00638E+12", [["EAN"], [4.00638e12]], /rounded/);
});

Deno.test("accounting zeros, debit letters, yen and short zones are read", async () => {
  await check("a,b\nx, $ -   \ny, $ (5.00)", [["a", "b"], ["x", 0], ["y", -5]]);
  await check("a;b\nx;5,00 D\ny;1.010,00 C", [["a", "b"], ["x", -5], ["y", 1010]]);
  await check("a,b\n2026年4月15日,300円", [["a", "b"], ["2026-04-15", 300]]);
  await check("a,b\n2026/04/15 2:05:09 PM GMT+2,x", [["a", "b"], ["2026-04-15T14:05:09+02:00", "x"]]);
  assert.match((await read("Type,Amount,Balance\nDebit,5,-5\nCredit,7,2")).warnings[0], /no sign/);
  await check("a;b\nAf;5,00\nBij;7,00", [["a", "b"], ["Af", 5], ["Bij", 7]], /no sign; column "a"/);
});

Deno.test("balance lines and totals are never summed in silence", async () => {
  const pairs = [["Balance brought forward", "Balance carried forward"], ["Solde initial", "Solde au 30/04/2026"]];
  for (const [before, after] of [...pairs, ["Saldo anterior", "Saldo final"]]) {
    const text = `d;t;n\n;${before};100\n2026-04-15;A;-5\n;${after};95`;
    await check(text, [["d", "t", "n"], ["2026-04-15", "A", -5]], /line 2.*line 4/);
  }
  for (const word of ["Razem", "Gesamtergebnis"]) {
    await check(`t;n\nA;1\nB;2\n${word};3`, [["t", "n"], ["A", 1], ["B", 2]], /Left out/);
  }
  assert.match((await read("t,n\nA,1\nB,2\nC,4\nAll staff,7")).details[0].detail, /may be a total.*All staff/);
  const report = "Page,Views,Exits\n/a,12,1\n/b,3,2\n,15,3\n\nDay,Views\n" + "2026-04-01,1\n".repeat(12);
  await check(report, [["Page", "Views", "Exits"], ["/a", 12, 1], ["/b", 3, 2]], /header: 6[^]*line 4/);
});
