/** The bundled example, in the real sandbox, on made-up statements in the layouts that banks use. */
import assert from "node:assert/strict";
import { fsCapabilities } from "../../../core/capabilities/fs/capabilities.ts";
import { storeFiles } from "../../../core/capabilities/fs/store_files.ts";
import { Runtime } from "../../../core/runtime.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { importSkills } from "../../../memory/skills/share.ts";
import { denoPlatform } from "../../../repl/host/platform.ts";

const here = (path) => new URL(path, import.meta.url);

async function openExample() {
  const store = ramStore();
  const files = storeFiles(store, "files");
  const answers = [];
  const user = {
    ask(question, { choices }) {
      const wanted = answers.shift();
      assert.ok(wanted, `It asked needlessly: ${question}`);
      return Promise.resolve(choices.find((choice) => choice.includes(wanted)) ?? `none of ${choices}`);
    },
  };
  const realName = ({ resource }) => files.resolve(resource);
  const platform = { ...denoPlatform({}), store, capabilities: fsCapabilities(files), realName };
  const runtime = await Runtime.open(platform, { user, grants: { read: ["."], write: ["reports"] } });
  const code = await Deno.readTextFile(here("../../../web/playground/examples/spending_report.js"));
  await importSkills(runtime.recall.library, { "spendingReport.js": code });
  return {
    async run(name, content, { args = [], replies = [] } = {}) {
      answers.splice(0, Infinity, ...replies);
      await store.write(`files/${name}`, content);
      const result = await runtime.call("spendingReport", [name, ...args]);
      assert.deepEqual(answers, [], `${name} did not ask`);
      return result.ok ? result.value : result.error;
    },
    [Symbol.asyncDispose]: () => runtime.close(),
  };
}

/** The file, what was spent, to how many payees, and the answers to the questions that it must ask. */
const FILES = [
  ["ambiguous-dates.csv", 14.75, 2, "April"],
  ["balance-footer.csv", 1112.3, 2],
  ["card-number.csv", 16.3, 2],
  ["credit-card.csv", 234.6, 3, "above zero"],
  ["dated-total.csv", 15.5, 2],
  ["details-column.csv", 80.59, 3],
  ["flag-column.csv", 12.3, 1],
  ["french.csv", 92.3, 2],
  ["german.csv", 1112.3, 2],
  ["signed-column.csv", 850.25, 2],
  ["spanish.csv", 12.3, 1],
];

const D = "2026-04-15";
const LAYOUTS = {
  "a flag in Dutch": [
    `Datum;Naam / Omschrijving;Rekening;Af Bij;Bedrag (EUR)
    20260415;Bakker;NL01;Af;3,50\n20260416;Baas;NL01;Bij;900,00\n20260417;Trein;NL01;Af;10,00`,
    13.5,
    2,
  ],
  "a flag that it does not know": [
    `Date,Payee,Amount,Kind\n${D},A,5.00,Meno\n${D},B,90.00,Tulo\n${D},C,1.50,Meno`,
    6.5,
    2,
    "Kind is Meno",
  ],
  "a card with only purchases": [`Date,Description,Amount\n${D},A,5.00\n${D},B,7.25`, 12.25, 2, "All of them"],
  "a card whose credits are marked": [
    `Date,Description,Amount\n${D},A,5.00\n${D},Bill,90.00 CR\n${D},B,7.25`,
    12.25,
    2,
  ],
  "a card with more credits than purchases": [
    `Date,Description,Amount\n${D},A,5.00\n${D},PAYMENT THANK YOU,-90.00\n${D},Shoes,-7.00`,
    5,
    1,
    "above zero",
  ],
  "a card with purchases below zero": [
    `Transaction Date,Post Date,Description,Category,Type,Amount,Memo
    ${D},${D},A,Food,Sale,-5.00,\n${D},${D},Payment Thank You,,Payment,90.00,`,
    5,
    1,
  ],
  "a card number beside debit and credit": [
    `Date,Card No.,Description,Debit,Credit
    ${D},4821,A,5.00,\n${D},4821,B,,9.00`,
    5,
    1,
  ],
  "one payee with two kinds of space": [`Date,Payee,Amount\n${D},A B,-5.00\n${D},A\u00a0B,-1.00`, 6, 1],
  "one of each sign": [`Date,Payee,Amount\n${D},A,-5.00\n${D},B,9.00`, 5, 1, "below zero"],
  "no debits this month": [
    `Date,Description,Paid out,Paid in,Balance\n${D},Boss,,900.00,950.00\n${D},B,,1.00,951.00`,
    0,
    0,
  ],
  "zeros for blanks": [
    `Date,Narration,Withdrawal Amt.,Deposit Amt.,Closing Balance
    ${D},A,5.00,0.00,95.00\n${D},B,0.00,9.00,104.00`,
    5,
    1,
  ],
  "a pending amount": [`Date,Payee,Amount\n${D},A,-5.00\n${D},B,pending\n${D},C,-1.25\n${D},D,-1.00`, 7.25, 3],
  "a declined payment": [
    `Type,Started Date,Description,Amount,Fee,Currency,State,Balance
    CARD,${D},A,-5.00,0.00,EUR,COMPLETED,95.00\nCARD,${D},B,-70.00,0.00,EUR,DECLINED,`,
    5,
    1,
  ],
  "two currencies": [`Date,Name,Currency,Amount\n${D},A,EUR,-5.00\n${D},B,JPY,-700.00\n${D},C,EUR,-1.00`, 6, 2, "EUR"],
  "a foreign amount": [`Date,Name,Local amount,Amount\n${D},A,-700.00,-5.00\n${D},B,-1.00,-1.00`, 6, 2],
  "gross and net": [`Date,Name,Gross,Fee,Net\n${D},A,-5.00,-1.00,-6.00\n${D},B,-2.00,0.00,-2.00`, 8, 2, "Net"],
  "an overdrawn opening balance": [
    `Date,Description,Amount
    ${D},Opening balance,-300.00\n${D},A,-5.00\n${D},B,-1.00\n${D},Closing balance,-306.00`,
    6,
    2,
  ],
  "a company called Total": [`Date,Payee,Amount\n${D},TOTAL,-50.00\n${D},A,-5.00\n${D},B,-1.00`, 56, 3, "A payment"],
  "subtotals": [
    `Date,Payee,Amount\n${D},A,-5.00\n${D},B,-1.00\n${D},Subtotal week,-6.00
    ${D},C,-2.00\n${D},D,-2.50\n${D},Subtotal week,-4.50\n${D},E,-0.25`,
    10.75,
    5,
    "A total",
  ],
  "a total in an unknown language": [
    `Date,Payee,Amount\n${D},A,-5.00\n${D},B,-1.00\n${D},Kokku kulud,-6.00`,
    6,
    2,
    "A total",
  ],
  "names in an unknown language": [
    `Päivä;Saaja;Viesti;Määrä\n15.04.2026;A;x;-5,00\n16.04.2026;B;x;-1,00`,
    6,
    2,
    "Määrä",
    "Saaja",
  ],
  "Italian": [`Data;Descrizione;Entrate;Uscite\n15/04/2026;A;;-5,00\n16/04/2026;B;9,00;`, 5, 1],
  "the payer before the payee": [
    `Buchungsdatum;Zahlungspflichtige*r;Zahlungsempfänger*in;Betrag (€)
    15.04.26;Ich;A;-5,00\n16.04.26;Ich;B;-1,00`,
    6,
    2,
  ],
  "an ambiguous amount": [`Date\tPayee\tAmount\n${D}\tA\t-1,234\n${D}\tB\t-2,000`, 3234, 2, "-1234"],
};

Deno.test("the bundled example is right, or asks, whatever the bank's layout", async () => {
  await using example = await openExample();
  const cases = [
    ...FILES.map(([name, ...rest]) => [name, Deno.readFileSync(here(`statements/${name}`)), ...rest]),
    ...Object.entries(LAYOUTS).map(([name, [text, ...rest]]) => [`${name}.csv`, text.replace(/\n +/g, "\n"), ...rest]),
  ];
  const found = {};
  for (const [name, content, , , ...replies] of cases) {
    const result = await example.run(name, content, { replies }).catch((error) => error);
    found[name] = result.message ?? [result.spent, result.payees];
  }
  assert.deepEqual(found, Object.fromEntries(cases.map(([name, , spent, payees]) => [name, [spent, payees]])));
});

Deno.test("its columns can be named, a wrong name is refused, and no report replaces another", async () => {
  await using example = await openExample();
  const text = `Booked,Valued,Payee,Group,Amount,Tip\n${D},${D},A,Food,-5.00,1.00\n${D},${D},B,Food,-2.00,0.50`;
  const first = await example.run("may.csv", text);
  assert.deepEqual(first.columns, { date: "Booked", payee: "Payee", amount: "Amount" });
  const second = await example.run("may.txt", text, { args: ["Valued", "Group", "Tip", "above zero"] });
  assert.deepEqual([second.spent, second.payees, second.columns.date], [1.5, 1, "Valued"]);
  assert.deepEqual([first.report, second.report], ["reports/may.xlsx", "reports/may (2).xlsx"]);
  assert.match((await example.run("may.csv", text, { args: ["Day"] })).message, /no column "Day". It has: Booked, /);
});
