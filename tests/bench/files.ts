/** What reading a file costs, as ratios to the engine's own work in the same run: `deno run -A tests/bench/files.ts`. */
import { ramAgent, tempFolder, valueOf } from "../support/agent.ts";
import { diskStore } from "../../repl/host/disk_store.ts";

using folder = tempFolder();
const row = (i: number) =>
  `${i},2026-0${i % 9 + 1}-1${i % 9},Name ${i},City ${i % 50},${(i * 7.31 % 999).toFixed(2)},${i % 17},0${
    2000 + i % 999
  },true,note ${i % 300},${i % 97 / 100}\n`;
const path = `${folder.path}/rows.csv`;
Deno.writeTextFileSync(
  path,
  "id,date,name,city,amount,qty,zip,ok,note,rate\n" + Array.from({ length: 1e5 }, (_, i) => row(i)).join(""),
);

const options = { store: diskStore(`${folder.path}/home`), grants: { read: [path] }, limits: { timeoutSeconds: 600 } };
await using agent = await ramAgent(options);
const ms: Record<string, number> = await valueOf(
  agent,
  `const path = ${
    JSON.stringify(path)
  }, json = JSON.stringify(await fs.table(path)), lines = await fs.lines(path), best = {};
  const jobs = {
    table: () => fs.table(path),
    parse: () => JSON.parse(json),
    lines: async () => { for await (const line of fs.lines(path)); },
    split: () => { for (const line of lines) line.split(","); },
  };
  for (let round = 0; round < 3; round++) {
    for (const [name, job] of Object.entries(jobs)) {
      const began = Date.now();
      await job();
      best[name] = Math.min(best[name] ?? Infinity, Date.now() - began);
    }
  }
  best`,
);
const ratio = (a: string, b: string) => `${(ms[a] / ms[b]).toFixed(2)}× (${ms[a]} ms against ${ms[b]} ms)`;
console.log(`fs.table of 100,000 rows of ten columns, to JSON.parse of those rows: ${ratio("table", "parse")}`);
console.log(`for await over fs.lines, to splitting each line once: ${ratio("lines", "split")}`);
