import { resolve } from "node:path";
import type { Access } from "../../core/capability.ts";
import { ALL, covers, flagOf, type Grants, KINDS, parseAccess } from "../../core/grants/access.ts";
import { Gate } from "../../core/grants/gate.ts";
import { Secrets } from "../../core/grants/secrets.ts";
import { readArguments } from "../../core/skills/use/arguments.ts";
import { describe } from "../../memory/skills/doc_and_params.ts";
import { count, oneLine } from "../../memory/text.ts";
import { messageOf } from "../../memory/errors.ts";
import { Library } from "../../memory/skills/library.ts";
import { signature } from "../../memory/skills/signature.ts";
import type { Store } from "../../memory/store.ts";
import { describeEffect } from "../../memory/transcript/unfinished.ts";
import { timeZone } from "../host/time_zone.ts";
import { forgetJob } from "../notify/jobs.ts";
import { openNotices } from "../notify/outbox.ts";
import { dropTargets, keepTargets, readAddresses } from "../notify/targets.ts";
import { HOW_TO_RUN, isWatched } from "../schedule/health.ts";
import { addJob, type Job, jobNames, lastRun, readJob, readRuns, removeJob, type Run } from "../schedule/jobs.ts";
import { textOf } from "../schedule/news.ts";
import { dueAt } from "../schedule/timing.ts";
import { localTime } from "../terminal/text.ts";
import { type Command, type Invocation, misuse, type Output, withVerb } from "./command.ts";
import { requireSaving } from "./checks.ts";

/** Nobody watches a scheduled prompt, so it gets less than a typed one unless its flags say more. */
const BUDGET = { maxSteps: 20, maxTokens: 200_000 };
const SHOWN_RUNS = 20;
const DAILY_TOKENS = 500_000;
const FORMS = "schedule takes add NAME CRON (SKILL [ARG…] | --prompt TEXT | --goal TEXT), list [NAME], rm NAME, " +
  "run [--due | NAME], install or uninstall.";
/** The verb that each flag goes with. */
const VERBS = {
  prompt: "add",
  goal: "add",
  "daily-tokens": "add",
  due: "run",
  retry: "run",
  skip: "run",
  with: "install",
};

export const command: Command = {
  usage: [
    ["schedule [list [NAME]]", "list the jobs, or one job's results and effects"],
    [
      "schedule add NAME CRON SKILL [ARG…]",
      "run a skill at those times, with the --allow flags and --ask-later given here",
    ],
    ["schedule add NAME CRON --prompt TEXT", "or a prompt, within --max-steps and --max-tokens"],
    ["schedule add NAME CRON --goal TEXT", "or a standing goal, within --daily-tokens N, until it is done"],
    ["schedule add … --notify TARGET", "send its news, failures and questions to a URL, command:COMMAND or telegram"],
    ["schedule rm NAME", "delete a job, with its state and results"],
    ["schedule install [--with cron|systemd|launchd] [--yes]", "have the system run due jobs each minute"],
    ["schedule uninstall", "remove that entry"],
    ["schedule run", "stay, and run each job when it is due"],
    ["schedule run --due", "run what is due and exit"],
    ["schedule run NAME [--retry|--skip]", "run one job now, deciding about an effect that is in doubt"],
  ],
  flags: {
    prompt: "string",
    goal: "string",
    "daily-tokens": "string",
    due: "boolean",
    retry: "boolean",
    skip: "boolean",
    with: "string",
    yes: "boolean",
  },
  async run(invocation) {
    const { words, flags, options, platform: { store }, runtime } = invocation;
    const [verb, name, ...rest] = withVerb(words);
    for (const [flag, its] of Object.entries(VERBS)) {
      if (flags[flag] && verb !== its) throw misuse(`--${flag} goes only with \`schedule ${its}\`.`);
    }
    if (options.notify?.length && verb !== "add") throw misuse("A job's --notify is given to `schedule add`.");
    if (verb === "list" && !rest.length) return name ? await results(store, name) : await list(store);
    const fits: Record<string, unknown> = {
      add: rest.length,
      rm: name && !rest.length,
      run: !rest.length,
      install: !name,
      uninstall: !name,
    };
    if (!Object.hasOwn(fits, verb) || !fits[verb]) throw misuse(FORMS);
    requireSaving(options, `schedule ${verb}`);
    if (verb === "rm") return await remove(store, name);
    // Its flags and its folder are a job's own, and the REPL has others.
    if (runtime) throw misuse(`Use \`lambkin schedule ${verb}\` from a shell.`);
    if (verb === "add") return await add(name, rest, invocation);
    if (verb !== "run") {
      return await (await import("./schedule_install.ts"))[verb as "install" | "uninstall"](invocation);
    }
    if (flagsOf(options.grants ?? {}).length) {
      throw misuse("A job has only the grants that it was added with. Give them to `schedule add`.");
    }
    return await (await import("./schedule_run.ts")).run(name, invocation);
  },
};

function flagsOf(grants: Grants): string[] {
  return KINDS.flatMap((kind) =>
    (grants[kind] === true ? [ALL] : grants[kind] || []).map((resource) => flagOf({ kind, resource }))
  );
}

function taskOf(
  [skill, ...args]: string[],
  { prompt, goal, "daily-tokens": tokens }: Invocation["flags"],
): Job["task"] {
  if ([skill, prompt, goal].filter((given) => String(given ?? "").trim()).length !== 1) {
    throw misuse("A job runs either a skill, a --prompt or a --goal.");
  }
  if (tokens !== undefined && !(goal && /^[1-9]\d*$/.test(String(tokens)))) {
    throw misuse("--daily-tokens goes with --goal, and takes a whole number.");
  }
  if (goal) return { prompt: String(goal), goal: { dailyTokens: Number(tokens ?? DAILY_TOKENS) } };
  return skill ? { skill, args } : { prompt: String(prompt) };
}

async function add(name: string, [cron, ...words]: string[], invocation: Invocation): Promise<Output> {
  const { flags, platform: { store }, say } = invocation;
  const [skill] = words;
  const job = jobOf(cron, taskOf(words, flags), invocation);
  const next = dueAt(job);
  const saved = skill ? await new Library(store).get(skill) : undefined;
  if (saved?.kind === "procedure") {
    throw misuse(`${skill} is a procedure in prose, which only a model can follow. Name it in a --prompt.`);
  }
  const params = saved ? describe(saved).params : [];
  if (saved) job.task = { skill, args: readArguments(words.slice(1), params) };
  const lacking = await notGranted(saved?.grants ?? [], job.grants, invocation);
  const addresses = await readAddresses(store, invocation.options.notify);
  const secrets = await Secrets.open(store);
  if (addresses.length) job.notify = await keepTargets(secrets, addresses);
  await addJob(store, name, job).catch(async (error) => {
    await dropTargets(secrets, job.notify ?? []);
    throw error;
  });
  if (params.some(({ path }, at) => path && words[at + 1] === "-")) {
    say(`A job gets no piped input, so name each file that it reads: ${signature(skill, params)}`);
  }
  if (lacking.length) say(`${skill} has used ${lacking.map(flagOf).join(" ")}, which this job does not have.`);
  if (!await isWatched(store)) say(HOW_TO_RUN);
  return {
    value: { name, ...job, next },
    text: `Added ${name}, with ${flagsOf(job.grants).join(" ") || "no grants"}. It is first due at ${localTime(next)}.`,
  };
}

/** A job that is fixed to this command line's flags, folder and time zone. */
function jobOf(cron: string, task: Job["task"], { flags, options }: Invocation): Job {
  const { grants = {}, limits, readOnly, mcpConfig, secrets = {} } = options;
  return {
    format: 1,
    cron: cron.trim(),
    zone: timeZone(),
    added: new Date().toISOString(),
    cwd: Deno.cwd(),
    task,
    grants,
    limits: { ...BUDGET, ...limits },
    readOnly: readOnly || undefined,
    askLater: options.askLater || Boolean(flags.goal) || undefined,
    // System cron has none of this shell's variables.
    model: /^(flag|environment)$/.test(options.sources?.model ?? "") ? options.model : undefined,
    mcpConfig: typeof mcpConfig === "string" ? resolve(mcpConfig) : mcpConfig,
    secrets: Object.fromEntries(Object.entries(secrets).map(([name, { hosts }]) => [name, hosts])),
  };
}

/** Gives what a skill has `used` and the job lacks. An invalid grant is refused now, and not at night. */
async function notGranted(used: string[], grants: Grants, { platform }: Invocation): Promise<Access[]> {
  const granted = await (await Gate.open(platform.store, { grants, fixedGrants: true }, platform.realName)).list();
  return used.map(parseAccess).filter((access) => !granted.some((grant) => covers(grant, access, "read")));
}

async function remove(store: Store, name: string): Promise<Output> {
  const job = await readJob(store, name).catch(() => undefined);
  await removeJob(store, name);
  if (job) await forgetJob(store, name, job);
  return { value: { removed: name }, text: `Deleted ${name}.` };
}

function describeTask({ task }: Job): string {
  if ("skill" in task) return `${task.skill}(${JSON.stringify(task.args).slice(1, -1)})`;
  return `${task.goal ? "goal " : ""}${JSON.stringify(oneLine(task.prompt, 80))}`;
}

function describeNext(next: Date | undefined, last: Run | undefined): string {
  if (!next) return "never, as the goal is done";
  if (last?.question) return `when question ${last.question.id} is answered`;
  return next < new Date() ? `due since ${localTime(next)}` : localTime(next);
}

async function list(store: Store): Promise<Output> {
  const value = [];
  const texts = [];
  for (const name of await jobNames(store)) {
    try {
      const job = await readJob(store, name);
      const last = await lastRun(store, name);
      const next = last?.done ? undefined : dueAt(job, last);
      const unsent = job.notify ? (await openNotices(store).read()).outbox.filter(({ job }) => job === name) : [];
      const backlog = unsent.length
        ? `; ${count(unsent.length, "notice")} not sent yet. ${unsent[0].problem ?? ""}`
        : "";
      value.push({ name, ...job, next, last, unsent: unsent.length || undefined });
      texts.push(
        `${name}  ${job.cron}  ${describeTask(job)}`,
        `  grants  ${flagsOf(job.grants).join(" ") || "none"}`,
        ...job.notify ? [`  notify  ${job.notify.map(({ kind }) => kind).join(", ")}${backlog}`] : [],
        `  next    ${describeNext(next, last)}`,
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
  const runs = await readRuns(store, name);
  const earlier = runs.length - SHOWN_RUNS;
  const lines = runs.slice(-SHOWN_RUNS).flatMap((run) => [
    `${localTime(run.started)}  ${textOf(run) || "nothing new"}`,
    ...(run.effects ?? []).map((effect) => `  ${effect.status.padEnd(7)} ${describeEffect(effect, 100)}`),
  ]);
  if (earlier > 0) lines.unshift(`… ${count(earlier, "earlier run")}, which --json gives too`);
  return { value: runs, text: lines.join("\n") || `${name} has not run yet.` };
}
