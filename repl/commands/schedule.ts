import { resolve } from "node:path";
import type { Access } from "../../core/capability.ts";
import { ALL, covers, flagOf, type Grants, KINDS } from "../../core/grants/access.ts";
import { Gate } from "../../core/grants/gate.ts";
import { readArgument } from "../../core/skills/use/arguments.ts";
import { count, oneLine } from "../../memory/text.ts";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { Library } from "../../memory/skills/library.ts";
import type { Store } from "../../memory/store.ts";
import {
  addJob,
  type Job,
  jobBusy,
  jobNames,
  lastRun,
  readJob,
  readRuns,
  removeJob,
  type Run,
} from "../schedule/jobs.ts";
import { type Report, runDue, runForever } from "../schedule/run_due.ts";
import { runJob } from "../schedule/run_job.ts";
import { dueAt } from "../schedule/timing.ts";
import { printJson } from "../terminal/results.ts";
import { stderr, stdout } from "../terminal/screen.ts";
import { localTime, safe } from "../terminal/text.ts";
import { type Command, type Invocation, misuse, type Output, withVerb } from "./command.ts";
import { valueOf } from "./result.ts";
import { requireSaving } from "./checks.ts";

/** Nobody watches a scheduled prompt, so it gets less than a typed one unless its flags say more. */
const BUDGET = { maxSteps: 20, maxTokens: 200_000 };
const SHOWN_RUNS = 20;
const FORMS =
  "schedule takes add NAME CRON SKILL [ARG…], add NAME CRON --prompt TEXT, list [NAME], rm NAME or run [--due | NAME].";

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
    const { words, flags, options, platform: { store }, runtime } = invocation;
    const [verb, name, ...rest] = withVerb(words);
    if (flags.prompt && verb !== "add") throw misuse("--prompt goes only with `schedule add`.");
    if (flags.due && (verb !== "run" || name)) throw misuse("--due goes only with `schedule run`, and no name.");
    if (verb === "list" && !rest.length) return name ? await results(store, name) : await list(store);
    const adding = verb === "add" && rest.length > 0, removing = verb === "rm" && name && !rest.length;
    if (!adding && !removing && (verb !== "run" || rest.length)) throw misuse(FORMS);
    requireSaving(options, `schedule ${verb}`);
    if (removing) return await remove(store, name);
    // Its flags and its folder are a job's own, and the REPL has others.
    if (runtime) throw misuse(`Use \`lambkin schedule ${verb}\` from a shell.`);
    return adding ? await add(name, rest, invocation) : await run(name, invocation);
  },
};

function flagsOf(grants: Grants): string[] {
  return KINDS.flatMap((kind) =>
    (grants[kind] === true ? [ALL] : grants[kind] || []).map((resource) => flagOf({ kind, resource }))
  );
}

async function add(name: string, [cron, skill, ...args]: string[], invocation: Invocation): Promise<Output> {
  const { flags, platform: { store }, say } = invocation, prompt = String(flags.prompt ?? "");
  const job = jobOf(cron, skill ? { skill, args: args.map(readArgument) } : { prompt }, invocation), next = dueAt(job);
  if (Boolean(skill) === Boolean(prompt.trim())) throw misuse("A job runs either a skill or a --prompt.");
  const saved = skill ? await new Library(store).get(skill) : undefined;
  if (saved?.kind === "procedure") {
    throw misuse(`${skill} is a procedure in prose, which only a model can follow. Name it in a --prompt.`);
  }
  const lacking = await notGranted(saved?.grants ?? [], job.grants, invocation);
  await addJob(store, name, job);
  if (lacking.length) say(`${skill} has used ${lacking.map(flagOf).join(" ")}, which this job does not have.`);
  say("Jobs run while `lambkin schedule run` does, or when system cron calls `lambkin schedule run --due`.");
  return {
    value: { name, ...job, next },
    text: `Added ${name}, with ${flagsOf(job.grants).join(" ") || "no grants"}. It is first due at ${localTime(next)}.`,
  };
}

/** A job that is fixed to this command line's flags, folder and time zone. */
function jobOf(cron: string, task: Job["task"], { flags, options, platform }: Invocation): Job {
  const { grants = {}, limits, readOnly, mcpConfig, secrets = {} } = options;
  return {
    format: 1,
    cron: cron.trim(),
    zone: new Intl.DateTimeFormat().resolvedOptions().timeZone,
    added: new Date().toISOString(),
    cwd: Deno.cwd(),
    task,
    grants,
    limits: { ...BUDGET, ...limits },
    readOnly: readOnly || undefined,
    // System cron has none of this shell's variables.
    model: flags.model || flags["base-url"] || platform.env?.("LAMBKIN_MODEL") ? options.model : undefined,
    mcpConfig: typeof mcpConfig === "string" ? resolve(mcpConfig) : mcpConfig,
    secrets: Object.fromEntries(Object.entries(secrets).map(([name, { hosts }]) => [name, hosts])),
  };
}

/** Of what a skill has `used`, each as KIND=RESOURCE. A grant that is not one is refused now, and not at night. */
async function notGranted(used: string[], grants: Grants, { platform }: Invocation): Promise<Access[]> {
  const granted = await (await Gate.open(platform.store, { grants, fixedGrants: true }, platform.realName)).list();
  return used.flatMap((text) => {
    const [, kind, resource] = /^(\w+)=?(.*)/s.exec(text)!, access = { kind, resource } as Access;
    return granted.some((grant) => covers(grant, access, "read")) ? [] : [access];
  });
}

async function remove(store: Store, name: string): Promise<Output> {
  await removeJob(store, name);
  return { value: { removed: name }, text: `Deleted ${name}.` };
}

/** Nothing for a run that has no news, so that cron sends no mail. */
function textOf({ result, logs }: Run): string {
  if (!result) return "running, or cut short";
  if (!result.ok) return `failed: ${result.error.message}`;
  const { value } = result, empty = value == null || Array.isArray(value) && !value.length;
  if (empty) return logs ?? "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

async function list(store: Store): Promise<Output> {
  const value = [], texts = [];
  for (const name of await jobNames(store)) {
    try {
      const job = await readJob(store, name), last = await lastRun(store, name);
      const { task } = job, next = dueAt(job, last);
      const what = "prompt" in task
        ? JSON.stringify(oneLine(task.prompt, 80))
        : `${task.skill}(${JSON.stringify(task.args).slice(1, -1)})`;
      value.push({ name, ...job, next, last });
      texts.push(
        `${name}  ${job.cron}  ${what}`,
        `  grants  ${flagsOf(job.grants).join(" ") || "none"}`,
        `  next    ${next < new Date() ? `due since ${localTime(next)}` : localTime(next)}`,
        ...last ? [`  last    ${localTime(last.started)}  ${oneLine(textOf(last), 200) || "nothing new"}`] : [],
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
  const lines = runs.slice(-SHOWN_RUNS).map((run) => `${localTime(run.started)}  ${textOf(run) || "nothing new"}`);
  if (earlier > 0) lines.unshift(`… ${count(earlier, "earlier run")}, which --json gives too`);
  return { value: runs, text: lines.join("\n") || `${name} has not run yet.` };
}

async function run(
  name: string | undefined,
  { flags, options, platform: { store }, signal, say }: Invocation,
): Promise<Output> {
  if (flagsOf(options.grants ?? {}).length) {
    throw misuse("A job has only the grants that it was added with. Give them to `schedule add`.");
  }
  const runner = { store, options, signal };
  if (name) {
    const run = await runJob(name, runner, { now: true });
    if (run === "busy") throw jobBusy(name);
    return { value: valueOf(run!.result!) ?? run!.logs };
  }
  if (!flags.due) say(`Watching ${count((await jobNames(store)).length, "job")}. Ctrl-C stops.`);
  const reports: Report[] = [];
  for await (const report of flags.due ? runDue(runner) : runForever(runner)) {
    if (flags.json) printJson({ type: "run", ...report });
    else tell(report);
    if (flags.due) reports.push(report);
  }
  signal.throwIfAborted();
  const failed = reports.filter(hasFailed).map(({ job }) => job);
  if (!failed.length) return { value: reports, text: "" };
  throw new LambkinError("job_failed", `${count(failed.length, "job")} failed: ${failed.join(", ")}.`);
}

function hasFailed(report: Report): boolean {
  return "problem" in report || "result" in report && !report.result?.ok;
}

function tell(report: Report): void {
  const line = (text: string) => safe(`${localTime(new Date())} ${report.job}: ${text}`);
  if ("busy" in report) return stderr.print(line("is still running, so it was not started again"));
  const text = "problem" in report ? report.problem.message : textOf(report);
  if (text) (hasFailed(report) ? stderr : stdout).print(line(text));
}
