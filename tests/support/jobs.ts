import { diskStore } from "../../repl/host/disk_store.ts";
import { addJob } from "../../repl/schedule/jobs.ts";
import { newsOf } from "../../repl/schedule/news.ts";
import { runJob } from "../../repl/schedule/run_job.ts";
import { tempFolder } from "./basics.ts";
import { lambkin } from "./cli.ts";

/** Once a year and about six months from now, so that its time never comes during a test. */
export const FAR_OFF = `0 0 1 ${(new Date().getMonth() + 6) % 12 + 1} *`;

export function homeWith(skills = {}) {
  const home = tempFolder(), file = (name) => `${home.path}/schedules/${name}`;
  Deno.mkdirSync(`${home.path}/skills`);
  for (const [name, code] of Object.entries(skills)) {
    Deno.writeTextFileSync(`${home.path}/skills/${name}.js`, `export default ${code}`);
  }
  const schedule = (args, options) => lambkin(["schedule", ...args], { home: home.path, ...options });
  return Object.assign(home, {
    schedule,
    runs: (name) =>
      Deno.readTextFileSync(file(`${name}/runs.jsonl`)).trim().split("\n").map((line) => JSON.parse(line)),
    /** As if it had been added years ago. */
    backdate(name) {
      const job = JSON.parse(Deno.readTextFileSync(file(`${name}/job.json`)));
      Deno.writeTextFileSync(file(`${name}/job.json`), JSON.stringify({ ...job, added: "2020-01-01T00:00:00Z" }));
    },
  });
}

/** A job that is run in this process, which is far quicker than a command. `ended` has what its hook was told. */
export async function addedJob(home, fields) {
  const store = diskStore(home.path);
  const base = { format: 1, cron: FAR_OFF, zone: "UTC", cwd: home.path, added: "2020-01-01T00:00:00.000Z" };
  await addJob(store, "j", { ...base, grants: { net: true }, limits: {}, secrets: {}, ...fields });
  const ended = [];
  const onEnd = (_name, _job, run) => ended.push(newsOf(run).kind);
  const runner = { store, options: { home: home.path }, signal: new AbortController().signal, onEnd };
  return { store, ended, run: (how) => runJob("j", runner, { now: true, ...how }) };
}
