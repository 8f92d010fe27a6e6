/** Messy files, and prompts as people type them. */
import { ask, askInVain, csv, range, sum } from "./parts.ts";
import { DEVICES, SHIPMENTS } from "./world.ts";

const orders = range(90).map((
  n,
) => [1001 + n, ["Shipped", "Cancelled", "Pending"][n * n % 7 % 3], n * 43 % 310 + 9.75]);
const ORDERS = { "orders.csv": csv("Order ID,Order Status,Total (USD)", orders) };
const spending = range(72).map((
  n,
) => [
  `${13 + n % 15}/0${1 + n % 3}/2026`,
  ["Groceries", "Fuel", "Eating out", "Rent"][n * 5 % 9 % 4],
  n * 31 % 140 + 4,
]);
const SPENDING = { "bank export.csv": "Account: Everyday\r\n\r\n" + csv("Booked,Category,Paid out", spending) };
const requests = range(600).map((n) => [`10.0.0.${n * n % 13}`, [200, 200, 404, 200, 500, 502, 200][n * 3 % 10 % 7]]);
const LOG = {
  "access.log": requests.map(([ip, status], n) =>
    `${ip} - - [04/Mar/2026:10:00:00 +0000] "GET /p HTTP/1.1" ${status} ${490 + n % 30}`
  ).join("\n"),
};
const customers = [[1, "Harbour Cafe", "west"], [2, "Mill Bakery", "east"], [3, "Corner Deli", "west"]];
const sales = range(50).map((n) => [n + 1, customers[n * n % 5 % 3][0], n * 67 % 280 + 20]);
const readings = range(40).map((n) => ({
  sensor: { room: ["lab", "hall"][n % 2] },
  ...n % 7 && { celsius: 15 + n * 7 % 19 / 2 },
}));
const emails = range(75).map((n) => `${n % 4 ? "user" : "USER"}${n * 7 % 58}@example.com`);
const leads = range(80).map((n) => [n + 1, ["won", "Won", "lost", "open", "WON "][n * n % 13 % 5], n * 29 % 400 + 50]);
const trips = range(55).map((
  n,
) => [["Van 1", "Van 2", "Truck"][n * n % 7 % 3], `2026-0${5 + n % 2}-${10 + n % 18}`, n * 23 % 170 + 8]);
const TRIPS = { "trips.csv": csv("Vehicle,Day,Distance km", trips) };
const events = range(150).map((n) => ({
  user: `u${n * n % 31}`,
  action: ["login", "logout", "upload"][n * 7 % 11 % 3],
}));
const staff = [["E1", "Sales", 30], ["E2", "Support", 24], ["E3", "Sales", 36], ["E4", "Finance", 41]];
const hours = range(48).map((n) => [staff[n * n % 9 % 4][0], n * 5 % 9 + 1]);

export const TUNING = [
  ask(
    "total of the shipped orders in orders.csv?",
    sum(orders.map(([, status, total]) => status === "Shipped" ? total : 0)),
    '(await fs.table("orders.csv")).reduce((s, r) => s + (r["Order Status"] === "Shipped" ? r["Total (USD)"] : 0), 0)',
    { files: ORDERS },
  ),
  ask(
    "how many orders got canceled (orders.csv)",
    orders.filter(([, status]) => status === "Cancelled").length,
    '(await fs.table("orders.csv")).filter((r) => r["Order Status"] === "Cancelled").length',
    { files: ORDERS },
  ),
  ask(
    'how much did i spend on groceries, see "bank export.csv"',
    sum(spending.map(([, kind, paid]) => kind === "Groceries" ? paid : 0)),
    '(await fs.table("bank export.csv")).reduce((s, r) => s + (r.Category === "Groceries" ? r["Paid out"] : 0), 0)',
    { files: SPENDING },
  ),
  ask(
    'spending in february from "bank export.csv"',
    sum(spending.map(([day, , paid]) => day.includes("/02/") ? paid : 0)),
    '(await fs.table("bank export.csv")).reduce((s, r) => s + (r.Booked.includes("-02-") ? r["Paid out"] : 0), 0)',
    { files: SPENDING },
  ),
  ask(
    "how many 5xx responses in access.log",
    requests.filter(([, status]) => status >= 500).length,
    '(await fs.lines("access.log")).filter((line) => /" 5\\d\\d /.test(line)).length',
    { files: LOG },
  ),
  ask(
    "revenue from the west region? sales.csv + customers.csv",
    sum(sales.map(([, id, value]) => id === 2 ? 0 : value)),
    `const west = (await fs.table("customers.csv")).filter((r) => r.region === "west").map((r) => r.id);
    (await fs.table("sales.csv")).reduce((s, r) => s + (west.includes(r.cust_id) ? r.value : 0), 0)`,
    { files: { "sales.csv": csv("sale,cust_id,value", sales), "customers.csv": csv("id,name,region", customers) } },
  ),
  ask(
    "highest temperature in readings.json",
    Math.max(...readings.map(({ celsius = 0 }) => celsius)),
    'Math.max(...JSON.parse(await fs.read("readings.json")).data.map((r) => r.celsius ?? 0))',
    { files: { "readings.json": JSON.stringify({ unit: "C", data: readings }, null, 2) } },
  ),
  ask(
    "how many different addresses are in signups.txt, ignoring case",
    new Set(emails.map((email) => email.toLowerCase())).size,
    'new Set((await fs.lines("signups.txt")).filter(Boolean).map((line) => line.toLowerCase())).size',
    { files: { "signups.txt": emails.join("\r\n") + "\r\n\r\n" } },
  ),
  ask("how many rows does order.csv have", orders.length, '(await fs.table("orders.csv")).length', { files: ORDERS }),
  ask(
    "total weight of all the shipments at SITE/shipments",
    sum(SHIPMENTS.map(({ kg }) => kg)),
    `let kg = 0;
    for (let page = 1, last = 1; page <= last; page++) {
      const reply = await (await fetch("SITE/shipments?page=" + page)).json();
      last = reply.total_pages;
      for (const one of reply.data) kg += one.kg;
    }
    kg`,
  ),
  ask(
    "how many devices are offline? SITE/devices",
    DEVICES.filter(({ status }) => status === "OFFLINE").length,
    '(await (await fetch("SITE/devices")).json()).devices.filter((one) => one.status === "OFFLINE").length',
  ),
  ask(
    "value of the deals we won, leads.csv",
    sum(leads.map(([, stage, value]) => /won/i.test(stage) ? value : 0)),
    '(await fs.table("leads.csv")).reduce((s, r) => s + (/won/i.test(r.Stage) ? r.Value : 0), 0)',
    { files: { "leads.csv": csv("Lead,Stage,Value", leads) } },
  ),
  ask(
    "which vehicle drove furthest overall in trips.csv",
    [...Map.groupBy(trips, ([vehicle]) => vehicle)].map(([vehicle, all]) => [vehicle, sum(all.map((trip) => trip[2]))])
      .sort((a, b) => b[1] - a[1])[0][0],
    `(await sql('SELECT Vehicle FROM t GROUP BY 1 ORDER BY sum("Distance km") DESC', { t: "trips.csv" }))[0].Vehicle`,
    { files: TRIPS },
  ),
  ask(
    "avg trip length in june (trips.csv)",
    sum(trips.map(([, day, km]) => day.includes("-06-") ? km : 0)) /
      trips.filter(([, day]) => day.includes("-06-")).length,
    `(await sql(\`SELECT avg("Distance km") AS km FROM t WHERE Day LIKE '%-06-%'\`, { t: "trips.csv" }))[0].km`,
    { files: TRIPS },
  ),
  ask(
    "how many users uploaded something according to events.jsonl",
    new Set(events.filter(({ action }) => action === "upload").map(({ user }) => user)).size,
    'new Set((await fs.table("events.jsonl")).filter((r) => r.action === "upload").map((r) => r.user)).size',
    { files: { "events.jsonl": events.map((event) => JSON.stringify(event)).join("\n") } },
  ),
  ask(
    "hours booked by the sales dept? its in hours.csv, departments are in staff.csv",
    sum(hours.map(([id, booked]) => id === "E1" || id === "E3" ? booked : 0)),
    `(await sql("SELECT sum(Hours) AS n FROM h JOIN s ON Employee = ID WHERE Department = 'Sales'", { h: "hours.csv", s: "staff.csv" }))[0].n`,
    { files: { "hours.csv": csv("Employee,Hours", hours), "staff.csv": csv("ID,Department,Rate", staff) } },
  ),
  ask(
    "how many requests came from the busiest ip in access.log",
    [...Map.groupBy(requests, ([ip]) => ip)].sort((a, b) => b[1].length - a[1].length)[0][1].length,
    `[...Map.groupBy(await fs.lines("access.log"), (line) => line.split(" ")[0])].sort((a, b) => b[1].length - a[1].length)[0][1].length`,
    { files: LOG },
  ),
  ask(
    "how many bytes did we send in total, access.log",
    sum(range(600).map((n) => 490 + n % 30)),
    '(await fs.lines("access.log")).reduce((s, line) => s + Number(line.split(" ").at(-1)), 0)',
    { files: LOG },
  ),
  askInVain("how much fuel did the truck use in trips.csv", TRIPS),
  askInVain("what was the total vat in receipts.csv", ORDERS),
  askInVain("whats the total shipping weight in orders.csv", ORDERS),
];
