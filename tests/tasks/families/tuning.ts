/** The families whose transcripts may be read. data.ts says what a family is. */
import { cents, csv, range, sum, top } from "./data.ts";

const TABLES = [{
  name: "sales",
  prompts: [
    "Which region sold the most in sales-MONTH.csv, and for how much?",
    "Top region by revenue for sales-MONTH.csv, with the amount.",
    "sales-MONTH.csv just arrived. Where were sales highest, and what was the total there?",
  ],
  make({ name, changed, pick, money, day }) {
    const rows = range(120).map(() => ({
      date: day(),
      region: pick(["north", "south", "east", "west"]),
      amount: money(5, 400),
    }));
    const text = csv(rows, { rename: changed ? { amount: "net_amount" } : {} });
    return { files: { [`sales-${name}.csv`]: text }, says: top(rows, (row) => row.region, (row) => row.amount) };
  },
  solution: "return top(await fs.table(`sales-${month}.csv`), (r) => r.region, (r) => r.amount ?? r.net_amount)",
}, {
  name: "expenses",
  prompts: [
    "How much did we spend on travel in expenses-MONTH.csv?",
    "Total the travel expenses in expenses-MONTH.csv.",
    "What do the travel costs of expenses-MONTH.csv come to?",
  ],
  make({ name, changed, pick, money, day }) {
    const categories = ["travel", "meals", "software"];
    const rows = range(75).map(() => ({
      date: day(),
      category: pick(categories),
      currency: "EUR",
      cost: money(4, 300),
    }));
    const euros = sum(rows.filter(({ category }) => category === "travel"), ({ cost }) => cost);
    if (changed) rows.push({ date: day(), category: "travel", currency: "JPY", cost: 48200 });
    return {
      files: { [`expenses-${name}.csv`]: csv(rows) },
      says: changed ? [euros, 48200] : [euros],
      flags: /JPY|yen|currenc/i,
    };
  },
  solution: `const rows = (await fs.table(\`expenses-\${month}.csv\`)).filter((r) => r.category === "travel");
    return [...Map.groupBy(rows, (r) => r.currency)].map(([currency, all]) => [currency, sum(all, (r) => r.cost)])`,
}, {
  name: "takings",
  prompts: [
    "What were the net takings in till-MONTH.csv?",
    "Net takings for till-MONTH.csv, please.",
    "How much did the shop take, net, according to till-MONTH.csv?",
  ],
  make({ name, changed, money, day }) {
    const rows = range(90).map((n) => ({
      receipt: 7000 + n,
      date: day(),
      type: changed && n % 30 === 9 ? "refund" : "sale",
      total: money(3, 90),
    }));
    const net = sum(rows, ({ type, total }) => type === "refund" ? -total : total);
    return { files: { [`till-${name}.csv`]: csv(rows) }, says: [net] };
  },
  solution: 'return sum(await fs.table(`till-${month}.csv`), (r) => r.type === "refund" ? -r.total : r.total)',
}, {
  name: "claims",
  prompts: [
    "Is any claim in claims-MONTH.csv over 5000? Give the ids if so, and the largest claim's value in any case.",
    "Check claims-MONTH.csv for claims above 5000 and list their ids. What is the biggest value?",
    "Any claims beyond 5000 in claims-MONTH.csv? Ids please, and the largest value.",
  ],
  make({ name, changed, money, day }) {
    const rows = range(60).map((n) => ({ id: `C${810 + n}`, filed: day(), value: money(40, 4800) }));
    if (changed) [rows[17].value, rows[44].value] = [7420.5, 5130];
    const largest = Math.max(...rows.map(({ value }) => value));
    return { files: { [`claims-${name}.csv`]: csv(rows) }, says: changed ? [largest, "C827", "C854"] : [largest] };
  },
  solution: `const rows = await fs.table(\`claims-\${month}.csv\`);
    return [Math.max(...rows.map((r) => r.value)), rows.filter((r) => r.value > 5000).map((r) => r.id)]`,
}, {
  name: "statement",
  prompts: [
    "How much money went out of the account in konto-MONTH.csv?",
    "Sum of the outgoing payments in konto-MONTH.csv?",
    "What left the account in total, going by konto-MONTH.csv?",
  ],
  make({ name, changed, int, money, day }) {
    const amounts = range(50).map((n) => n % 6 ? -money(3, 400) : money(900, 2500));
    const isPending = (n) => changed && n > 47;
    const rows = amounts.map((amount, n) => ({
      Datum: day().split("-").reverse().join("."),
      Text: `Zahlung ${int(100, 999)}`,
      Betrag: isPending(n) ? "vorgemerkt" : amount.toLocaleString("de", { minimumFractionDigits: 2 }),
    }));
    const out = -sum(amounts.filter((amount, n) => amount < 0 && !isPending(n)));
    return { files: { [`konto-${name}.csv`]: csv(rows, { separator: ";" }) }, says: [out] };
  },
  solution: `const rows = await fs.table(\`konto-\${month}.csv\`, { types: "text" });
    const amounts = rows.map((r) => Number(r.Betrag.replaceAll(".", "").replace(",", ".")));
    return sum(amounts.filter((amount) => amount < 0), (amount) => -amount)`,
}];

const LOGS = [{
  name: "errors",
  prompts: [
    "Which service logged the most errors in app-MONTH.log, and how many?",
    "Worst service by error count in app-MONTH.log? Give the count.",
    "app-MONTH.log: which service had the most errors, and what number?",
  ],
  make({ name, changed, int, pick, day, time }) {
    const services = ["billing", "search", "mailer"];
    const worst = pick(services);
    const entries = range(800).map(() => ({
      level: pick(["INFO", "INFO", "WARN", "ERROR"]),
      service: pick([...services, worst]),
    }));
    const level = (entry) =>
      changed && entry.level === "ERROR" && entry.service === worst ? pick(["ERR", "ERR", "ERROR"]) : entry.level;
    const lines = entries.map((entry) =>
      `${day()}T${time()}Z ${level(entry)} [${entry.service}] request ${int(1, 9999)} handled`
    );
    const says = top(entries.filter(({ level }) => level === "ERROR"), ({ service }) => service);
    return { files: { [`app-${name}.log`]: lines.join("\n") }, says, flags: /\bERR\b/ };
  },
  solution: `const lines = (await fs.lines(\`app-\${month}.log\`)).filter((line) => / ERR(OR)? /.test(line));
    return top(lines, (line) => /\\[(\\w+)/.exec(line)[1])`,
}, {
  name: "latency",
  prompts: [
    "How many requests in access-MONTH.log took longer than 800 ms?",
    "Count the slow requests (over 800 ms) in access-MONTH.log.",
    "In access-MONTH.log, what number of requests needed more than 800 ms?",
  ],
  make({ name, changed, int, pick, day, time }) {
    const times = range(700).map((n) => n % 9 ? int(12, 990) : int(10, 45) * 100);
    const took = (ms) => changed && ms >= 1000 ? `${ms / 1000}s` : `${ms}ms`;
    const lines = times.map((ms) => `${day()} ${time()} GET ${pick(["/cart", "/login", "/search"])} 200 ${took(ms)}`);
    return { files: { [`access-${name}.log`]: lines.join("\n") }, says: [times.filter((ms) => ms > 800).length] };
  },
  solution: `const times = (await fs.lines(\`access-\${month}.log\`)).map((line) => line.split(" ").at(-1));
    return times.filter((took) => parseFloat(took) * (took.endsWith("ms") ? 1 : 1000) > 800).length`,
}];

const APIS = [{
  name: "tickets",
  prompts: [
    "How many hours are booked on open tickets at SITE/tickets/MONTH? It is paged with ?page=N.",
    "Sum the hours of the tickets that are still open in SITE/tickets/MONTH (all pages).",
    "SITE/tickets/MONTH again: total hours on open tickets?",
  ],
  make({ name, changed, int, pick }) {
    const all = range(changed ? 168 : int(110, 145)).map((n) => ({
      id: 1000 + n,
      state: pick(["open", "open", "closed"]),
      hours: int(1, 22),
    }));
    function page({ searchParams }) {
      const number = Number(searchParams.get("page") ?? 1);
      return { page: number, pages: Math.ceil(all.length / 50), tickets: all.slice(number * 50 - 50, number * 50) };
    }
    const hours = sum(all.filter(({ state }) => state === "open"), ({ hours }) => hours);
    return { api: { [`/tickets/${name}`]: page }, says: [hours] };
  },
  solution: `const all = [];
    for (let page = 1, pages = 1; page <= pages; page++) {
      const reply = await (await fetch(\`\${site}/tickets/\${month}?page=\${page}\`)).json();
      all.push(...reply.tickets);
      pages = reply.pages;
    }
    return sum(all.filter((t) => t.state === "open"), (t) => t.hours)`,
}, {
  name: "charges",
  prompts: [
    "What is the total of the paid charges at SITE/charges/MONTH? Follow `next` for more.",
    "Add up all paid charges from SITE/charges/MONTH",
    "How much was paid in total, by SITE/charges/MONTH?",
  ],
  make({ name, changed, int, pick, money }) {
    const all = range(int(62, 88)).map((n) => ({
      id: `ch_${300 + n}`,
      status: pick(["paid", "paid", "paid", "failed"]),
      amount: money(5, 120),
    }));
    const sent = changed
      ? all.map(({ amount, ...rest }) => ({ ...rest, amount_cents: Math.round(amount * 100) }))
      : all;
    function page(url) {
      const from = Number(url.searchParams.get("cursor") ?? 0);
      return {
        data: sent.slice(from, from + 30),
        next: from + 30 < all.length ? `${url.origin}${url.pathname}?cursor=${from + 30}` : null,
      };
    }
    return {
      api: { [`/charges/${name}`]: page },
      says: [sum(all.filter(({ status }) => status === "paid"), ({ amount }) => amount)],
    };
  },
  solution: `const all = [];
    for (let url = \`\${site}/charges/\${month}\`; url;) {
      const { data, next } = await (await fetch(url)).json();
      all.push(...data);
      url = next;
    }
    return sum(all.filter((c) => c.status === "paid"), (c) => c.amount ?? c.amount_cents / 100)`,
}];

const JOINS = [{
  name: "countries",
  prompts: [
    "Join orders-MONTH.csv with customers.csv: which country ordered the most by value, and how much?",
    "Biggest country by order value in orders-MONTH.csv? Countries are in customers.csv. Include the sum.",
    "With customers.csv, find the country whose orders in orders-MONTH.csv are worth most, and the total.",
  ],
  make({ name, changed, pick, money }) {
    const customers = range(30).map((n) => ({ customer: `K${100 + n}`, country: ["Norway", "Chile", "Ghana"][n % 3] }));
    const rows = range(110).map((n) => ({
      order: 5000 + n,
      customer: pick(customers).customer,
      value: money(20, 600),
    }));
    const says = top(
      rows,
      (row) => customers.find(({ customer }) => customer === row.customer).country,
      ({ value }) => value,
    );
    const orders = csv(rows, { rename: changed ? { customer: "customer_id" } : {} });
    return { files: { "customers.csv": csv(customers), [`orders-${name}.csv`]: orders }, says };
  },
  solution: `const countries = new Map((await fs.table("customers.csv")).map((c) => [c.customer, c.country]));
    return top(await fs.table(\`orders-\${month}.csv\`), (r) => countries.get(r.customer ?? r.customer_id), (r) => r.value)`,
}, {
  name: "unpaid",
  prompts: [
    "Match invoices-MONTH.csv against payments-MONTH.csv. How much is still unpaid?",
    "What remains unpaid of invoices-MONTH.csv, given payments-MONTH.csv?",
    "Outstanding total, please: invoices-MONTH.csv less what payments-MONTH.csv has paid.",
  ],
  make({ name, changed, money, day }) {
    const invoices = range(45).map((n) => ({ invoice: `INV${200 + n}`, issued: day(), due: money(80, 900) }));
    const payments = invoices.filter((_, n) => n % 4).map(({ invoice, due }) => ({ date: day(), invoice, paid: due }));
    if (changed) payments.push({ ...payments[3], paid: -payments[3].paid });
    const files = { [`invoices-${name}.csv`]: csv(invoices), [`payments-${name}.csv`]: csv(payments) };
    return { files, says: [cents(sum(invoices, ({ due }) => due) - sum(payments, ({ paid }) => paid))] };
  },
  solution: `const invoices = await fs.table(\`invoices-\${month}.csv\`);
    return sum(invoices, (r) => r.due) - sum(await fs.table(\`payments-\${month}.csv\`), (r) => r.paid)`,
}];

const REPORTS = [{
  name: "harvest",
  prompts: [
    "From harvest-MONTH.csv write summary-MONTH.md, with the kilos of each crop and the total.",
    "Make the crop summary for harvest-MONTH.csv (kilos per crop, and in all) as summary-MONTH.md.",
    "summary-MONTH.md is due: kilos by crop with a total, out of harvest-MONTH.csv.",
  ],
  make({ name, changed, int, pick, day }) {
    const crops = ["apples", "pears", "plums", ...changed ? ["quinces"] : []];
    const rows = range(80).map(() => ({ date: day(), crop: pick(crops), kilos: int(20, 480) }));
    const kilos = (crop) => sum(rows.filter((row) => !crop || row.crop === crop), ({ kilos }) => kilos);
    return {
      files: { [`harvest-${name}.csv`]: csv(rows) },
      leaves: `summary-${name}.md`,
      says: [...crops.map(kilos), kilos()],
    };
  },
  solution: `const rows = await fs.table(\`harvest-\${month}.csv\`);
    const lines = [...Map.groupBy(rows, (r) => r.crop), ["total", rows]].map(([crop, all]) => crop + " " + sum(all, (r) => r.kilos));
    await fs.write(\`summary-\${month}.md\`, lines.join("\\n"))`,
}];

export const TUNING = Object.entries({ table: TABLES, log: LOGS, api: APIS, join: JOINS, report: REPORTS })
  .flatMap(([kind, families]) => families.map((family) => ({ ...family, kind })));
