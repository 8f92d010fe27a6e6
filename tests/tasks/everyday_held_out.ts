/** Messy files, and prompts as people type them. These are held out, and were written before those for tuning. */
import { ask, askInVain, csv, latin1, range, sum } from "./parts.ts";
import { INVOICES } from "./world.ts";

const claims = range(84).map((
  n,
) => [`C-${300 + n}`, ["APPROVED", "Rejected", "In review"][n * n % 5 % 3], n * 53 % 470 + 18.5]);
const rides = range(120).map((n) => [`2026-0${4 + n % 3}-${10 + n % 17}`, ["bike", "bus"][n % 2], n * 29 % 41 + 2]);
const levels = range(700).map((n) => ["info", "info", "warn", "info", "error"][n * n % 13 % 5]);
const suppliers = [["S1", "Nordwind", "DE"], ["S2", "Alba", "IT"], ["S3", "Kestrel", "DE"], ["S4", "Lumen", "FR"]];
const purchases = range(66).map((n) => [n + 1, suppliers[n * 3 % 7 % 4][0], n * 71 % 390 + 10]);
const shifts = range(45).map((n) => [["Packing", "Dispatch", "Returns"][n % 3], n % 8 ? n * 5 % 9 + 1 : "n/a"]);

const loans = range(70).map((
  n,
) => [`B${n * 3}`, ["Fiction", "History", "Travel", "Poetry"][n * n % 11 % 4], n * 19 % 37]);
const jobs = range(240).map((n) => [["backup", "resize", "mail"][n % 3], n * 53 % 97 + 3]);
const stock = range(35).map((n) => [`P-${n}`, n * 11 % 30, n * 7 % 12 + 1.5]);

export const HELD_OUT = [
  ask(
    "how much did we approve in total? claims.csv",
    sum(claims.map(([, state, amount]) => state === "APPROVED" ? amount : 0)),
    '(await fs.table("claims.csv")).reduce((s, r) => s + (r.Decision === "APPROVED" ? r["Claimed (GBP)"] : 0), 0)',
    { files: { "claims.csv": "\uFEFF" + csv("Claim No,Decision,Claimed (GBP)", claims) } },
  ),
  ask(
    "km by bike in may, from rides.csv pls",
    sum(rides.map(([day, mode, km]) => day.startsWith("2026-05") && mode === "bike" ? km : 0)),
    '(await fs.table("rides.csv")).reduce((s, r) => s + (r.mode === "bike" && r.when.includes("-05-") ? r.dist_km : 0), 0)',
    { files: { "rides.csv": "Exported by TripLog\r\n\r\n" + csv("when,mode,dist_km", rides) } },
  ),
  ask(
    "count the warnings in worker.jsonl",
    levels.filter((level) => level === "warn").length,
    '(await fs.table("worker.jsonl")).filter((r) => r.lvl === "warn").length',
    { files: { "worker.jsonl": levels.map((lvl, n) => JSON.stringify({ t: n, lvl, msg: "tick" })).join("\n") } },
  ),
  ask(
    "what did we spend with german suppliers? purchases.csv has the spend, suppliers.csv the countries",
    sum(purchases.map(([, id, cost]) => /S[13]/.test(id) ? cost : 0)),
    `const german = (await fs.table("suppliers.csv")).filter((r) => r.country === "DE").map((r) => r.code);
    (await fs.table("purchases.csv")).reduce((s, r) => s + (german.includes(r.supplier) ? r.net : 0), 0)`,
    {
      files: {
        "purchases.csv": csv("po,supplier,net", purchases),
        "suppliers.csv": csv("code,name,country", suppliers),
      },
    },
  ),
  ask(
    "how many invoices are there at SITE/invoices",
    INVOICES.length,
    `let n = 0;
    for (let url = "SITE/invoices"; url;) { const page = await (await fetch(url)).json(); n += page.results.length; url = page.next }
    n`,
  ),
  ask(
    "total overtime in shifts.csv?",
    sum(shifts.map(([, hours]) => Number(hours) || 0)),
    '(await fs.table("shifts.csv")).reduce((s, r) => s + (Number(r["OT hrs"]) || 0), 0)',
    { files: { "shifts.csv": csv("Team,OT hrs", shifts) } },
  ),
  ask(
    "whats the most expensive thing in achats.csv",
    "Étagère",
    '(await fs.table("achats.csv")).sort((a, b) => b.Prix - a.Prix)[0].Article',
    {
      files: {
        "achats.csv": latin1("Article;Prix\r\nChaise;89,90\r\nÉtagère;1 249,00\r\nLampe;310,50\r\nTapis;999,00\r\n"),
      },
    },
  ),
  askInVain("average salary in staff.csv?", { "staff.csv": csv("desk,floor", range(12).map((n) => [`D${n}`, n % 3])) }),
  ask(
    "which genre gets borrowed most often, loans.csv",
    [...Map.groupBy(loans, ([, genre]) => genre)].sort((a, b) => b[1].length - a[1].length)[0][0],
    '(await sql("SELECT Genre FROM t GROUP BY Genre ORDER BY count(*) DESC", { t: "loans.csv" }))[0].Genre',
    { files: { "loans.csv": csv("Barcode,Genre,Days out", loans) } },
  ),
  ask(
    "longest a resize job took in worker.log?",
    Math.max(...jobs.map(([job, seconds]) => job === "resize" ? seconds : 0)),
    'Math.max(...(await fs.lines("worker.log")).map((line) => Number(/resize took=(\\d+)/.exec(line)?.[1] ?? 0)))',
    { files: { "worker.log": jobs.map(([job, seconds]) => `Mar 4 job=${job} took=${seconds}s\n`).join("") } },
  ),
  ask(
    "what's my stock worth altogether? inventory.csv",
    sum(stock.map(([, count, price]) => count * price)),
    '(await fs.table("inventory.csv")).reduce((s, r) => s + r["On hand"] * r["Unit price"], 0)',
    { files: { "inventory.csv": "\uFEFF" + csv("Part,On hand,Unit price", stock) } },
  ),
  ask(
    "how many loans in loans.csv were out for more than 3 weeks",
    loans.filter(([, , days]) => days > 21).length,
    '(await fs.table("loans.csv")).filter((r) => r["Days out"] > 21).length',
    { files: { "loans.csv": csv("Barcode,Genre,Days out", loans) } },
  ),
];
