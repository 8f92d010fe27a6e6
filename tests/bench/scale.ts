/** `deno task scale`: time, memory and bytes stored at the usual size and at ten times it, and then a year of use. The model is scripted. */
import { diskStore } from "../../repl/host/disk_store.ts";
import { openAgent } from "../../repl/mod.ts";
import { tempFolder } from "../support/agent.ts";
import { serveModel } from "../support/model_server.ts";
import { fillHome } from "./full_home.ts";
import { figure, printTable, residentMb, timed } from "./measure.ts";
import { reportYear } from "./year.ts";

const must = ({ ok, error }) => ok || Promise.reject(new Error(error.message));

/** Each prepares a job of size `n`, and gives the work to be timed. */
const JOBS = {
  turns: [100, (n) => async (agent) => {
    for (let turn = 0; turn < n; turn++) await must(await agent.run(`Work out case ${turn}.`));
  }],
  skills: [100, async (n, home) => {
    await fillHome(diskStore(home), n);
    return async (agent) => must(await agent.run("Count the orders by month."));
  }],
  "table rows": [10_000, async (n, _, folder) => {
    const row = (i) => `${i},2026-03-${10 + i % 18},name ${i % 977},${i / 4},${i % 7},EUR,a,b,${i % 13},${i * 3}\n`;
    await Deno.writeTextFile(
      `${folder}/t.csv`,
      "id,date,name,amount,e,f,g,h,i,j\n" + Array.from({ length: n }, (_, i) => row(i)).join(""),
    );
    return async (agent) => must(await agent.eval(`const rows = await fs.table("${folder}/t.csv"); rows.length`));
  }],
};

async function measure(job, n) {
  using home = tempFolder(), folder = tempFolder();
  await using server = serveModel(({ messages, tools }, index) => {
    server.requests.length = Math.min(server.requests.length, 1);
    return tools && messages.at(-1).role === "user" ? { code: `var last = ${index}; "row ".repeat(100)` } : "Done.";
  });
  const work = await JOBS[job][1](n, home.path, folder.path);
  const model = { name: "scripted", baseUrl: server.baseUrl };
  const agent = await openAgent({ home: home.path, model, grants: { read: [folder.path] } });
  await agent.eval("0");
  const ms = await timed(() => work(agent)), mb = residentMb();
  await agent.close();
  const store = diskStore(home.path);
  const keys = (await Promise.all(["sessions", "skills", "facts", "cache"].map(store.list))).flat();
  return [ms, mb, keys.reduce((sum, { bytes }) => sum + bytes, 0) / 1024];
}

if (Deno.args.length) console.log(JSON.stringify(await measure(Deno.args[0], Number(Deno.args[1]))));
else {
  const rows = [];
  for (const [job, [usual]] of Object.entries(JOBS)) {
    // A process each, so that one job's memory does not count for the next.
    const [small, large] = [usual, usual * 10].map((n) => {
      const args = ["run", "-A", import.meta.filename, job, `${n}`];
      return JSON.parse(
        new TextDecoder().decode(new Deno.Command(Deno.execPath(), { args, stderr: "inherit" }).outputSync().stdout),
      );
    });
    const cells = small.map((value, i) => `${figure(value)} → ${figure(large[i])} (${figure(large[i] / value)}×)`);
    rows.push([`${figure(usual)} → ${figure(usual * 10)} ${job}`, ...cells]);
  }
  printTable(["Job", "Time (ms)", "Memory (MB)", "Stored (KB)"], rows);
  await reportYear();
}
