/** The real command line, in a process of its own with no terminal, no provider key and no model hub. */
import { fileURLToPath } from "node:url";
import { PROVIDERS } from "../../core/model/providers.ts";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
/** Under `deno task test` every package is installed, and a start that does not check them is quicker. */
const INSTALLED = Deno.env.has("LAMBKIN_TEST_BUILDS") ? ["--node-modules-dir=manual", "--no-lock"] : [];
/** What follows `deno` to run Lambkin. */
export const DENO_ARGS = ["run", "-A", "--no-check", ...INSTALLED, `--config=${ROOT}deno.json`, `${ROOT}repl/main.ts`];

const KEYS = PROVIDERS.flatMap(({ keyVariables }) => keyVariables);

const emptyHub = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response("", { status: 404 }));
emptyHub.unref();
const HF_ENDPOINT = `http://127.0.0.1:${emptyHub.addr.port}`;

/** The hub and the cache of models are empty, unless a test gives its own. */
export function environment({ home, env = {} }) {
  if (!home) throw new Error("A test names its own home.");
  const kept = Object.entries(Deno.env.toObject())
    .filter(([name]) => !KEYS.includes(name) && !/^(LAMBKIN_|HF_|INIT_CWD$|TMUX)/.test(name));
  const own = { LAMBKIN_HOME: home, LAMBKIN_MODELS: `${home}/cache/models`, HF_ENDPOINT };
  return { ...Object.fromEntries(kept), NO_COLOR: "1", ...own, ...env };
}

/**
 * Starts `lambkin ARGS`. `stdout` and `stderr` grow as it writes; `done` gives `{code, stdout, stderr}`.
 * Its standard input stays open until `end()`. `await using` kills it if it is still running.
 */
export function spawnLambkin(args, { home, cwd, env }) {
  const child = new Deno.Command(Deno.execPath(), {
    args: [...DENO_ARGS, ...args],
    cwd,
    clearEnv: true,
    env: environment({ home, env }),
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const input = child.stdin.getWriter(), seen = { stdout: "", stderr: "" };
  const collect = async (name) => {
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) seen[name] += text;
  };
  const end = () => input.close().catch(() => {});
  const done = Promise.all([child.status, collect("stdout"), collect("stderr")])
    .then(async ([{ code }]) => (await end(), { code, ...seen }));
  const kill = (signal = "SIGKILL") => {
    try {
      child.kill(signal);
    } catch {
      // It has ended already.
    }
  };
  return Object.assign(seen, {
    pid: child.pid,
    done,
    write: (data) => input.write(typeof data === "string" ? new TextEncoder().encode(data) : data).catch(() => {}),
    end,
    kill,
    [Symbol.asyncDispose]: async () => void (kill(), await done),
  });
}

/** Runs `lambkin ARGS` to its end, with `stdin` (text or bytes) as all of its input. */
export async function lambkin(args, { stdin = "", ...options }) {
  const running = spawnLambkin(args, options);
  if (stdin.length) await running.write(stdin);
  await running.end();
  const { code, stdout, stderr } = await running.done;
  return { code, stdout, stderr };
}

/** The lines of a `--json` run. The last is its result. */
export function jsonLines(stdout) {
  return stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
}
