import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { agentOf } from "../../../core/agent.ts";
import { fsCapabilities } from "../../../core/capabilities/fs/capabilities.ts";
import { Runtime } from "../../../core/runtime.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { diskFiles } from "../../../repl/host/files.ts";
import { subprocesses } from "../../../repl/host/isolate.ts";
import { errorOf, tempFolder, valueOf } from "../../support/agent.ts";

/** In the snippets, `D` is a folder that may be read, with its slash. `chosen` stands for the files' cards. */
function sqlTest(name, test, options = {}) {
  Deno.test(name, async () => {
    using folder = tempFolder();
    const data = `${folder.path}/data`;
    const chosen = {};
    Deno.mkdirSync(data);
    const files = { ...diskFiles(`${folder.path}/home`), tableOptions: (real) => chosen[real.slice(data.length + 1)] };
    const runtime = await Runtime.open(
      { store: ramStore(), isolates: subprocesses, capabilities: fsCapabilities(files) },
      { grants: { read: [data], write: [data] }, ...options },
    );
    await using agent = agentOf(runtime);
    await valueOf(agent, `var D = ${JSON.stringify(data + "/")}`);
    await test({
      agent,
      data,
      chosen,
      value: (code) => valueOf(agent, code),
      error: (code) => errorOf(agent, code),
      put: (path, text) => Deno.writeTextFileSync(`${data}/${path}`, text),
      outcome: () => runtime.session.path.findLast(({ type }) => type === "outcome"),
    });
  });
}

const STATEMENT = "Konto 1\n\nDatum;Name;Betrag;PLZ;ok\n03.04.2026;Müller;-1.234,50;01067;true\n" +
  "04.05.2026;Lohn;2.500,00;10115;false\n05.05.2026;Müller;-0,50;;true\n;Summe;1.265,00;;\n";

sqlTest("a file is read as fs.table reads it, and joins rows and a database", async ({ value, put, data }) => {
  put("a.csv", STATEMENT);
  assert.deepEqual(await value('sql("select * from t", { t: D + "a.csv" })'), await value('fs.table(D + "a.csv")'));
  const shop = new DatabaseSync(`${data}/shop.db`);
  shop.exec("CREATE TABLE other (a); CREATE TABLE towns (zip, town); INSERT INTO towns VALUES ('01067', 'Dresden')");
  shop.close();
  const query = `SELECT upper(name) who, kind, max(town) town, sum(betrag) total FROM t JOIN kinds USING (name)
    LEFT JOIN towns ON zip = plz GROUP BY 1`;
  const tables = '{ t: await fs.bytes(D + "a.csv"), kinds: [{ name: "Müller", kind: "rent" }], towns: D + "shop.db" }';
  assert.deepEqual(await value(`sql(${JSON.stringify(query)}, ${tables})`), [
    { who: "MÜLLER", kind: "rent", town: "Dresden", total: -1235 },
  ]);
});

sqlTest("values keep their types, and division its fractions", async ({ value }) => {
  const rows = [{ n: 7, N: "007", 'a "b"': [1], ok: true, mixed: 1 }, {
    n: 2.5,
    N: null,
    'a "b"': null,
    ok: false,
    mixed: "x",
  }];
  const renamed = rows.map(({ N, ...rest }) => ({ ...rest, N_2: N }));
  assert.deepEqual(await value(`sql("SELECT t.* FROM t", { t: ${JSON.stringify(rows)} })`), renamed);
  const query = "SELECT max(value)/2, '1/2' a, 3 a, stddev(value) s, median(value) m, max(value) || '' text FROM t;";
  assert.deepEqual(await value(`sql("${query}", { t: [3, 5, 7] })`), [
    { "max(value)/2": 3.5, a: "1/2", a_2: 3, s: 2, m: 5, text: "7" },
  ]);
  assert.deepEqual(await value('sql("SELECT count(*) n, sum(e.x) s FROM t e WHERE y > 1", { t: [] })'), [{
    n: 0,
    s: null,
  }]);
});

sqlTest(
  "a file past the limit is streamed, and its last rows still decide the types",
  async ({ value, error, put }) => {
    const lines = Array.from({ length: 80_000 }, (_, i) => `${i % 7},"a\nb",01/02/2026,${i}\n`).join("");
    put("late.csv", `n,note,day,code\n${lines}2.5,c,01/13/2026,007\n`);
    put("steady.csv", `n,note,day,code\n2.5,c,01/13/2026,7\n${lines}`);
    put("code.csv", `n,note,day,code\n2.5,c,01/13/2026,7\n${lines}0,c,,007\n`);
    const run = (name) => value(`sql("SELECT sum(n) n, min(day) day, max(code) code FROM t", { t: D + "${name}" })`);
    assert.deepEqual(await run("late.csv"), [{ n: 239_996.5, day: "2026-01-02", code: "9999" }]);
    assert.deepEqual(await run("steady.csv"), [{ n: 239_996.5, day: "2026-01-02", code: 79_999 }]);
    assert.deepEqual(await run("code.csv"), [{ n: 239_996.5, day: "2026-01-02", code: "9999" }]);
    assert.match((await error('fs.table(D + "late.csv")')).message, /sql reads a CSV of any size/);
  },
  { limits: { resultMb: 1 } },
);

sqlTest("a query reaches only what was passed, and its mistakes are explained", async ({ error, put, data }) => {
  put("a.csv", STATEMENT);
  put("days.csv", "day,n\n01/02/2026,1\n");
  put("../private.csv", "a\n1\n");
  const cases = [
    ['"SELECT * FROM t", { t: D + "../private.csv" }', "not_granted", /private/],
    [`"ATTACH '${data}/new.db' AS x"`, "bad_query", /one SELECT/],
    ['"SELECT 1; SELECT 2"', "bad_query", /one SELECT/],
    ['"WITH x AS (SELECT 1) DELETE FROM t", { t: [1] }', "bad_query", /only read/],
    [`"SELECT * FROM '${data}/a.csv'"`, "bad_query", /no such table.*Pass tables/],
    [`'SELECT "Betrg" FROM t', { t: D + "a.csv" }`, "bad_query", /no such column.*t\("Datum", "Name", "Betrag"/],
    ['"SELECT year(1)"', "bad_query", /year.*SQLite/],
    ['"SELECT ?", [1]', "bad_argument", /no parameters/],
    ['"SELECT 1", { t: Promise.resolve([]) }', "bad_argument", /await/],
    ['"SELECT * FROM t", { t: D + "days.csv" }', "ambiguous_table", /days.csv.*dates: "dmy".*beside the path/],
  ];
  for (const [args, code, pattern] of cases) {
    const failure = await error(`sql(${args})`);
    assert.equal(failure.code, code, failure.message);
    assert.match(failure.message, pattern);
  }
});

const ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r)";

sqlTest("a query is held to the limits, and can be stopped", async ({ agent, value, error }) => {
  const limitOf = async (select) => (await error(`sql("${ENDLESS} ${select}")`)).message;
  assert.match(await limitOf("SELECT zeroblob(9999) FROM r"), /1 MB in one host result.*LIMIT/);
  assert.match(await limitOf("SELECT zeroblob(999999) FROM r ORDER BY -n"), /3 times the limit of 16 MB/);
  const stop = new AbortController();
  const running = agent.eval(`sql("${ENDLESS} SELECT count(*) FROM r")`, { signal: stop.signal });
  setTimeout(() => stop.abort(), 300);
  assert.equal((await running).ok, false);
  assert.deepEqual(await value('sql("SELECT 1 a")'), [{ a: 1 }]);
}, { limits: { resultMb: 1, heapMb: 16, timeoutSeconds: 1000 } });

sqlTest("an endless query ends at the time limit", async ({ error }) => {
  assert.match((await error(`sql("${ENDLESS} SELECT count(*) FROM r")`)).message, /query was stopped at .* seconds/);
}, { limits: { timeoutSeconds: 0.5 } });

sqlTest("a session's own sql takes the place of ours", async ({ value }) => {
  assert.equal(await value('const sql = "SELECT 1"; sql'), "SELECT 1");
  assert.equal(await value("function sql(n) { return n + 1 }; sql(1)"), 2);
});

sqlTest("cells that a warning quotes go to the user alone", async ({ value, put, outcome }) => {
  put("a.csv", "who,n\nAnn,1\nBob,2\nCy,ask Zebedee\nDi,4\n\nPrepared for Quentin, account 4711\n");
  for (const code of ['(await fs.table(D + "a.csv")).length', 'sql("SELECT count(*) FROM t", { t: D + "a.csv" })']) {
    await value(code);
    const { notes, ...rest } = outcome();
    assert.match(String(notes), /line 7.*line 4/s);
    assert.doesNotMatch(String(notes), /Zebedee|Quentin|4711/);
    assert.match(JSON.stringify(rest), /Quentin.*Zebedee/);
  }
});

sqlTest("a new kind of warning is shown, however many came before", async ({ value, put, outcome }) => {
  for (let i = 0; i < 30; i++) {
    put(`${i}.csv`, `item,n\na,1\nb,2\nc,${i < 29 ? 4 : "four"}\nd,0\nTotal,${i < 29 ? 7 : 3}\n`);
  }
  await value('for (let i = 0; i < 30; i++) await fs.table(D + i + ".csv")');
  assert.match(String(outcome().notes), /29\.csv.*"n" stays text/);
});

sqlTest("rows go to one sheet of a workbook, and replacing all of it is remarked", async ({ value, outcome }) => {
  await value(`var B = D + "b.xlsx"; fs.write(B, { One: [{ a: 1, b: 2 }], Two: [{ c: 3 }] });
    fs.append(B, [{ b: 5, a: 4 }]); await fs.write(B, [{ c: 6 }], { sheet: "Two" })`);
  assert.deepEqual(await value("[await fs.table(B), await fs.table(B, { sheet: 2 })]"), [[{ a: 1, b: 2 }, {
    a: 4,
    b: 5,
  }], [{ c: 6 }]]);
  await value("fs.write(B, { One: [] })");
  assert.match(String(outcome().notes), /1 sheet \("Two"\) went/);
});

sqlTest("the options chosen for a file apply, unless the call has its own", async ({ value, put, chosen, outcome }) => {
  put("a.csv", "day,n\n01/02/2026,1\n");
  chosen["a.csv"] = { dates: "dmy", types: { n: "text" } };
  assert.deepEqual(await value('fs.table(D + "a.csv")'), [{ day: "2026-02-01", n: "1" }]);
  assert.deepEqual(await value('sql("SELECT day FROM t", { t: D + "a.csv" })'), [{ day: "2026-02-01" }]);
  assert.deepEqual(await value('sql("SELECT day FROM t", { t: { path: D + "a.csv", dates: "mdy" } })'), [{
    day: "2026-01-02",
  }]);
  assert.match(String(outcome().notes), /the user chose .*overrule/);
  await value('fs.write(D + "b.xlsx", { One: [["a", "b"], ["c", "d"], ["e", "f"]], Two: [{ x: 1, y: 2 }] })');
  chosen["b.xlsx"] = { header: 2 };
  assert.deepEqual(await value('fs.table(D + "b.xlsx", { sheet: "one" })'), [{ c: "e", d: "f" }]);
  assert.deepEqual(await value('fs.table(D + "b.xlsx", { sheet: 2 })'), [{ x: 1, y: 2 }]);
});
