const { fs, show } = host;

/**
 * Sums a bank statement's spending by payee, as a chart, a table and an .xlsx. A bundled example.
 * @param path the statement, as CSV or .xlsx
 */
export default async function spendingReport(path) {
  const rows = await fs.table(path);
  const payee = column(rows, isText, [/payee|merchant|counterparty|empf.nger/i, /description|details|text|name/i]);
  const debit = column(rows, Number.isFinite, [/debit|paid out|money out|withdrawal|soll/i]);
  const amount = debit ?? column(rows, Number.isFinite, [/amount|betrag|umsatz|montant|importe|bedrag/i]);
  if (!payee || !amount) {
    throw new Error(`${path} needs a payee and an amount, but has: ${Object.keys(rows[0] ?? {}).join(", ")}.`);
  }
  const payments = rows.filter((row) => debit ? row[amount] : row[amount] < 0);
  if (!payments.length) throw new Error(`Nothing in "${amount}" is below zero, so ${path} shows no spending.`);

  const spent = (rows) => Math.abs(sum(rows.map((row) => row[amount])));
  const byPayee = [...Map.groupBy(payments, (row) => row[payee] ?? "(no name)")]
    .map(([Payee, rows]) => ({ Payee, Payments: rows.length, Spent: spent(rows) }))
    .sort((a, b) => b.Spent - a.Spent);
  const name = path.split("/").pop().replace(/\.\w+$/, "");
  const report = `reports/${name}.xlsx`;

  await show(
    `**${
      money(spent(payments))
    }** went out in ${payments.length} payments, going by the columns *${payee}* and *${amount}*.`,
  );
  await show.chart({
    type: "bar",
    data: byPayee.slice(0, 7),
    x: "Payee",
    y: "Spent",
    title: `Largest payees in ${name}`,
  });
  await show(byPayee);
  await fs.write(report, { "By payee": byPayee, Statement: rows });
  return { spent: spent(payments), payments: payments.length, report };
}

/** The first column that holds such cells and whose name fits, trying the patterns in order. */
function column(rows, holds, patterns) {
  const names = Object.keys(rows[0] ?? {}).filter((name) => rows.some((row) => holds(row[name])));
  return patterns.map((pattern) => names.find((name) => pattern.test(name))).find(Boolean);
}

const isText = (cell) => typeof cell === "string";
const cents = (amount) => Math.round(amount * 100) / 100;
const money = (amount) => amount.toLocaleString(undefined, { minimumFractionDigits: 2 });
const sum = (amounts) => cents(amounts.reduce((total, amount) => total + amount, 0));
