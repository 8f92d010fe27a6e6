import assert from "node:assert/strict";
import { readTable } from "../../../../core/capabilities/table/read_table.ts";
import { writeTable } from "../../../../core/capabilities/table/write_table.ts";

const NONE = /^$/;

/** For each kind of file: its text (or a sheet's rows), a column, that column's values, and the warnings. */
const KINDS = {
  "sections with a short first one": [
    [
      "Account A\nTicker,Name,Units\nXX,Ex Fund,3\n\nAccount B\nTicker,Name,Units\nYY,Why Fund,4\nZZ,Zed Fund,5\n",
      "Units",
      [3, 4, 5],
      /line 5/,
    ],
    [
      "Code,Name,Units,Cost\nXX,Ex,3,1\n\nCode,Name,Units,Yield,Cost\nYY,Why,4,2,1\nZZ,Zed,5,2,1\nWW,Dub,6,2,1",
      "Units",
      [3],
      /Another table.*header: 4/,
    ],
  ],
  "an empty column without a header": [
    ["2026-05-02;Lohn;;1200,00\n2026-05-20;Zins;;0,40", "column_4", [1200, 0.4], NONE],
    [",2026-05-02,Pay,5\n,2026-05-20,Tax,6", "column_4", [5, 6], NONE],
  ],
  "a first row that is data": [
    ["CARD,BAKERY,20260514,-3.20", "column_4", [-3.2], NONE],
    ["POS,14/05/2026,Bakery,REF1,3.20\nDD,15/05/2026,Gas,771,40.00\nDD,16/05/2026,Water,772,9.00", "column_5", [
      3.2,
      40,
      9,
    ], /./],
    ["ann@example.com,Ann\nbo@example.com,Bo", "column_2", ["Ann", "Bo"], NONE],
  ],
  "balances among the payments": [
    ["Day,Ref,Text,Sum\n2026-05-01,,Opening Balance,500\n2026-05-03,a,Tea,-4\n2026-05-31,,Closing Balance,496", "Sum", [
      -4,
    ], /line 2, line 4/],
    [
      "Tag;Art;Text;Betrag\n01.05.2026;Info;Anfangssaldo;500,00\n13.05.2026;Karte;Tee;-4,00",
      "Betrag",
      [500, -4],
      /may be a total or a balance/,
    ],
    [
      "Date,Text,Amount\n2026-05-01,Balance at start of period,500\n2026-05-03,Tea,-4\n2026-05-31,Balance at end of period,496",
      "Amount",
      [500, -4, 496],
      /balance.*line 2, line 4/,
    ],
    ["Date,Text,Amount\n2026-05-01,Pay,500\n2026-05-03,Tea,-4\n2026-05-31,Available balance,1496", "Amount", [
      500,
      -4,
      1496,
    ], /may be a total or a balance/],
    [
      "Date,Text,Amount\n2026-05-01,Shoes,-50\n2026-05-02,Balance transfer,-4\n2026-05-03,Tea,-4",
      "Amount",
      [-50, -4, -4],
      NONE,
    ],
  ],
  "amounts without a sign": [
    ["Date,Text,Amount,Dr/Cr\n2026-05-01,Tea,4.00,Dr\n2026-05-02,Pay,9.00,Cr", "Amount", [4, 9], /no sign/],
    ["Date,Text,Amount,Flow\n2026-05-01,Tea,4.00,Money out\n2026-05-02,Pay,9.00,Money in", "Amount", [4, 9], /no sign/],
    ["Data;Opis;Kwota;Typ\n2026-05-01;A;4,00;Obciążenie\n2026-05-02;B;9,00;Uznanie", "Kwota", [4, 9], /no sign/],
    [
      "Date,Text,Amount,Income/Expense\n2026-05-01,Tea,4.00,Exp.\n2026-05-02,Pay,9.00,Inc.",
      "Amount",
      [4, 9],
      /no sign/,
    ],
    ["Date,Text,Amount\n2026-05-01,Tea,4.00\n2026-05-02,Pay,+9.00", "Amount", [4, 9], /no sign/],
    [
      "Päivä,Laji,Määrä,Saldo\n2026-05-01,Otto,4,96\n2026-05-02,Pano,9,105\n2026-05-03,Otto,5,100",
      "Määrä",
      [4, 9, 5],
      /no sign; column "Saldo"/,
    ],
    ["Item,Size,Price\nCap,S,4\nHat,M,9\nTop,H,3", "Price", [4, 9, 3], NONE],
  ],
  "thousands points between commas": [
    ["Fecha,Texto,Importe\n15/05/2026,Piso,-1.200\n16/05/2026,Pan,-3\n17/05/2026,Paga,2.000", "Importe", [
      -1200,
      -3,
      2000,
    ], /decimal: "\."/],
    ["part,kg\na,1.234\nb,2.718\nc,3", "kg", [1.234, 2.718, 3], NONE],
  ],
  "a statement without payments": [
    ["Umsätze Konto 12\nDatum;Text;Betrag\n", "Betrag", [], NONE],
    ["Account,12\nPeriod,May\n\nDate,Text,Amount\nNo transactions found\n", "Amount", [], /line 5/],
  ],
  "a summary above the table": [
    ["12;EUR;01/05/2026;31/05/2026;2;100,00;x\n\nDate;Texte;Montant\n14/05/2026;Thé;-4,00", "Montant", [-4], /line 1/],
    [
      "Account,From,To,Opening,Closing\n12,2026-05-01,2026-05-31,5,1\nDate,Text,Amount\n2026-05-14,Tea,-1\n2026-05-15,Jam,-3",
      "Amount",
      [-1, -3],
      /header: 1/,
    ],
  ],
  "a note below the table": [
    ["Date,Text,Units\n2026-05-14,A,1\n2026-05-15,B,2\nPrices are delayed, may change, and are not advice.", "Units", [
      1,
      2,
    ], /line 4/],
    ["Fund,Units\nA,1\nB,2\n\nSource: the registry, May edition", "Units", [1, 2], /line 5/],
  ],
  "subtotals in the middle": ["East,Subtotal", "East Subtotal,", "4000 Sales Total,"].map((label) => [
    `Region,Item,Sum\nEast,Tea,100\nEast,Rice,200\n${label},300\n${"West,Salt,7\n".repeat(9)}`,
    "Sum",
    [100, 200, ...Array(9).fill(7)],
    /Left out.*line 4/,
  ]),
  "an unquoted comma before an empty last field": [
    ["Payee,Amount,Note\nAl,5,\nBo,6,late\nAcme,1,234.50,\nCy,7,", "Amount", [5, 6, 1, 7], /Line 4 has 4 fields/],
    ["Payee,Amount\nAl,5,\nBo,6,", "Amount", [5, 6], NONE],
  ],
  "a decimal mark that rests on little": [
    [`Who,Pay\n${'Al,"$1,234"\n'.repeat(12)}Bo,"$1,23"`, "Pay", [...Array(12).fill(1.234), 1.23], /line 14.*typo/],
    [`Who;Litres\n${"Al;1,234\n".repeat(12)}Bo;1,23`, "Litres", [...Array(12).fill(1.234), 1.23], NONE],
    ["Nr;Datum;Betrag\n1.1;03.04.2026;1.250 €\n1.2;14.04.2026;2.100 €", "Betrag", [1.25, 2.1], /ambiguous/],
  ],
  "a point without decimals": [["a,n\nx,7.\ny,-1200.\nz,0.5", "n", [7, -1200, 0.5], NONE]],
  "two dates in a cell": [["Date,n\n2026-05-14 (effective 2026-05-13),1\n2026-05-15,2", "Date", [
    "2026-05-14",
    "2026-05-15",
  ], /two dates/]],
  "both decimal marks": [
    ["a;n\nw;1,5\nx;2.25\ny;1.000,75", "n", [1.5, 2.25, 1000.75], /mixes decimal/],
    ["a;n\nw;1,5\nx;2.25\ny;1.000", "n", ["1,5", "2.25", "1.000"], /stays text/],
  ],
  "other ways of quoting": [
    ['"id";"size"\n"1";"5\\" nail"\n"2";"C:\\\\x"', "size", ['5" nail', "C:\\x"], NONE],
    ['id,path\n1,"C:\\x\\"\n2,"y"', "path", ["C:\\x\\", "y"], NONE],
    ["'id';'who'\n1;'O''Neil; Al'\n2;'Bo'", "who", ["O'Neil; Al", "Bo"], NONE],
  ],
  "a title right above repeated names": [
    [
      [["Run on", "Monday"], ["Site", "Code", "Code", "Hours"], ["A", "x", "y", 3], ["B", "x", "z", 4]],
      "Hours",
      [3, 4],
      NONE,
    ],
  ],
  "a value that equals its column's name": [["yes\nno\nyes\nno", "yes", ["no", "yes", "no"], /header: false/]],
};

for (const [kind, files] of Object.entries(KINDS)) {
  Deno.test(`a file with ${kind} is read rightly`, async () => {
    const faults = [];
    for (const [content, name, values, warning] of files) {
      const bytes = Array.isArray(content) ? await writeTable(content, "a.xlsx") : new TextEncoder().encode(content);
      const { columns, rows, warnings } = await readTable(bytes, "-");
      const found = rows.map((row) => row[columns.findIndex((column) => column.name === name)]);
      const isRight = columns.some((column) => column.name === name) &&
        JSON.stringify(found) === JSON.stringify(values);
      if (!isRight || !warning.test(warnings.join(" "))) faults.push(JSON.stringify([content, found, warnings]));
    }
    assert.equal(faults.join("\n"), "");
  });
}
