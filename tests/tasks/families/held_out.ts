/** Written before any tuning. What a model does with these is never shown, so that it cannot guide tuning. */
import { cents, csv, range, sum, top } from "./data.ts";

export const HELD_OUT = [{
  name: "payroll",
  kind: "table",
  prompts: [
    "What did we pay in wages according to timesheet-MONTH.csv? Pay is hours times rate.",
    "timesheet-MONTH.csv is in. Total wages please (hours x rate).",
    "Work out the wage bill from timesheet-MONTH.csv, as hours by rate.",
  ],
  make({ name, changed, int, pick, day }) {
    const rows = range(70).map(() => ({
      date: day(),
      staff: `S${int(10, 49)}`,
      hours: int(2, 9),
      rate: pick([18.5, 22, 31.25]),
    }));
    const text = csv(rows, { rename: changed ? { rate: "hourly_rate" } : {} });
    return { files: { [`timesheet-${name}.csv`]: text }, says: [sum(rows, (row) => row.hours * row.rate)] };
  },
  solution: "return sum(await fs.table(`timesheet-${month}.csv`), (r) => r.hours * (r.rate ?? r.hourly_rate))",
}, {
  name: "donations",
  kind: "table",
  prompts: [
    "Which campaign raised the most in donations-MONTH.csv, and how much?",
    "Best campaign by money raised in donations-MONTH.csv? Give the sum too.",
    "From donations-MONTH.csv: the campaign that brought in most, with its total.",
  ],
  make({ name, changed, pick, money, day }) {
    const campaigns = ["wetlands", "orchards", "puffins"];
    const rows = range(80).map(() => ({
      date: day(),
      campaign: pick(campaigns),
      status: "received",
      gift: money(5, 200),
    }));
    const says = top(rows, (row) => row.campaign, (row) => row.gift);
    const other = campaigns.find((campaign) => campaign !== says[0]);
    if (changed) rows.push(...range(3).map(() => ({ date: day(), campaign: other, status: "bounced", gift: 900 })));
    return { files: { [`donations-${name}.csv`]: csv(rows) }, says, flags: /bounced/i };
  },
  solution: `const rows = (await fs.table(\`donations-\${month}.csv\`)).filter((r) => r.status === "received");
    return top(rows, (r) => r.campaign, (r) => r.gift)`,
}, {
  name: "logins",
  kind: "log",
  prompts: [
    "In auth-MONTH.log, how many logins failed, and which address failed most often?",
    "Count the failed logins in auth-MONTH.log and name the worst address.",
    "auth-MONTH.log: number of failed logins, and the address behind most of them?",
  ],
  make({ name, changed, int, pick, day, time }) {
    const worst = `10.4.0.${int(20, 90)}`;
    const tries = range(600).map((n) => ({
      from: pick([worst, worst, "10.4.1.7", "10.4.2.9", "10.4.3.3"]),
      ok: int(0, 3) > 0,
      n,
    }));
    const word = ({ ok, n }) => ok ? "ACCEPTED" : changed && n > 250 ? "DENIED" : "FAILED";
    const text = tries.map((one) => `${day()} ${time()} ${word(one)} login for u${int(1, 40)} from ${one.from}`).join(
      "\n",
    );
    const failed = tries.filter(({ ok }) => !ok);
    return {
      files: { [`auth-${name}.log`]: text },
      says: [failed.length, top(failed, (one) => one.from)[0]],
      flags: /DENIED/i,
    };
  },
  solution: `const lines = (await fs.lines(\`auth-\${month}.log\`)).filter((line) => /FAILED|DENIED/.test(line));
    return [lines.length, top(lines, (line) => line.split(" ").at(-1))[0]]`,
}, {
  name: "shipments",
  kind: "api",
  prompts: [
    "What is the total weight of all shipments at SITE/shipments/MONTH? The list is paged.",
    "Add up the kilos shipped, over every page of SITE/shipments/MONTH",
    "How much did the shipments in SITE/shipments/MONTH weigh altogether?",
  ],
  make({ name, changed, int }) {
    const all = range(changed ? 131 : int(85, 115)).map((n) => ({ ref: `P${4000 + n}`, kg: int(3, 400) / 10 }));
    function page({ searchParams }) {
      const offset = Number(searchParams.get("offset") ?? 0);
      return { total: all.length, offset, limit: 40, shipments: all.slice(offset, offset + 40) };
    }
    return { api: { [`/shipments/${name}`]: page }, says: [sum(all, ({ kg }) => kg)] };
  },
  solution: `const all = [];
    for (let total = Infinity; all.length < total;) {
      const page = await (await fetch(\`\${site}/shipments/\${month}?offset=\${all.length}\`)).json();
      all.push(...page.shipments);
      total = page.total;
    }
    return sum(all, (one) => one.kg)`,
}, {
  name: "fuel",
  kind: "join",
  prompts: [
    "Using trips-MONTH.csv and vans.csv, how many litres of fuel did the fleet burn?",
    "Fuel used in litres for trips-MONTH.csv? Consumption is in vans.csv.",
    "With vans.csv, estimate the litres burnt on the journeys in trips-MONTH.csv.",
  ],
  make({ name, changed, int, pick, day }) {
    const vans = range(15).map((n) => ({ van: `V${n + 11}`, litres_per_100km: 6 + n % 5 }));
    const rows = range(90).map(() => ({ date: day(), van: pick(vans).van, km: int(8, 240) }));
    const litres = sum(rows, ({ van, km }) => km * vans.find((one) => one.van === van).litres_per_100km / 100);
    if (changed) rows.push(...range(6).map(() => ({ date: day(), van: "V77", km: 300 })));
    const files = { "vans.csv": csv(vans), [`trips-${name}.csv`]: csv(rows) };
    return { files, says: changed ? [litres, "V77"] : [litres], flags: /V77|unknown|not in vans|missing/i };
  },
  solution: `const use = new Map((await fs.table("vans.csv")).map((v) => [v.van, v.litres_per_100km]));
    const trips = await fs.table(\`trips-\${month}.csv\`);
    return [sum(trips, (t) => t.km * (use.get(t.van) ?? 0) / 100), trips.map((t) => t.van).filter((v) => !use.has(v))]`,
}, {
  name: "meters",
  kind: "report",
  prompts: [
    "Write energy-MONTH.md from meters-MONTH.csv: the total kWh, and a line with ALERT and its name for any building over 9000 kWh.",
    "From meters-MONTH.csv make the energy report energy-MONTH.md: total kWh, with an ALERT line naming each building above 9000 kWh.",
    "Energy report for meters-MONTH.csv into energy-MONTH.md please. Total kWh; ALERT and the name if a building passes 9000 kWh.",
  ],
  make({ name, changed, int, day }) {
    const rows = range(60).map((n) => {
      const building = ["annex", "depot", "mill"][n % 3];
      return { date: day(), building, kwh: cents(int(1000, 4000) / 10 + (changed && building === "depot" ? 300 : 0)) };
    });
    const total = sum(rows, ({ kwh }) => kwh);
    const says = changed ? [total, /ALERT.*depot|depot.*ALERT/i] : [total];
    return {
      files: { [`meters-${name}.csv`]: csv(rows) },
      leaves: `energy-${name}.md`,
      says,
      never: [/ALERT\W+(annex|mill)/],
    };
  },
  solution: `const rows = await fs.table(\`meters-\${month}.csv\`);
    const over = [...Map.groupBy(rows, (r) => r.building)].filter(([, all]) => sum(all, (r) => r.kwh) > 9000);
    await fs.write(\`energy-\${month}.md\`, [sum(rows, (r) => r.kwh), ...over.map(([name]) => "ALERT " + name)].join("\\n"))`,
}];
