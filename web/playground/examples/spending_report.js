const { ask, fs, show } = host;

/**
 * Sums a bank statement's spending by payee, as a chart, a table and an .xlsx. A bundled example.
 * @param path the statement, as CSV or Excel
 * @param {string} [dateColumn]
 * @param {string} [payeeColumn]
 * @param {string} [amountColumn]
 * @param {"below zero" | "above zero"} [paymentsAre]
 */
export default async function spendingReport(path, dateColumn, payeeColumn, amountColumn, paymentsAre) {
  const { rows, options } = await readStatement(path);
  const columns = describeColumns(rows);
  const unknown = [dateColumn, payeeColumn, amountColumn].find((name) => name && !(name in (rows[0] ?? {})));
  if (!rows.length) throw new Error(`${path} has no rows.`);
  if (unknown) throw new Error(`${path} has no column "${unknown}". It has: ${Object.keys(rows[0]).join(", ")}.`);

  const date = dateColumn || columns.find(({ kind }) => kind === "date")?.name;
  const amount = amountColumn || await findAmount(columns, path);
  const payee = payeeColumn || await findPayee(columns, path);
  const remarks = [];
  let entries = await readEntries(path, options, rows, { amount, payee }, remarks);
  entries = await inOneCurrency(withoutFailed(entries, columns, remarks), columns, remarks);
  entries = leaveOut(entries, ({ payee }) => BALANCE_ROW.test(plain(payee)), "a balance", remarks);
  const { isPayment, rule } = await findPayments(entries, columns, amount, paymentsAre);
  const payments = await withoutTotals(entries, isPayment, remarks);
  for (
    const { name } of columns.filter(({ key, name, kind }) => kind === "number" && FEE.test(key) && name !== amount)
  ) {
    const fees = Math.abs(sum(entries.map(({ row }) => row[name] ?? 0)));
    if (fees) remarks.push(`The ${money(fees)} in ${code(name)} is not counted.`);
  }

  const spent = totalSpent(payments);
  const byPayee = [...Map.groupBy(payments, ({ payee }) => payee)]
    .map(([Payee, entries]) => ({ Payee, Payments: entries.length, Spent: totalSpent(entries) }))
    .sort((a, b) => b.Spent - a.Spent);
  const days = payments.map(({ row }) => String(row[date]).slice(0, 10)).filter(isDate).sort();
  const period = days.length ? `, from ${days[0]} to ${days.at(-1)}` : "";
  const name = path.split("/").pop().replace(/\.\w+$/, "");
  await show([
    `**${money(spent)}** went out in ${payments.length} payment${payments.length === 1 ? "" : "s"}${period}.`,
    `Date: ${date ? code(date) : "none"} · Payee: ${code(payee)} · Amount: ${code(amount)}, ${rule}.`,
    ...remarks,
  ].join("\n"));
  const result = { spent, payments: payments.length, payees: byPayee.length, columns: { date, payee, amount } };
  if (!payments.length) return result;

  const title = `Largest payees in ${name}`;
  await show.chart({ type: "bar", data: byPayee.slice(0, 7), x: "Payee", y: "Spent", title });
  await show(byPayee);
  const report = await unusedReportPath(name);
  await fs.write(report, { "By payee": byPayee, Statement: rows });
  return { ...result, report };
}

// These are matched against text in lower case, without accents.
const words = (list) => new RegExp(`\\b(?:${list.replaceAll(" ", "|").replaceAll("_", " ")})\\b`);
const DEBIT = words(
  "debits? debito debet paid_out money_out outflow out withdrawals? spent charges? soll belastung ausgang ausgaben? " +
    "lastschrift cargos? debe uscite addebiti af uttag",
);
const CREDIT = words(
  "credits? credito paid_in money_in inflow deposits? received haben gutschrift eingang einnahmen? abonos? haber " +
    "entrate accrediti bij",
);
const AMOUNT =
  /amount|betrag|umsatz|montant|import[eo]|monto|bedrag|belopp|bel[oø]b|bel[oø]p|kwota|valor|^(net|gross|value)$/;
const BALANCE = /balance|\bbal\b|saldo|solde|kontostand/;
const NOT_MONEY = words(
  "card cards no nr number num id ref reference code check cheque slip rate account konto date mcc",
);
const FOREIGN = /foreign|original|local|ursprung|fremd|devise/;
const FEE = /^(fees?|gebuhr(en)?|frais|comision)$/;
const PAYEE_NAMES = [
  /payee|merchant|counter ?party|beneficia|recipient|empfanger|begunstig|tegenpartij|^(partner )?(name|naam)\b/,
  /descri|beschreibung|libelle|concepto|omschrijving|narrati|particulars|causale/,
  /verwendungszweck|details|memo|buchungstext|^te(x|ks)t$/,
];
const GOES_OUT = /^(d|dr|db|dbit|debit|debet|debito|s|soll|af|out|expense|withdrawal|cargo|-)$/;
const COMES_IN = /^(c|cr|crdt|credit|credito|h|haben|bij|in|income|deposit|abono|\+)$/;
const INCOME = words(
  "salary payroll wages? lohn gehalt salaire nomina stipendio salaris refund cashback thank_you autopay " +
    "payment_received",
);
const FAILED = /^(declined|denied|reverted|reversed|failed|cancell?ed|rejected|storniert|abgelehnt)$/;
const BALANCE_ROW =
  /^((opening|closing|beginning|ending|starting|previous|new) balance|(balance )?(brought|carried) forward|balance( forward| [bc] f| as of.*)?$|(anfangs|end|schluss)saldo|(alter |neuer )?kontostand|(ancien |nouveau )solde|saldo( anterior| ini| final|$))/;
const TOTAL_ROW = words("(sub)?totals? totale totaal totaux (gesamt|zwischen)?summe gesamt sum");

/** Reads the file, and asks where its dates or numbers can be read in two ways. */
async function readStatement(path) {
  const read = (options) =>
    fs.table(path, options).catch((error) => {
      if (error.code !== "ambiguous_table") throw error;
    });
  const rows = await read({});
  if (rows) return { rows, options: {} };
  const options = { dates: "dmy", decimal: "." };
  for (const [key, other] of [["dates", "mdy"], ["decimal", ","]]) {
    const asItComes = { ...options, [key]: undefined };
    if (await read(asItComes)) {
      delete options[key];
      continue;
    }
    const readings = [await fs.table(path, options), await fs.table(path, { ...options, [key]: other })];
    const [first, second] = readings.map((rows) => rows.flatMap(Object.values));
    const at = first.findIndex((cell, i) => cell !== second[i]);
    const question = key === "dates" ? "Which date is right?" : "Which amount is right?";
    const spell = key === "dates" ? longDate : String;
    const answer = await choose(`${path} can be read in two ways. ${question}`, [spell(first[at]), spell(second[at])]);
    if (answer === spell(second[at])) options[key] = other;
  }
  return { rows: await fs.table(path, options), options };
}

function describeColumns(rows) {
  return Object.keys(rows[0] ?? {}).map((name) => {
    const cells = rows.map((row) => row[name]).filter((cell) => cell !== null);
    const share = (test) => cells.filter(test).length / cells.length;
    const kind = !cells.length ? "empty" : share(isDate) === 1 ? "date" : share(isAmount) >= 0.5 ? "number" : "text";
    const values = [...new Set(cells.map(plain))];
    const isDirection = kind === "text" && !/card/i.test(name) && values.some((value) => GOES_OUT.test(value)) &&
      values.includes("-") === values.includes("+") &&
      values.every((value) => GOES_OUT.test(value) || COMES_IN.test(value));
    return { name, key: plain(name), kind, cells, values, isDirection };
  });
}

async function findAmount(columns, path) {
  const isMoney = ({ key }) => !BALANCE.test(key) && (AMOUNT.test(key) || !NOT_MONEY.test(key));
  const numeric = columns.filter(({ kind }) => kind === "number");
  if (!numeric.length) throw new Error(`${path} has no column of amounts. It has: ${names(columns).join(", ")}.`);
  const debits = columns.filter((column) => /number|empty/.test(column.kind) && isMoney(column) && isDebit(column.key));
  const amounts = numeric.filter(isMoney).filter(({ key }) =>
    !FOREIGN.test(key) && (DEBIT.test(key) === CREDIT.test(key)) && (AMOUNT.test(key) || DEBIT.test(key))
  );
  const hasCredits = columns.some(({ key }) => CREDIT.test(key) && !DEBIT.test(key));
  const likely = debits.length && hasCredits ? debits : [...amounts, ...debits.filter(({ cells }) => cells.length)];
  if (likely.length && likely.every(({ cells }) => String(cells) === String(likely[0].cells))) return likely[0].name;
  return await choose("Which column holds the amounts that were paid?", names([...new Set([...likely, ...numeric])]));
}

async function findPayee(columns, path) {
  const texts = columns.filter(({ kind, isDirection }) => kind === "text" && !isDirection);
  if (!texts.length) throw new Error(`${path} has no column of payees. It has: ${names(columns).join(", ")}.`);
  const most = Math.max(...texts.map(({ cells }) => cells.length));
  const usable = texts.filter(({ key, cells }) =>
    cells.length >= most / 2 && !/iban|bic|account|konto|\bid\b|categor|city|country|address/.test(key)
  );
  const named = PAYEE_NAMES.map((pattern) => usable.find(({ key }) => pattern.test(key))).find(Boolean);
  return named?.name ??
    (texts.length > 1 ? await choose("Which column says who was paid?", names(texts)) : texts[0].name);
}

/** A column stays text when a cell says "pending", or when only its credits are marked. Its numbers are asked for. */
async function readEntries(path, options, rows, { amount, payee }, remarks) {
  const texts = rows.map((row) => row[amount]).filter((cell) => typeof cell === "string");
  const currencies = new Set(texts.filter(isAmount).flatMap((text) => text.match(/\p{Sc}|[A-Z]{3}/u) ?? []));
  if (currencies.size > 1) {
    throw new Error(`"${amount}" mixes ${[...currencies].join(" and ")}, which cannot be added up.`);
  }
  const numbers = texts.length ? await fs.table(path, { ...options, types: { [amount]: "number" } }) : rows;
  const entries = rows.map((row, i) => ({
    row,
    payee: String(row[payee] ?? "(no name)").replace(/\s+/g, " "),
    amount: numbers[i][amount],
  }));
  const filled = entries.filter(({ row }) => row[amount] !== null);
  return leaveOut(filled, (entry) => !Number.isFinite(entry.amount), "having no amount", remarks);
}

function withoutFailed(entries, columns, remarks) {
  const status = columns.find(({ key }) => /^(state|status|statut|estado)$/.test(key));
  return status ? leaveOut(entries, ({ row }) => FAILED.test(plain(row[status.name])), "not paid", remarks) : entries;
}

async function inOneCurrency(entries, columns, remarks) {
  const column = columns.find(({ key }) =>
    /^(currency|ccy|wahrung|waehrung|devise|moneda|divisa|munt|valuta)$/.test(key)
  );
  if (column?.kind !== "text" || column.values.length < 2) return entries;
  const all = "They are all in one currency";
  const currency = await choose("There are several currencies. Which one shall be added up?", [
    ...new Set(column.cells),
    all,
  ]);
  if (currency === all) return entries;
  remarks.push(`Only the amounts in ${code(currency)} are counted.`);
  return entries.filter(({ row }) => row[column.name] === currency);
}

/** Banks write payments below zero, card issuers above it, and some mark them in another column. */
async function findPayments(entries, columns, amount, paymentsAre) {
  const below = entries.filter((entry) => entry.amount < 0);
  const above = entries.filter((entry) => entry.amount > 0);
  const bySign = (side) => ({
    isPayment: (entry) => side === "below zero" ? entry.amount < 0 : entry.amount > 0,
    rule: `where payments are ${side}`,
  });
  const byMark = (name, test, mark) => ({
    isPayment: (entry) => entry.amount !== 0 && test(entry.row[name]),
    rule: `where ${code(name)} ${mark}`,
  });
  if (paymentsAre) {
    if (/^(below|above) zero$/.test(paymentsAre)) return bySign(paymentsAre);
    throw new Error(`Payments are "below zero" or "above zero", not "${paymentsAre}".`);
  }
  const direction = columns.find(({ isDirection, cells }) => isDirection && cells.length >= entries.length);
  const goesOut = (cell) => GOES_OUT.test(plain(cell));
  const isMarkedOut = ({ row }) => goesOut(row[direction.name]);
  if (direction && !(below.some(isMarkedOut) && above.some(isMarkedOut))) {
    return byMark(direction.name, goesOut, "marks a payment");
  }
  const isCredit = (cell) => /\d\s*CR$/i.test(cell);
  if (!below.length && above.some(({ row }) => isCredit(row[amount]))) {
    return byMark(amount, (cell) => !isCredit(cell), "is not marked CR");
  }
  if (!above.length) return bySign("below zero");
  if (!below.length && isDebit(plain(amount))) return bySign("above zero");
  const hasIncome = (side) => side.some(({ payee }) => INCOME.test(plain(payee)));
  if (below.length && !hasIncome(below) && (hasIncome(above) || below.length >= 2 * above.length)) {
    return bySign("below zero");
  }

  const example = ([{ payee, amount }]) => `such as ${payee}, ${money(amount)}`;
  const ways = new Map();
  if (below.length) ways.set(`Those below zero, ${example(below)}`, bySign("below zero"));
  ways.set(below.length ? `Those above zero, ${example(above)}` : "All of them", bySign("above zero"));
  for (const { name, kind, values, cells } of below.length ? [] : columns) {
    if (kind !== "text" || values.length > 3 || values.length < 2 && cells.length >= entries.length) continue;
    for (const value of new Set(cells)) {
      ways.set(`Where ${name} is ${value}`, byMark(name, (cell) => cell === value, `is ${code(value)}`));
      if (values.length === 2) continue;
      ways.set(`Where ${name} is not ${value}`, byMark(name, (cell) => cell !== value, `is not ${code(value)}`));
    }
  }
  if (!below.length) ways.set("None of them", bySign("below zero"));
  return ways.get(await choose(`Which amounts in "${amount}" are money that you spent?`, [...ways.keys()]));
}

/** "Total" is also a company, so a row is dropped unasked only if it is named as a total and adds up. */
async function withoutTotals(entries, isPayment, remarks) {
  const payments = entries.filter(isPayment);
  const isNamedTotal = ({ payee }) => TOTAL_ROW.test(plain(payee));
  const others = (entry, among) => among.filter((other) => other !== entry && !isNamedTotal(other));
  const addsUp = (entry) =>
    [payments, entries].map((among) => others(entry, among))
      .some((rest) => rest.length > 1 && Math.abs(sum(rest.map(({ amount }) => amount))) === Math.abs(entry.amount));
  const verdicts = new Map();
  for (const entry of payments) {
    const isNamed = isNamedTotal(entry);
    if (verdicts.has(entry.payee) || !isNamed && !(entry === payments.at(-1) && addsUp(entry))) continue;
    const question = `Is "${entry.payee}", ${money(Math.abs(entry.amount))}, a payment or a total of other rows?`;
    const isTotal = isNamed && addsUp(entry) || await choose(question, ["A payment", "A total"]) === "A total";
    verdicts.set(isNamed ? entry.payee : entry, isTotal);
  }
  return leaveOut(payments, (entry) => verdicts.get(entry) ?? verdicts.get(entry.payee), "a total", remarks);
}

function leaveOut(entries, test, why, remarks) {
  const dropped = entries.filter(test).map(({ payee }) => code(payee));
  const more = dropped.length > 3 ? ` and ${dropped.length - 3} more` : "";
  if (dropped.length) remarks.push(`Left out as ${why}: ${dropped.slice(0, 3).join(", ")}${more}.`);
  return entries.filter((entry) => !test(entry));
}

/** An earlier report is never replaced, since its result still offers it for download. */
async function unusedReportPath(name) {
  const taken = new Set(await fs.list("reports/*"));
  for (let copy = 1;; copy++) {
    const path = `reports/${name}${copy > 1 ? ` (${copy})` : ""}.xlsx`;
    if (!taken.has(path)) return path;
  }
}

async function choose(question, choices) {
  const answer = plain(await ask(question, choices));
  const choice = choices.find((choice) => plain(choice) === answer);
  if (choice === undefined) throw new Error(`The answer must be one of: ${choices.join("; ")}. Run it again.`);
  return choice;
}

const plain = (text) =>
  String(text).normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replace(/(?<=.)[_/()*:-]+|[()]/g, " ").trim();
const names = (columns) => columns.map(({ name }) => name);
const isDebit = (key) => DEBIT.test(key) && !CREDIT.test(key);
const isDate = (cell) => /^\d{4}-\d\d-\d\d/.test(cell);
const isAmount = (cell) =>
  typeof cell === "number" ||
  /^[-+(]?\s*(\p{Sc}|[A-Z]{3})?\s*-?[\d.,' ]*\d[.,]\d\d\s*(\p{Sc}|[A-Za-z]{2,3})?[-)]?$/u.test(cell);
const sum = (amounts) => Math.round(amounts.reduce((total, amount) => total + amount, 0) * 100) / 100;
const totalSpent = (entries) => sum(entries.map(({ amount }) => Math.abs(amount)));
const money = (amount) => amount.toLocaleString(undefined, { minimumFractionDigits: 2 });
const longDate = (day) =>
  new Date(day.slice(0, 10)).toLocaleDateString(undefined, { dateStyle: "long", timeZone: "UTC" });
/** Text from the file is quoted as code, so that Markdown leaves it as it is. */
const code = (text) => `\`${String(text).replace(/[`\s]+/g, " ")}\``;
