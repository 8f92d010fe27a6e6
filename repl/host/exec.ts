/** `exec`: one program, with no shell, none of our keys, a time limit, and nothing left running after it. */
import { badArgument, optionsArgument, textArgument } from "../../core/capabilities/arguments.ts";
import { unanswered } from "../../core/capabilities/unanswered.ts";
import type { Call, Capability } from "../../core/capability.ts";
import { commandPrefix, commandText } from "../../core/grants/access.ts";
import { limitError, MB } from "../../core/limits.ts";
import { clip, count } from "../../memory/text.ts";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { joinBytes, toBytes } from "../../memory/store.ts";
import { killGroup, spawnProgram } from "./child.ts";
import { variableName } from "./environment.ts";
import { realPath } from "./files.ts";
import { findProgram, harmlessEnvironment, programName } from "./programs.ts";

interface Job {
  program: string;
  args: string[];
  cwd?: string;
  /** The names of the environment variables that it gets beyond the harmless ones. */
  env: string[];
  stdin?: string | Uint8Array;
  timeoutSeconds: number;
}

const TIMEOUT_SECONDS = 120;
/** How long output may still arrive after the program has ended, from something that left its process group. */
const DRAIN_MS = 1000;

export const exec: Capability = {
  name: "exec",
  signature: "exec(program, args, {cwd, stdin}?): {code, stdout, stderr} // no shell",
  doc: "Runs one program and waits for it. Nothing expands globs, pipes or variables, and it gets none of the user's " +
    `keys. A status other than 0 does not throw. It is stopped after { timeoutSeconds }, ${TIMEOUT_SECONDS} by default. ` +
    '{ env: ["NAME"] } passes it these variables of the user\'s environment.',
  risk: "dangerous",
  plan(args, call) {
    const job = jobOf(args);
    const [secret] = call.secrets.namedIn(job.args.join());
    if (secret) {
      throw new LambkinError("secret_host", `The secret ${secret} goes to its hosts only. Use fetch, not exec.`);
    }
    const { program, stdin } = job;
    const input = stdin instanceof Uint8Array ? count(stdin.length, "byte") : stdin;
    return {
      summary: `run ${commandText([program, ...job.args])}${job.cwd ? ` (in ${job.cwd})` : ""}`,
      access: [
        { kind: "run", resource: program, only: commandPrefix(job.args) },
        ...job.env.map((resource) => ({ kind: "env" as const, resource })),
      ],
      preview: () => input ? `Input:${stdin instanceof Uint8Array ? " " : "\n"}${input}` : "",
      body: input,
      run: () => run(job, call),
    };
  },
};

function jobOf([given, args, options]: unknown[]): Job {
  const program = textArgument(given, "The program");
  const list = args ?? [];
  if (/\s/.test(program) && !findProgram(program)) {
    const [first, ...rest] = program.trim().split(/\s+/);
    throw badArgument(`There is no shell. Pass the arguments apart: exec("${first}", ${JSON.stringify(rest)}).`);
  }
  const isWord = (word: unknown) => typeof word === "number" || typeof word === "string" && !word.includes("\0");
  if (!Array.isArray(list) || !list.every(isWord)) throw badArgument('The arguments are a list of strings: ["-l"].');
  const { cwd, env = [], stdin, timeoutSeconds = TIMEOUT_SECONDS } = optionsArgument(options, "exec", [
    "cwd",
    "env",
    "stdin",
    "timeoutSeconds",
  ]);
  if (!Array.isArray(env)) {
    throw badArgument('env lists the variables to pass on from the user\'s environment: ["CI"].');
  }
  if (stdin != null && typeof stdin !== "string" && !(stdin instanceof Uint8Array)) {
    throw badArgument("stdin is text or bytes.");
  }
  if (typeof timeoutSeconds !== "number" || !(timeoutSeconds > 0 && timeoutSeconds <= 1e6)) {
    throw badArgument("timeoutSeconds is a number above 0, up to a million.");
  }
  return {
    program: programName(program),
    args: list.map(String),
    cwd: cwd == null ? undefined : realPath(textArgument(cwd, "cwd")),
    env: env.map(variableName),
    stdin: stdin ?? undefined,
    timeoutSeconds,
  };
}

function spawn({ program, args, cwd, env, stdin }: Job): Deno.ChildProcess {
  const path = findProgram(program);
  if (!path) throw new LambkinError("not_found", `There is no program ${program} that can be run.`);
  try {
    const granted = env.filter((name) => Deno.env.has(name)).map((name) => [name, Deno.env.get(name)]);
    const options = { args, cwd, clearEnv: true, env: { ...harmlessEnvironment(), ...Object.fromEntries(granted) } };
    return spawnProgram(path, options, stdin === undefined ? undefined : toBytes(stdin));
  } catch (error) {
    // Deno would name the shell that holds the program back.
    const cause = messageOf(error).replace(/^Failed to spawn '.*?': /, "");
    throw new LambkinError("exec_failed", `Cannot run ${program}: ${cause}.`);
  }
}

async function run(job: Job, call: Call): Promise<object> {
  const { signal, limits, secrets } = call;
  const child = spawn(job);
  unanswered(call).add(call);
  const readers = [child.stdout.getReader(), child.stderr.getReader()];
  const kill = () => killGroup(child);
  let stopped: "time" | "size" | undefined;
  let size = 0;
  function stop(limit: typeof stopped): void {
    stopped = limit;
    kill();
  }
  const timer = setTimeout(() => stop("time"), job.timeoutSeconds * 1000);
  signal.addEventListener("abort", kill);

  const output = Promise.all(readers.map(async (reader) => {
    const chunks: Uint8Array[] = [];
    for (let read; stopped !== "size" && !(read = await reader.read()).done;) {
      chunks.push(read.value);
      size += read.value.length;
      if (size > limits.resultMb * MB) stop("size");
    }
    return new TextDecoder().decode(joinBytes(chunks));
  }));
  const { code } = await child.status;
  clearTimeout(timer);
  signal.removeEventListener("abort", kill);
  kill();
  const close = () => Promise.allSettled(readers.map((reader) => reader.cancel()));
  const draining = setTimeout(close, DRAIN_MS);
  const [stdout, stderr] = await output.finally(() => {
    clearTimeout(draining);
    return close();
  });

  if (stopped === "size") {
    throw limitError(limits, "resultMb", (limit) => `${job.program} printed past ${limit}.`);
  }
  if (!stopped && !signal.aborted) unanswered(call).delete(call);
  if (!stopped) return { code, stdout, stderr };
  const said = stdout + stderr && ` It had printed ${JSON.stringify(clip(secrets.scrub(stdout + stderr), 500))}.`;
  throw new LambkinError(
    "exec_timeout",
    `${job.program} was stopped after ${job.timeoutSeconds} s ({ timeoutSeconds }).${said}`,
  );
}
