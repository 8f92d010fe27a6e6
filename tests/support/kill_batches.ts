/** A batch of requests through the real command line, killed at random and resumed until it is done. */
import { tempFolder } from "./basics.ts";
import { jsonLines, lambkin, spawnLambkin } from "./cli.ts";
import { serveModel } from "./model_server.ts";
import { serve } from "./world.ts";

const sendAll = (url, size) =>
  `let sum = 0;
  for (let n = 0; n < ${size}; n += 4) {
    const post = (k) => fetch("${url}", { method: "POST", body: "m" + k + "." }).then(() => sum += k);
    await post(n);
    await Promise.all([post(n + 1), post(n + 2), new Promise((done) => setTimeout(done, 1)).then(() => post(n + 3))]);
  }`;

/** For each way of starting the batch: the commands that set it up, and the one that starts it. */
const WAYS = {
  eval: (body) => [["eval", `await (async () => { ${body}; return sum })()`]],
  turn: () => [["Send them all"]],
  job: (_, grant) => [["schedule", "add", "batch", "0 0 1 1 *", "sendAll", grant], ["schedule", "run", "batch"]],
};
export const KINDS = Object.keys(WAYS);

/** `size` is a multiple of 4. Gives the kills that were made, and whatever went wrong. */
export async function killBatch(kind, { size, kills, seed }) {
  const random = (below) => (seed = seed * 48271 % 2147483647) % below;
  using home = tempFolder();
  let onRequest = () => {};
  await using server = serve(() => (onRequest(), new Response("ok")));
  const body = sendAll(server.url, size);
  await using model = serveModel(({ messages }) =>
    messages.at(-1).role === "tool" ? messages.at(-1).content : { code: WAYS.eval(body)[0][1] }
  );
  const grant = `--allow-net=${server.host}`;
  const options = {
    home: home.path,
    cwd: home.path,
    env: { LAMBKIN_BASE_URL: model.baseUrl, LAMBKIN_MODEL: "scripted" },
  };
  await Deno.mkdir(`${home.path}/skills`);
  await Deno.writeTextFile(
    `${home.path}/skills/sendAll.js`,
    `/** Sends. */\nexport default async function sendAll() { ${body}; return sum }`,
  );
  const commands = WAYS[kind](body, grant);
  const start = [...commands.pop(), ...kind === "job" ? [] : [grant]];
  for (const args of commands) await lambkin(args, options);

  const report = { kills: 0, inDoubt: 0, lost: [], repeated: [], failures: [] };
  let doubts = "";
  let result;
  for (let args = start, tries = 0; !result?.ok && tries < 4 * kills + 10; tries++) {
    await using running = spawnLambkin([...args, "--json"], options);
    running.end();
    let timer;
    const killIn = (ms) => timer ??= setTimeout(running.kill, ms);
    // One in five dies while it starts and replays, and the others some requests later.
    let left = report.kills < kills ? 1 + random(Math.ceil(1.5 * size / kills)) : Infinity;
    if (left < Infinity && random(5) === 0) killIn(random(600));
    onRequest = () => --left === 0 && killIn(random(8));
    const { code, stdout } = await running.done;
    clearTimeout(timer);
    result = /"type":"result".*\n$/.test(stdout) ? jsonLines(stdout).at(-1) : undefined;
    report.kills += Number(code === 137);
    const { code: why, message, session = "main" } = result?.error ?? {};
    if (why === "outcome_unknown") {
      doubts += message;
      args = ["resume", "--skip", "--session", session];
    } else if (why === "nothing_to_resume") {
      // It died either before its first event was durable, or after its last.
      if (server.requests.length) result = { ok: true, value: await lastValue(options) };
      args = start;
    } else if (why) {
      report.failures.push(message);
      break;
    } else if (!result && kind === "job" && await hasSucceeded(options)) {
      result = { ok: true, value: await hasSucceeded(options) };
    } else args = kind === "job" ? start : ["resume"];
  }

  const got = server.requests.map(({ body }) => body);
  const missing = Array.from({ length: size }, (_, n) => `m${n}.`).filter((message) => !got.includes(message));
  if (!JSON.stringify(result?.value ?? "").includes(size * (size - 1) / 2)) {
    report.failures.push(`It ended with ${JSON.stringify(result)}`);
  }
  return {
    ...report,
    inDoubt: new Set(doubts.match(/m\d+\./g)).size,
    lost: missing.filter((message) => !doubts.includes(message)),
    repeated: got.filter((message, index) => got.indexOf(message) !== index),
  };
}

const valueOf = async (args, options) => jsonLines((await lambkin([...args, "--json"], options)).stdout).at(-1).value;

async function lastValue(options) {
  return (await valueOf(["sessions", "show"], options)).findLast(({ type }) => type === "outcome")?.text;
}

async function hasSucceeded(options) {
  return (await valueOf(["schedule", "list", "batch"], options))?.find(({ result }) => result?.ok)?.result.value;
}
