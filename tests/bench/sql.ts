// A group-by over a CSV, from a cold start: `lambkin eval` with sql, plain Deno with Papa Parse, and native DuckDB if
// PYTHON names an interpreter that has it. Linux only. Usage: deno run -A tests/bench/sql.ts [ROWS] [ROUNDS]
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { tempFolder } from "../support/basics.ts";

const [rows = 1_000_000, rounds = 3] = Deno.args.map(Number);
const inRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
using folder = tempFolder();
const csv = `${folder.path}/sales.csv`;

Deno.writeTextFileSync(csv, "id,date,region,product,customer,quantity,amount\n");
const day = (i) => new Date(Date.UTC(2024, 0, 1 + i % 730)).toISOString().slice(0, 10);
for (let start = 0; start < rows; start += 100_000) {
  const lines = Array.from({ length: Math.min(100_000, rows - start) }, (_, n) => {
    const i = start + n;
    const amount = (i * 7919 % 500_000 / 100).toFixed(2);
    return `${i},${day(i)},Region ${i * 31 % 12},Product ${i % 200},Customer ${i % 9973},${i % 40},${amount}\n`;
  });
  Deno.writeTextFileSync(csv, lines.join(""), { append: true });
}

const query = "SELECT region, count(*) n, round(sum(amount)) total FROM t GROUP BY region ORDER BY region";
const PAPA = `import Papa from "papaparse";
  const { data } = Papa.parse(Deno.readTextFileSync("${csv}"), { header: true, skipEmptyLines: true });
  const sums = {};
  for (const { region, amount } of data) sums[region] = (sums[region] ?? 0) + Number(amount);
  console.log(Math.round(sums["Region 0"]));`;
const DUCKDB = `import duckdb; t = duckdb.read_csv("${csv}"); print(int(duckdb.sql("${query}").fetchall()[0][2]))`;
const deno = (command, ...args) => [Deno.execPath(), command, "--config", inRoot("deno.json"), ...args];
const lambkin = [
  "-A",
  inRoot("repl/main.ts"),
  "eval",
  "--no-save",
  "--home",
  `${folder.path}/home`,
  `--allow-read=${csv}`,
];
const commands = {
  "Lambkin sql": deno("run", ...lambkin, `(await sql("${query}", { t: "${csv}" }))[0].total`),
  // A string cannot hold ten million rows.
  ...rows <= 3_000_000 && { "Deno, Papa Parse": deno("eval", PAPA) },
  ...Deno.env.has("PYTHON") && { "DuckDB": [Deno.env.get("PYTHON"), "-c", DUCKDB] },
};

const proc = (path) => Deno.readTextFile(`/proc/${path}`).catch(() => "");

/** Time and memory of a process and its children, as last seen. Memory is the sum of their peaks. */
async function measure([program, ...args]) {
  const startedAt = performance.now();
  const child = new Deno.Command(program, { args, stdout: "piped", stderr: "piped", env: { NO_COLOR: "1" } }).spawn();
  const seen = new Map();
  async function sample(pid) {
    const peak = /VmHWM:\s*(\d+)/.exec(await proc(`${pid}/status`))?.[1];
    const [user, system] = (await proc(`${pid}/stat`)).split(") ")[1]?.split(" ").slice(11, 13) ?? [];
    if (peak && user) seen.set(pid, { mb: peak / 1024, cpu: (Number(user) + Number(system)) / 100 });
    for (const id of (await proc(`${pid}/task/${pid}/children`)).match(/\d+/g) ?? []) await sample(Number(id));
  }
  const timer = setInterval(() => sample(child.pid), 20);
  const { stdout, stderr, success } = await child.output();
  clearInterval(timer);
  assert.ok(success, new TextDecoder().decode(stderr));
  const sum = (key) => [...seen.values()].reduce((total, one) => total + one[key], 0);
  const wall = (performance.now() - startedAt) / 1000;
  return { answer: new TextDecoder().decode(stdout).trim(), wall, cpu: sum("cpu"), mb: sum("mb") };
}

const runs = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
for (let round = 0; round < rounds; round++) {
  for (const [name, command] of Object.entries(commands)) runs[name].push(await measure(command));
}
assert.equal(new Set(Object.values(runs).flat().map(({ answer }) => answer)).size, 1, "The answers differ.");
console.log(`${rows} rows, ${(Deno.statSync(csv).size / 2 ** 20).toFixed(0)} MB, median of ${rounds}`);
for (const [name, list] of Object.entries(runs)) {
  const median = (key) => list.map((run) => run[key]).sort((a, b) => a - b)[list.length >> 1];
  console.log(
    `${name.padEnd(17)} ${median("wall").toFixed(2)} s, ${median("cpu").toFixed(2)} s of CPU, ${
      median("mb").toFixed(0)
    } MB`,
  );
}
