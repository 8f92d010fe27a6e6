/**
 * A year in one session, as part of `deno task scale`; `deno run -A tests/bench/year.ts [DAYS]` runs it alone. Each day
 * is a new process that reads a new 6 MB table and the same 500 notes, and takes three turns with a scripted model. Every
 * 30th day has a runaway, and every 45th is killed.
 */
import { diskStore } from "../../repl/host/disk_store.ts";
import { tempFolder } from "../support/basics.ts";
import { serveModel } from "../support/model_server.ts";
import { figure, median, printTable, residentMb } from "./measure.ts";

const TABLE_BYTES = 6e6;
const NOTES = 500;
const NOTE_BYTES = 4000;

async function liveDay(folder, day) {
  const { openAgent } = await import("../../repl/mod.ts");
  await using server = serveModel(({ messages, tools }) =>
    tools && messages.at(-1).role === "user"
      ? { code: `totals[${day}] = rows.reduce((sum, row) => sum + row.amount, 0)` }
      : "Done."
  );
  const model = { name: "scripted", baseUrl: server.baseUrl };
  const options = { home: `${folder}/home`, model, grants: { read: [folder] } };
  if (day % 30 === 0) {
    await using agent = await openAgent({ ...options, limits: { waitSeconds: 3 } });
    await agent.eval(`while (!(await fs.read("${folder}/notes/0.md")).includes("done"));`);
  }
  await using agent = await openAgent({ ...options, limits: { timeoutSeconds: 60 } });
  const must = ({ ok, error }) => ok || Promise.reject(new Error(error.message));
  if (day % 45 === 0) {
    agent.events.subscribe(({ type, n }) => type === "return" && n === 300 && Deno.kill(Deno.pid, "SIGKILL"));
  }
  await must(
    await agent.eval(`var totals; totals ??= {}; var rows = await fs.table("${folder}/today.csv"); rows.length`),
  );
  const paths = `Array.from({ length: ${NOTES} }, (_, n) => "${folder}/notes/" + n + ".md")`;
  await must(await agent.eval(`var notes = await Promise.all(${paths}.map((path) => fs.read(path))); notes.length`));
  for (let turn = 0; turn < 3; turn++) await must(await agent.run(`Add it up, take ${turn} of day ${day}.`));
}

async function start(home) {
  const began = performance.now();
  const { openAgent } = await import("../../repl/mod.ts");
  await using agent = await openAgent({ home, save: false });
  const { value } = await agent.eval("Object.keys(globalThis.totals ?? {}).length");
  console.log(JSON.stringify([performance.now() - began, residentMb(), value]));
}

function writeTable(folder, day) {
  let text = "id,date,customer,amount,memo\n";
  for (let n = 0; text.length < TABLE_BYTES; n++) {
    text += `${day * 1e6 + n},2026-03-${10 + n % 18},Customer ${n * day % 977},${
      (n * 31 + day) % 99_991 / 100
    },Order ${crypto.randomUUID()}\n`;
  }
  Deno.writeTextFileSync(`${folder}/today.csv`, text);
}

export async function reportYear(days = 365) {
  using folder = tempFolder();
  const child = (...args) =>
    new Deno.Command(Deno.execPath(), { args: ["run", "-A", import.meta.filename, ...args], stderr: "inherit" })
      .outputSync();
  const home = `${folder.path}/home`;
  Deno.mkdirSync(`${folder.path}/notes`);
  for (let n = 0; n < NOTES; n++) {
    Deno.writeTextFileSync(`${folder.path}/notes/${n}.md`, `Note ${n}. `.padEnd(NOTE_BYTES, `word ${n} `));
  }

  // Each day that is reported keeps a copy of the home, so that their starts can take turns at the end.
  const homes = { empty: `${folder.path}/empty` };
  const stored = {};
  for (let day = 1; day <= days; day++) {
    writeTable(folder.path, day);
    const { success, signal } = child("day", folder.path, `${day}`);
    if (!success && signal !== "SIGKILL") throw new Error(`Day ${day} failed.`);
    if (![1, 30, days].includes(day)) continue;
    homes[day] = day === days ? home : `${home}-${day}`;
    if (day < days) new Deno.Command("cp", { args: ["-r", home, homes[day]] }).outputSync();
    const keys = (await Promise.all(["sessions", "cache"].map(diskStore(home).list))).flat();
    stored[day] = keys.reduce((sum, { bytes }) => sum + bytes, 0);
  }
  const starts = Object.fromEntries(Object.keys(homes).map((day) => [day, []]));
  for (let round = 0; round < 7; round++) {
    for (const day in homes) starts[day].push(JSON.parse(new TextDecoder().decode(child("start", homes[day]).stdout)));
  }
  const rows = Object.entries(starts).map(([day, runs]) => {
    const [ms, mb, totals] = [0, 1, 2].map((index) => median(runs.map((run) => run[index])));
    const read = day * TABLE_BYTES + NOTES * NOTE_BYTES;
    return [
      day,
      figure(ms),
      figure(mb),
      figure(stored[day] && stored[day] / 1e6),
      figure(stored[day] && stored[day] / read),
      totals,
    ];
  });
  printTable(
    ["Day", "Start (ms)", "Memory (MB)", "Stored (MB)", "Against the distinct data", "Totals in the heap"],
    rows,
  );
}

if (import.meta.main) {
  const [task, folder, day] = Deno.args;
  if (task === "day") await liveDay(folder, Number(day));
  else if (task === "start") await start(folder);
  else await reportYear(task && Number(task));
}
