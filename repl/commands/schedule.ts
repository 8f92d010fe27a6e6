import { resolve } from "node:path";
import type { Access } from "../../core/capability.ts";
import { covers, flagOf, type Grants, KINDS } from "../../core/grants/access.ts";
import { Gate } from "../../core/grants/gate.ts";
import { readArgument } from "../../core/recall/use/arguments.ts";
import { count, oneLine } from "../../core/text.ts";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { Library } from "../../memory/skills/library.ts";
import type { Store } from "../../memory/store.ts";
import { folderOf, type Job, jobNames, lastRun, readJob, readRuns, type Run, writeJson } from "../schedule/jobs.ts";
import { type Report, runDue, runForever } from "../schedule/run_due.ts";
import { dropSessions, lockJob, runJob } from "../schedule/run_job.ts";
import { dueAt } from "../schedule/timing.ts";
import { stderr, stdout } from "../terminal/screen.ts";
import { safe, safeJson } from "../terminal/text.ts";
import type { Command, Invocation, Output } from "./command.ts";
import { valueOf } from "./eval.ts";
import { requireSaving } from "./sessions.ts";

/** Nobody watches a scheduled prompt, so it gets less than a typed one unless its flags say more. */
const BUDGET = { maxSteps: 20, maxTokens: 200_000 };
const SHOWN_RUNS = 20;

export const command: Command = {
  usage: [
    ["schedule [list [NAME]]", "list the jobs, or one job's results"],
    ["schedule add NAME CRON SKILL [ARG…]", "run a skill at those times, with the --allow flags given here"],
    ["schedule add NAME CRON --prompt TEXT", "or a prompt, within --max-steps and --max-tokens"],
    ["schedule rm NAME", "delete a job, with its state and results"],
    ["schedule run", "stay, and run each job when it is due"],
    ["schedule run --due", "run what is due and exit, for system cron"],
    ["schedule run NAME", "run one job now"],
  ],
  flags: { prompt: "string", due: "boolean" },
  async run(invocation) {
    const { words: [verb = "list", name, ...rest], flags, options, platform: { store }, runtime } = invocation;
    if (verb === "list" && !rest.length) return name ? await results(store, name) : await list(store);
    // Its flags and its folder are a job's own, and the REPL has others.
    if (runtime && verb !== "rm") throw usage(`Use \`lambkin schedule ${verb}\` from a shell.`);
    requireSaving(options, `schedule ${verb}`);
    if (verb === "add" && rest.length) return await add(name, rest, invocation);
    if (verb === "rm" && name && !rest.length) return await remove(store, name);
    if (verb === "run" && !rest.length && !(name && flags.due)) return await run(name, invocation);
    throw usage(
      "schedule takes add NAME CRON SKILL [ARG…], add NAME CRON --prompt TEXT, list [NAME], rm NAME or run [--due | NAME].",
    );
  },
};

const usage = (message: string) => new LambkinError("usage", message);
const busy = (name: string) =>
  new LambkinError("job_busy", `The job "${name}" is running. Try again when it has ended.`);
const local = (time: string | Date) => new Date(time).toLocaleString("sv");

function flagsOf(grants: Grants): string[] {
  return KINDS.flatMap((kind) =>
    (grants[kind] === true ? ["*"] : grants[kind] || []).map((resource) => flagOf({ kind, resource }))
  );
}

async function add(
  name: string,
  [cron, skill, ...args]: string[],
  { flags, options, platform, say }: Invocation,
): Promise<Output> {
  const { store } = platform, { grants = {}, limits, readOnly, mcpConfig, secrets = {} } = options, { prompt } = flags;
  const timing = {
    cron: cron.trim(),
    zone: new Intl.DateTimeFormat().resolvedOptions().timeZone,
    added: new Date().toISOString(),
  };
  const next = dueAt(timing);
  if (!skill === !String(prompt ?? "").trim()) throw usage("A job runs either a skill or a --prompt.");
  const saved = skill ? await new Library(store).get(skill) : undefined;
  if (saved?.kind === "procedure") {
    throw usage(`${skill} is a procedure in prose, which only a model can follow. Name it in a --prompt.`);
  }
  // A grant that is not one is refused now, and not at night.
  const granted = await (await Gate.open(store, { grants, fixedGrants: true }, platform.realName)).list();
  const lacking = (saved?.grants ?? []).map((text) => /^(\w+)=?(.*)/s.exec(text)!).map(([, kind, resource]) =>
    ({ kind, resource }) as Access
  )
    .filter((access) => !granted.some((grant) => covers(grant, access, "read")));
  const job: Job = {
    format: 1,
    ...timing,
    cwd: Deno.cwd(),
    task: skill ? { skill, args: args.map(readArgument) } : { prompt: String(prompt) },
    grants,
    limits: { ...BUDGET, ...limits },
    readOnly: readOnly || undefined,
    // System cron has none of this shell's variables.
    model: flags.model || flags["base-url"] || platform.env?.("LAMBKIN_MODEL") ? options.model : undefined,
    mcpConfig: typeof mcpConfig === "string" ? resolve(mcpConfig) : mcpConfig,
    secrets: Object.fromEntries(Object.entries(secrets).map(([name, { hosts }]) => [name, hosts])),
  };
  await changing(store, name, async () => {
    if ((await store.list(`${folderOf(name)}/job.json`)).length) {
      throw new LambkinError(
        "name_taken",
        `There is a job "${name}" already. Remove it first, or choose another name.`,
      );
    }
    await writeJson(store, name, "job.json", job);
  });
  if (lacking.length) say(`${skill} has used ${lacking.map(flagOf).join(" ")}, which this job does not have.`);
  say("Jobs run while `lambkin schedule run` does, or when system cron calls `lambkin schedule run --due`.");
  return {
    value: { name, ...job, next },
    text: `Added ${name}, with ${flagsOf(grants).join(" ") || "no grants"}. It is first due at ${local(next)}.`,
  };
}

async function changing(store: Store, name: string, change: () => Promise<void>): Promise<void> {
  const unlock = await lockJob(store, name);
  if (!unlock) throw busy(name);
  await change().finally(unlock);
}

async function remove(store: Store, name: string): Promise<Output> {
  await changing(store, name, async () => {
    // One that is damaged can be removed too.
    if (!(await store.list(folderOf(name))).length) await readJob(store, name);
    await store.remove(folderOf(name));
    await dropSessions(store, name, 0);
  });
  return { value: { removed: name }, text: `Deleted ${name}.` };
}

/** Nothing for a run that has no news, so that cron sends no mail. */
function textOf({ result, logs }: Run): string {
  if (!result) return "running, or cut short";
  if (!result.ok) return `failed: ${result.error.message}`;
  const { value } = result, empty = value == null || Array.isArray(value) && !value.length;
  return empty ? logs ?? "" : typeof value === "string" ? value : JSON.stringify(value);
}

async function list(store: Store): Promise<Output> {
  const value = [], texts = [];
  for (const name of await jobNames(store)) {
    try {
      const job = await readJob(store, name),
        last = await lastRun(store, name),
        next = dueAt(job, last),
        { task } = job;
      const what = "prompt" in task
        ? JSON.stringify(oneLine(task.prompt, 80))
        : `${task.skill}(${JSON.stringify(task.args).slice(1, -1)})`;
      value.push({ name, ...job, next, last });
      texts.push(
        `${name}  ${job.cron}  ${what}`,
        `  grants  ${flagsOf(job.grants).join(" ") || "none"}`,
        `  next    ${next < new Date() ? `due since ${local(next)}` : local(next)}`,
        ...last ? [`  last    ${local(last.started)}  ${oneLine(textOf(last), 200) || "nothing new"}`] : [],
      );
    } catch (error) {
      value.push({ name, problem: messageOf(error) });
      texts.push(`${name}  ${messageOf(error)}`);
    }
  }
  return { value, text: texts.join("\n") || "There are no jobs yet. `lambkin schedule --help` shows how to add one." };
}

async function results(store: Store, name: string): Promise<Output> {
  await readJob(store, name);
  const runs = await readRuns(store, name), earlier = runs.length - SHOWN_RUNS;
  const lines = runs.slice(-SHOWN_RUNS).map((run) => `${local(run.started)}  ${textOf(run) || "nothing new"}`);
  if (earlier > 0) lines.unshift(`… ${count(earlier, "earlier run")}, which --json gives too`);
  return { value: runs, text: lines.join("\n") || `${name} has not run yet.` };
}

async function run(
  name: string | undefined,
  { flags, options, platform: { store }, signal, say }: Invocation,
): Promise<Output> {
  if (flagsOf(options.grants ?? {}).length) {
    throw usage("A job has only the grants that it was added with. Give them to `schedule add`.");
  }
  const runner = { store, options, signal };
  if (name) {
    const run = await runJob(name, runner, { now: true });
    if (run === "busy") throw busy(name);
    return { value: valueOf(run!.result!) ?? run!.logs };
  }
  if (!flags.due) say(`Watching ${count((await jobNames(store)).length, "job")}. Ctrl-C stops.`);
  const reports: Report[] = [], failed: string[] = [];
  for await (const report of flags.due ? runDue(runner) : runForever(runner)) {
    const fails = "problem" in report || "result" in report && !report.result?.ok;
    const text = "busy" in report
      ? "is still running, so it was not started again"
      : "problem" in report
      ? report.problem.message
      : textOf(report);
    if (flags.json) stdout.write(safeJson({ type: "run", ...report }) + "\n");
    else if (text) {
      (fails || "busy" in report ? stderr : stdout).print(safe(`${local(new Date())} ${report.job}: ${text}`));
    }
    if (flags.due) reports.push(report), fails && failed.push(report.job);
  }
  signal.throwIfAborted();
  if (failed.length) {
    throw new LambkinError("job_failed", `${count(failed.length, "job")} failed: ${failed.join(", ")}.`);
  }
  return { value: reports, text: "" };
}
