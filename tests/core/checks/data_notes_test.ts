import assert from "node:assert/strict";
import { dataNotes } from "../../../core/checks/data_notes.ts";
import { ramAgent, tempFolder } from "../../support/agent.ts";
import { serveHttp } from "../../support/mcp.ts";

const ORDERS = "id,customer,status,amount,day,tip\n" + Array.from({ length: 40 }, (_, n) => {
  const status = ["Paid", "Open", "Refunded"][n % 3];
  return [n, `Client ${"abcdefghijklmnopqrst"[n % 20]}`, status, n * 2.5, `2026-03-${10 + n % 9}`, n % 9 ? n : "ask"];
}).join("\n");
const ITEMS = [{ id: 1, state: "open", hours: 2 }, { id: 2, state: "open" }, { id: 3, state: "done", hours: 1 }];
const READ = 'const rows = await fs.table("DIR/orders.csv");';
const KINDS = 'const rows = await fs.table("DIR/kinds.json");';
const COUNT_LINES = '(await fs.lines("DIR/orders.csv")).filter((line) => line.startsWith("x")).length';
const GET = (path) => `const data = await (await fetch("SITE${path}")).json();`;

function respond(request) {
  const { pathname, searchParams } = new URL(request.url);
  const page = Number(searchParams.get("page") ?? 1);
  if (pathname === "/linked") {
    return Response.json(ITEMS, { headers: page < 2 ? { link: '<?page=2>; rel="next"' } : {} });
  }
  if (pathname === "/cursor") return Response.json({ items: ITEMS, meta: { next_cursor: page < 2 ? "2" : null } });
  if (pathname === "/numbered") return Response.json({ items: ITEMS, page, total_pages: 2 });
  return Response.json({ items: ITEMS, next_cursor: "stale", has_more: false });
}

/** Runs snippets in one real session, and gives the notes on each. */
async function notesOn(snippets, prompt = "") {
  using folder = tempFolder();
  await using site = serveHttp(respond);
  Deno.writeTextFileSync(`${folder.path}/orders.csv`, ORDERS);
  const kinds = ["won", "Won", "WON ", "lost", "A", "A-"].map((kind) => ({ kind }));
  Deno.writeTextFileSync(`${folder.path}/kinds.json`, JSON.stringify(kinds));
  Deno.writeTextFileSync(`${folder.path}/items.json`, JSON.stringify({ items: ITEMS }));
  await using agent = await ramAgent({
    learn: false,
    grants: { read: [folder.path], get: [`127.0.0.1:${site.port}`] },
  });
  const { session } = agent.runtime;
  const places = { DIR: folder.path, SITE: `http://127.0.0.1:${site.port}` };
  const notes = [];
  for (const steps of snippets) {
    const from = session.lastId;
    for (const code of [steps].flat()) await agent.eval(code.replace(/DIR|SITE/g, (name) => places[name]));
    const found = await dataNotes(
      [{ type: "prompt", text: prompt }, ...session.since(from)],
      (stored) => session.blobs.get(stored),
    );
    const text = found.map(({ text }) => text).join("\n");
    notes.push(text.replaceAll(`${places.DIR}/`, "").replaceAll(places.SITE, ""));
  }
  return notes;
}

const NO_AMOUNT = 'No row of orders.csv has a field "Amount", so the code read undefined. ' +
  'The fields are "id", "customer", "status", "amount", "day", "tip". Write row["amount"].';
const NO_PAID = `In orders.csv, no row's "status" is "paid". Its values are "Paid", "Open", "Refunded".`;

const MISTAKES = [
  [`${READ} rows.reduce((sum, row) => sum + row.Amount, 0)`, NO_AMOUNT],
  [`${READ} let sum = 5; for (const { Amount } of rows) sum += Amount || 0; sum`, NO_AMOUNT],
  [[READ, "const some = rows.slice(1)", 'some.toSorted((a, b) => b["Amount"] - a["Amount"])[0].id + 1'], NO_AMOUNT],
  [`function sum(list, key) { return list.reduce((s, r) => s + r[key], 0) } ${READ} sum(rows, "Amount")`, NO_AMOUNT],
  [["async function top(p) { return (await fs.table(p))[0].Amount }", 'await top("DIR/orders.csv")'], NO_AMOUNT],
  [`${READ} rows.filter((row) => row.status === "paid").length`, NO_PAID],
  [`${READ} const skip = "paid"; rows.filter((row) => row.status !== skip).length`, NO_PAID],
  [`${READ} rows.filter((row) => row.status === "Open" || row.status === "paid").length`, NO_PAID],
  [`${READ} rows.filter((row) => row.customer === "client B")`, /is "client B"\. There is "Client b"\.$/],
  [`${READ} rows.filter((row) => row.customer === "Acme")`, /is "Acme"\. Look at its values/],
  [`${READ} rows.filter((row) => row.day.startsWith("03/"))`, /starts with "03\/"\. .*"(2026-03-10|9999-99-99)"/],
  [`${READ} rows.filter((row) => row.customer.slice(0, 3) === "Acm")`, /as the code converts it is "Acm"/],
  [[COUNT_LINES, COUNT_LINES], /^Nothing was found, and you have not seen the lines of orders.csv/],
  [`${READ} rows.map((row) => row["day (date)"])`, /Write row\["day"\]\.$/],
  [`${READ} await sql(\`SELECT count(*) FROM rows WHERE "status" = 'paid'\`, { rows })`, NO_PAID],
  [
    [READ, `await sql("SELECT 1 FROM t WHERE id > 1 AND lower(trim(t.status)) = 'due'", { t: rows })`],
    /is "due"\. Its values/,
  ],
  [
    `${KINDS} rows.filter((row) => row.kind === "won").length`,
    /"kind" also has "Won", "WON ", which the code does not/,
  ],
  [`${KINDS} rows.filter((row) => row.kind.toLowerCase() === "won").length`, /"kind" also has "WON ", which/],
  ['await sql("SELECT sum(amount) FROM t WHERE id < 0", { t: "DIR/orders.csv" })', /^The query gave null/],
  [`${READ} rows.find((row) => row.id === "7")`, /is "7"\. There is 7\.$/],
  [
    `${READ} rows.reduce((sum, row) => sum + Number(row.tip), 0)`,
    /^NaN may come from "tip" in orders.csv: it is text in/,
  ],
  [
    `${GET("/")} ({ hours: data.items.reduce((sum, item) => sum + item.hours, 0) })`,
    /"hours".* missing in 1 of 3 rows/,
  ],
  [`${GET("/")} data.results.length`, /has no field "results".* The fields are "items", /],
  ['JSON.parse(await fs.read("DIR/items.json")).length', /items.json has no field "length"/],
  [`${GET("/linked")} data.items`, /is a list, and has no field "items"\.\n\/linked has a next page.*Link header/],
  [`${GET("/cursor")} data.items.length`, /^\/cursor has a next page that was not fetched: its field meta.next_cursor/],
  ['(await web.rows("SITE/")).filter((row) => row.status).length', /No row .* "status"/],
  [`${GET("/numbered")} data.items.length`, /it is page 1 of 2/],
  [
    `const all = []; ${GET("/")} all.push(...data.items); all.filter((item) => item.status).length`,
    /No row .* "status"/,
  ],
];

const RIGHT = [
  `${KINDS} await sql("SELECT count(*) FROM rows WHERE lower(trim(kind)) = 'won' OR kind = 'A'", { rows })`,
  `${KINDS} rows.filter(({ kind }) => kind === "won" || kind === "Won" || kind === "WON ").length`,
  `${READ} await sql("SELECT 1 FROM rows WHERE status = 'paid' COLLATE NOCASE AND id = '7'", { rows })`,
  `${READ} await sql("SELECT 1 FROM (SELECT lower(status) AS status FROM rows) WHERE status = 'paid'", { rows })`,
  `${READ} await sql("SELECT 1 FROM rows WHERE substr(day, 1, 7) = '2026-03' AND id = '7'", { rows })`,
  'const rows = await web.rows("SITE/"); rows.filter((row) => row.state === "open").length',
  ['(await fs.lines("DIR/orders.csv"))[0]', COUNT_LINES],
  `${READ} rows.slice(1).filter((row) => row.day.slice(5, 7) === "03" && row.day.slice(-2) === "11").length`,
  `${READ} rows.filter((row) => (row.status || "none") === "none").length`,
  `${READ} rows.filter((row) => row.status.toLowerCase() === "paid").reduce((sum, row) => sum + row.amount, 0)`,
  `${READ} rows.reduce((sum, row) => sum + (row.Amount ?? row.amount), 0)`,
  `${READ} rows.filter((row) => row.status === "Open" || row.status === "Overdue").length`,
  [
    `${READ} for (const row of rows) row.month = row.day.slice(0, 7)`,
    'rows.filter((row) => row.month === "2026-03")[0]',
  ],
  `${READ} for (const row of rows) row.status = row.status.toLowerCase(); rows.filter((r) => r.status === "paid")[0]`,
  `${READ} rows.forEach((row) => Object.assign(row, { net: 1 })); rows.map((row) => row.net)`,
  `${READ} for (const row of rows) for (const key of ["a"]) row[key] = 1; rows.map((row) => row.a)`,
  `${READ} rows.map((row) => ({ ...row, net: 1 })).map((row) => row.net)`,
  `${READ} rows.filter((row) => row.amount === 1234.5).length`,
  `${READ} let last = "none"; for (const row of rows) if (row.status !== last) last = row.status; last`,
  [READ, "const rows = [{ other: 1 }, { other: 2 }]; rows.map((row) => row.other)"],
  `${READ} [{ other: 1 }].map((rows) => rows.other); rows.length + rows[0].customer.length`,
  `${GET("/")} if (data.error) throw new Error(data.error.message); (Array.isArray(data) ? data : data.items).length`,
  `${GET("/")} data.items.filter((item) => !item.pull_request).length`,
  `let n = 0; for (const page of [1, 2]) { ${GET('/cursor?page=" + page + "')} n += data.items.length } n`,
  [`${GET("/linked")} data.length`, `${GET("/linked?page=2")} data.length`],
];

Deno.test("code that does not fit its data gets a note that says how", async () => {
  const notes = await notesOn(MISTAKES.map(([code]) => code));
  MISTAKES.forEach(([code, expected], at) => {
    assert.ok(expected.test?.(notes[at] ?? "") ?? notes[at] === expected, `${code}\n${notes[at]}`);
  });
  assert.doesNotMatch(notes.join(), /Client [^b]/, "a value that tells rows apart was named");
});

Deno.test("right code gets no note", async () => {
  const notes = await notesOn(RIGHT);
  assert.deepEqual(RIGHT.flatMap((code, at) => notes[at] ? [[code, notes[at]]] : []), []);
});

Deno.test("a figure that leaves out a kind of row that the question names gets a note, and no other does", async () => {
  const notes = await notesOn([
    [READ, "// The refunded ones.\nrows.length"],
    `${READ} rows.filter((row) => row.status === "Refunded").length`,
    `${READ} rows.filter((row) => Object.values(row).includes("Refunded")).length`,
    `${READ} rows.slice(0, 2)`,
    [READ, "3 * 3.785"],
  ], "how many got refunded in open/orders.csv");
  const note =
    'The question speaks of "Refunded", but the code does not keep only the rows whose "status" is "Refunded".';
  assert.deepEqual(notes, [note, "", "", "", ""]);
});

Deno.test("a question for the most gets a note if the code picks one value and compares nothing", async () => {
  const picked = 'rows.filter((row) => row.customer === "Client a").length';
  const notes = await notesOn([
    [READ, picked],
    `${READ} sql("SELECT 'x' AS who, count(*) AS n FROM rows GROUP BY who ORDER BY n DESC LIMIT 3", { rows })`,
    `${READ} rows.length`,
    [`${READ} Object.groupBy(rows, (row) => row.customer)`, picked],
  ], "how many orders has the busiest customer");
  for (const note of notes.slice(0, 2)) assert.match(note, /asks for "the busiest", but the code compares nothing/);
  assert.deepEqual(notes.slice(2), ["", ""]);
  const byValue = '[{ level: "Highest" }].filter((row) => row.level === "Highest").length';
  assert.deepEqual(await notesOn([`${READ} ${byValue}`], "how many tickets have the highest priority"), [""]);
});

Deno.test("counting rows gets a note where the question asks how much there is of a column", async () => {
  const paid = `${READ} rows.filter((row) => row.status === "Paid")`;
  const notes = await notesOn(
    [`${paid}.length`, `${paid}.reduce((sum, row) => sum + row.amount, 0)`],
    "how much amount is paid",
  );
  assert.deepEqual(notes, ['The question asks for "amount", but the code counts rows. Add up "amount".', ""]);
});
