import { openAgent } from "../../repl/mod.ts";
import { tempFolder } from "./agent.ts";
import { serveModel } from "./model_server.ts";

/** Kills a working process with SIGKILL at `rounds` moments, in one session, then audits the session by a full replay. */
export async function killRounds(rounds, { seed, withinMs }) {
  using folder = tempFolder();
  // The server refuses a history whose calls and results are not paired, which would show as a failure.
  await using server = await serveModel(({ messages }) => {
    const code = /CODE (.*)$/.exec(messages.at(-1).content ?? "")?.[1];
    return code ? { code } : "Done.";
  });
  const report = { acknowledged: 0, cutShort: 0, lost: [], repeated: [], untold: [], failures: [] };
  const acknowledged = [];
  for (let round = 0; round < rounds; round++) {
    seed = seed * 48271 % 2147483647;
    const lines = await runAndKill([folder.path, server.baseUrl, `${round}`], seed % withinMs);
    acknowledged.push(...lines.flatMap((line) => line.id ?? []));
    report.failures.push(...lines.flatMap((line) => line.error?.message ?? []));
  }

  await Deno.remove(`${folder.path}/home/cache`, { recursive: true }).catch(() => {});
  await using agent = await openAgent({ home: `${folder.path}/home` });
  const done = (await agent.eval("globalThis.done ?? []")).value, { events } = await agent.export();
  const ledger = (await Deno.readTextFile(`${folder.path}/ledger`).catch(() => "")).split("\n").filter(Boolean);
  const told = events.filter(({ status }) => status === "aborted").map(({ text }) => text);
  const twice = (ids) => ids.filter((id, index) => ids.indexOf(id) !== index);
  report.failures.push(...events.filter(({ type, about }) => type === "notice" && about).map(({ text }) => text));
  return {
    ...report,
    acknowledged: acknowledged.length,
    cutShort: told.length,
    lost: acknowledged.filter((id) => !done.includes(id)),
    repeated: [...twice(ledger), ...twice(done)],
    untold: ledger.filter((id) => !done.includes(id) && !told.some((text) => text.includes(id))),
  };
}

/** The clock starts at the first acknowledgement, except in every tenth run, which dies while it starts and replays. */
async function runAndKill(args, afterMs) {
  const config = new URL("../../deno.json", import.meta.url).pathname;
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "--no-check", `--config=${config}`, import.meta.resolve("./victim.ts"), ...args],
    stdout: "piped",
  }).spawn();
  let text = "", timer;
  for await (const chunk of child.stdout.pipeThrough(new TextDecoderStream())) {
    text += chunk;
    if (afterMs % 10 === 0 || text.includes("{")) timer ??= setTimeout(() => child.kill("SIGKILL"), afterMs);
  }
  clearTimeout(timer);
  const { signal } = await child.status;
  if (signal !== "SIGKILL") throw new Error(`The process ended by itself: ${text}`);
  return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
}
