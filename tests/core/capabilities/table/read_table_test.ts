import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import type { Cell } from "../../../../core/capabilities/table/grid.ts";
import { readTable } from "../../../../core/capabilities/table/read_table.ts";

const read = (text: string, options?: unknown) => readTable(Buffer.from(text), "-", options);
const namesOf = async (text: string, options?: unknown) => (await read(text, options)).columns.map(({ name }) => name);
const rowsOf = async (text: string, options?: unknown) => (await read(text, options)).rows;
/** Reads cells as one column of a tab-separated file, which gives no hint of a country. */
const column = async (cells: string[], options?: unknown) =>
  (await rowsOf(["v\tw", ...cells.map((cell) => cell + "\tx")].join("\n"), options)).map(([cell]) => cell);

const HEAD = "date,payee,amount\n";
const LINES = ["2026-04-03,Müller,-1234.56\n", '2026-04-15,"Acme, Inc",2500\n', "2026-04-21,Shop,-12.4\n"];
const BODY = LINES.join(""), CLEAN = HEAD + BODY;
const ROWS = [["2026-04-03", "Müller", -1234.56], ["2026-04-15", "Acme, Inc", 2500], ["2026-04-21", "Shop", -12.4]];

Deno.test("a German statement reads right with no override", async () => {
  const text = "Kontoauszug\r\nKonto;DE02 1203\r\nKontostand;1.253,04\r\n\r\nDatum;Name;Betrag\r\n" +
    "03.04.2026;Müller;-1.234,56\r\n04.04.2026;Lohn;2.500,00\r\n05.04.2026;Bäcker;-12,40\r\n";
  const { columns, rows, summary, warnings } = await readTable(Buffer.from(text, "latin1"), "umsatz.csv");
  assert.deepEqual({ columns, rows, summary, warnings }, {
    columns: [{ name: "Datum", type: "date" }, { name: "Name", type: "text" }, { name: "Betrag", type: "number" }],
    rows: [["2026-04-03", "Müller", -1234.56], ["2026-04-04", "Lohn", 2500], ["2026-04-05", "Bäcker", -12.4]],
    summary: "semicolons, Windows-1252, skipped 3 title rows, day-first dates, decimal commas, 3 rows",
    warnings: [],
  });
});

const SAVED: Record<string, string> = {
  "a byte-order mark and CRLF": "\ufeff" + CLEAN.replaceAll("\n", "\r\n"),
  "mixed line ends": CLEAN.replace("\n", "\r").replace("\n", "\r\n"),
  "fields padded with zero bytes": CLEAN.replace("Müller", "Müller\0").replace("2500", "2500\0"),
  "a sep= line": "sep=,\n" + CLEAN,
  "spaces after separators": CLEAN.replace(/,(?! )/g, ", "),
  "trailing separators": CLEAN.replaceAll("\n", ",\n"),
  "an empty first column": CLEAN.replace(/^(?=.)/gm, ","),
  "empty rows": HEAD + "\n,,\n" + LINES.join("  \n"),
  "a title": "Statement, April 2026\n" + CLEAN,
  "padded titles": "Statement,,\nAccount,123,\n,,\n" + CLEAN,
  "a long preamble": "Account,123\nOwner,Ann\nFrom,2026-04-01\nTo,2026-04-30\nBalance,12.50\nKind,Current\n" + CLEAN,
  "a summary table above": "Account,Opening,Closing\nCurrent,10.00,20.00\n\n" + CLEAN,
  "comments": "# made by a tool, version two, today\n" + CLEAN + "# end\n",
  "group names above the header": "Details,Who,Values\n" + CLEAN,
  "a Markdown fence": "```csv\n" + CLEAN + "```\n",
  "full-width digits": CLEAN.replace("-12.4", "－１２．４"),
  "a units row": HEAD + ",,(EUR)\n" + BODY,
  "a repeated header": HEAD + LINES[0] + "Page 2\n" + HEAD + LINES[1] + LINES[2],
  "a total": CLEAN + "Total,,1253.04\n",
  "a total in the second column": CLEAN + ",Summe,1253.04\n",
  "a dated total": CLEAN + "2026-04-30,Total,1253.04\n",
  "an unlabelled total": CLEAN + ",,1253.04\n",
  "subtotals": HEAD + LINES[0] + LINES[1] + "Subtotal,,1265.44\n" + LINES[2] + "Grand Total,,1253.04\n",
  "a footer": CLEAN + "\nExported by the bank\nRows,3\n",
  "a second table below": CLEAN + "\nkind,count,sum\nfood,2,10\nrent,1,20\n",
  "Markdown pipes": "| date | payee | amount |\n|---|:--|--:|\n" +
    ROWS.map((row) => `| ${row.join(" | ")} |\n`).join(""),
  "American forms": HEAD + '4/3/26,Müller,"($1,234.56)"\n4/15/26,"Acme, Inc","$2,500"\n4/21/26,Shop,-$12.40\n',
  "French forms": "date;payee;amount\n3 avr. 2026;Müller;−1\u202f234,56\u00a0€\n15 avril 2026;Acme, Inc;2 500 €\n" +
    "21 avr. 2026;Shop;12,40-\n",
};
for (const [form, text] of Object.entries(SAVED)) {
  Deno.test(`a file with ${form} gives the same table as a clean one`, async () => {
    assert.deepEqual([await namesOf(text), await rowsOf(text)], [["date", "payee", "amount"], ROWS]);
  });
}

Deno.test("numbers are read in the forms that banks and spreadsheets write", async () => {
  const forms: [string[], Cell[]][] = [
    [["1'234.50", "CHF 12’000.–"], [1234.5, 12000]],
    [["₹1,23,456.78", "12,34,567"], [123456.78, 1234567]],
    [["12.5%", "7 %", "-0.1%"], [0.125, 0.07, -0.001]],
    [["10.00 CR", "5.50 DR"], [10, -5.5]],
    [["10,00 H", "5,50 S"], [10, -5.5]],
    [["1.5e3", "2E-2", ".5", "+3", "-0.00"], [1500, 0.02, 0.5, 3, 0]],
    [["1.234", "5,5"], [1234, 5.5]],
    [["1.234", "0.125"], [1.234, 0.125]],
    [["1", "N/A", "-", "#DIV/0!", ""], [1, null, null, null, null]],
    [["TRUE", "false"], [true, false]],
  ];
  for (const [cells, values] of forms) assert.deepEqual(await column(cells), values);
});

Deno.test("a word that is read as no value is named in the summary", async () => {
  assert.match((await read("a,b\nx,1\ny,inf\nz,2")).summary, /"inf" as null/);
});

Deno.test("dates are read in their usual forms, with times and zones", async () => {
  const forms = {
    "2026/4/3": "2026-04-03",
    "03.04.26": "2026-04-03",
    "13/04/99": "1999-04-13",
    "03-Apr-26": "2026-04-03",
    "Friday, April 3rd, 2026": "2026-04-03",
    "3. März 2026": "2026-03-03",
    "4/13/2026 12:05 AM": "2026-04-13T00:05:00",
    "2026-04-03 14:05:09.120+0530": "2026-04-03T14:05:09.120+05:30",
    "2026-04-03 14:05:09 UTC": "2026-04-03T14:05:09Z",
  };
  for (const [text, date] of Object.entries(forms)) assert.deepEqual(await column([text]), [date]);
  assert.deepEqual(await rowsOf("postDate,id\n20260403,20260403"), [["2026-04-03", 20260403]]);
  assert.deepEqual(await rowsOf("date,Paid to date\n46115,46115"), [["2026-04-03", 46115]]);
});

Deno.test("codes stay text, a whole column at a time", async () => {
  const codes = [["02134", "10001"], ["12345678901234567890", "1"], ["+4915112345678"], ["1.2.3"], ["12-10-11"], [
    "NA",
    "DE",
  ]];
  for (const cells of [...codes, ["10.100.200.101"], ["12E3"]]) assert.deepEqual(await column(cells), cells);
  assert.deepEqual(await column(['="0042"']), ["0042"]);
});

Deno.test("a real ambiguity is named with its line, value and override", async () => {
  const dates = 'note,when\n"two\nlines",01/01/2026\nb,03/04/2026\n';
  await assert.rejects(read(dates), {
    code: "ambiguous_table",
    message: /"when".* on line 4.*dates: "dmy".*"mdy"/,
    detail: /"03\/04\/2026" may be 2026-04-03 or 2026-03-04/,
  });
  assert.equal((await rowsOf(dates, { dates: "mdy" }))[1][1], "2026-03-04");
  await assert.rejects(read("a;b\nx;1.234\n"), /on line 2.*decimal: "\.".*decimal: ","/);
  await assert.rejects(column(["1,234"]), { code: "ambiguous_table" });
  assert.deepEqual(await column(["1,234"], { decimal: "," }), [1.234]);
});

Deno.test("the model is told neither a doubtful value nor what it may mean", async () => {
  assert.doesNotMatch((await read('a,b\nx,"7,654"')).warnings[0], /654/);
  await assert.rejects(column(["7,654"]), ({ message, detail }) => !/654/.test(message) && /7654/.test(detail));
});

Deno.test("other columns, titles and the separator settle what one column cannot", async () => {
  assert.deepEqual(await rowsOf("a,b\n03/04/2026,04/30/2026"), [["2026-03-04", "2026-04-30"]]);
  assert.deepEqual(await rowsOf("Up to 30/04/2026\na,b\n03/04/2026,1.234"), [["2026-04-03", 1.234]]);
  assert.deepEqual(await rowsOf("a;b;c\n03/04/2026;1.234;5,50"), [["2026-04-03", 1234, 5.5]]);
  const { rows, warnings } = await read('a,b\nx,"1,234"');
  assert.deepEqual(rows, [["x", 1234]]);
  assert.match(warnings[0], /read with decimal points.*decimal: ","/);
});

Deno.test("a column that cannot be trusted stays text, and the warning says how to convert it", async () => {
  const text = "a,b\nx,1.5\ny,about 2\nz,3\n";
  assert.match((await read(text)).warnings[0], /on line 3.*types: { "b": "number" }/);
  assert.deepEqual(await rowsOf(text, { types: { b: "number" } }), [["x", 1.5], ["y", null], ["z", 3]]);
  for (const cells of [["$5", "€6"], ["5.00 CR", "6.00"], ["13/04/2026", "04/13/2026"], ["2026-02-28", "2026-02-30"]]) {
    assert.deepEqual(await column(cells), cells);
  }
});

Deno.test("a total is dropped and reported, while a company called Total is kept", async () => {
  const fruit = "item,n\napples,2\npears,3\nTotal,5\n";
  assert.deepEqual(await rowsOf(fruit), [["apples", 2], ["pears", 3]]);
  assert.match((await read(fruit)).warnings[0], /line 4.*keepAll/);
  assert.equal((await rowsOf(fruit, { keepAll: true })).length, 3);
  for (const row of ["2026-04-22,Total,-50", "Pending,Shop,", ",Total Wine,5\n2026-04-23,Cafe,1"]) {
    assert.deepEqual((await rowsOf(CLEAN + row))[3][1], row.split(",")[1]);
  }
  assert.equal((await rowsOf("id,film\n1,Alien\n2,Heat\n3,Sum of all fears")).length, 3);
  assert.deepEqual(await rowsOf("area,item,n\nN,a,1\nN Total,,1\nS,b,4\nS Total,,4\nGrand Total,,5"), [["N", "a", 1], [
    "S",
    "b",
    4,
  ]]);
  const firms = await read("firm,n\nShell,2\nBP,3\nTotal,9\n");
  assert.equal(firms.rows.length, 3);
  assert.match(firms.warnings[0], /may be a total/);
});

Deno.test("sparse and odd data rows are not mistaken for headers or footers", async () => {
  assert.deepEqual(await rowsOf("name,age,city\nAnn,n/a,Rome\nBob,3,\nCy,,\n"), [["Ann", null, "Rome"], [
    "Bob",
    3,
    null,
  ], ["Cy", null, null]]);
  assert.deepEqual(await namesOf("name,age\nAnn,unknown\nBob,3\nCy,4\n"), ["name", "age"]);
  assert.deepEqual(await namesOf("name,age\n\nAnn,unknown\n\nBob,3\n\nCy,4\n"), ["name", "age"]);
  assert.equal((await rowsOf("name,age\nAnn,1\nBob,2\nCy,unknown\nDi,4\nEd,5\n")).length, 5);
  assert.deepEqual(await namesOf("name,city\nAnn,Rome,extra\nBob,Oslo\n"), ["name", "city", "column_3"]);
});

Deno.test("headers may be blank, repeated, years, on two rows, or absent", async () => {
  assert.deepEqual(await namesOf("a,,a,a_2,__proto__\n1,2,3,4,5"), ["a", "column_2", "a_3", "a_2", "__proto__"]);
  assert.deepEqual(await namesOf(",value\n0,5\n1,6"), ["column_1", "value"]);
  assert.deepEqual(await namesOf("name,,city\nAnn,x,Rome\nBob,y,Oslo"), ["name", "column_2", "city"]);
  assert.deepEqual(await namesOf("land,2024,2025\nFR,1,2"), ["land", "2024", "2025"]);
  assert.deepEqual(await namesOf(",In,,Out,\nland,a,b,a,b\nFR,1,2,3,4"), ["land", "In a", "In b", "Out a", "Out b"]);
  assert.deepEqual(await rowsOf(BODY), ROWS);
  assert.deepEqual(await rowsOf("Statement\n" + BODY), ROWS);
  assert.deepEqual(await rowsOf("a,b\nc,d", { header: false }), [["a", "b"], ["c", "d"]]);
  assert.deepEqual(await namesOf("a,b\n\nc,d\ne,f", { header: 3 }), ["c", "d"]);
  assert.deepEqual([await namesOf(HEAD), await rowsOf(HEAD), await rowsOf("")], [["date", "payee", "amount"], [], []]);
});

Deno.test("a single column is not split at its commas", async () => {
  assert.deepEqual(await rowsOf("Betrag\n1,5\n-1.002,25\n"), [[1.5], [-1002.25]]);
  assert.deepEqual(await rowsOf("name\nSmith, Jo\nDoe, Al\n"), [["Smith, Jo"], ["Doe, Al"]]);
  assert.deepEqual(await rowsOf("4\n5\n"), [[4], [5]]);
});

Deno.test("ragged rows and stray quotes are never passed over in silence", async () => {
  assert.match((await read("a,b\nx,1\ny,1,234.50\nz,2")).warnings[0], /Line 3 has 3 fields/);
  const stray = await read('a,b\n"Big Joe,1\nAl,2\n');
  assert.deepEqual(stray.rows, [['"Big Joe', 1], ["Al", 2]]);
  assert.match(stray.warnings[0], /Line 2 has a quote/);
  await assert.rejects(read('a,b\n"x, y,1\n"z, w",2\n'), { code: "bad_table", message: /Line 2 has a quote/ });
});

Deno.test("JSON keeps its own types, nested values and long ids", async () => {
  const lines = '{"id":12345678901234567891,"zip":"10001","tags":["a"]}\n\n{"id":2,"__proto__":1}\n';
  assert.deepEqual(await rowsOf(lines), [["12345678901234567891", "10001", ["a"], null], ["2", null, null, 1]]);
  assert.deepEqual(await rowsOf('{"count":1,"results":[{"a":1}]}'), [[1]]);
  assert.deepEqual(await rowsOf('[["a","b"],[1,2]]'), [[1, 2]]);
  assert.deepEqual(await rowsOf('[{"a":"1.50"}]', { types: { a: "number" } }), [[1.5]]);
  assert.deepEqual(await rowsOf('// from Python\n{"a":NaN,"b":"x: NaN"}'), [[null, "x: NaN"]]);
  assert.match((await read('[{"a":"1.50"}]')).warnings[0], /numbers saved as text/);
  assert.match((await read('[{"a":"30/04/2026"}]')).warnings[0], /dates saved as text.*"a": "date"/);
  assert.deepEqual((await read('[{"a":"2026-04-30 10:00","b":"7","c":null}]')).warnings, []);
  await assert.rejects(read('{"a":1}\n{"a":'), /Line 2 is not valid JSON/);
});

Deno.test("a wrong option or format is an error that names what is right", async () => {
  await assert.rejects(read(CLEAN, { delimiter: ";" }), {
    code: "bad_option",
    message: /"delimiter".*separator.*decimal/,
  });
  await assert.rejects(read(CLEAN, { dates: "DD/MM" }), /"dmy", "mdy" or "ymd"/);
  await assert.rejects(read(CLEAN, { types: { Amount: "text" } }), /columns are "date", "payee", "amount"/);
  await assert.rejects(read(CLEAN, { header: 99 }), { code: "bad_option" });
  await assert.rejects(readTable(Buffer.from("d0cf11e0a1b11ae1", "hex"), "a.xls"), /damaged or cut short/);
  await assert.rejects(read("a,".repeat(20_000)), { code: "too_large" });
  await assert.rejects(read("<html><table></table>"), /HTML/);
});
