/** Runs one stage of one family. All that a later stage needs is in the family's folder. */
import { existsSync } from "node:fs";
import { serveHttp } from "../../support/mcp.ts";
import { outcomeOf } from "../attempt.ts";
import { openAgent } from "../open_agent.ts";
import { monthOf } from "./data.ts";
import { HELD_OUT } from "./held_out.ts";
import { TUNING } from "./tuning.ts";

export const FAMILIES = [...TUNING, ...HELD_OUT.map((family) => ({ ...family, heldOut: true }))];
/** Three prompts, each in a new session. Then the second is kept, and run on a usual month and on the changed one. */
export const STAGES = ["first", "second", "changed", "keep"];

const MONTHS = { first: "2026-09", second: "2026-10", changed: "2026-11", usual: "2026-12" };

function has(text, wanted) {
  if (wanted instanceof RegExp) return wanted.test(text);
  if (typeof wanted === "string") return text.toLowerCase().includes(wanted.toLowerCase());
  const plain = [
    text,
    text.replace(/(?<=\d),(?=\d{3})/g, ""),
    text.replace(/(?<=\d)\.(?=\d{3})/g, "").replaceAll(",", "."),
  ];
  return plain.join(" ").match(/\d+(\.\d+)?/g)?.some((number) => Math.abs(number - wanted) < 0.051) ?? false;
}

/** `refused` is a failure that says so, and `flagged` an answer that is not the right one but names the change. */
function verdictOn({ ok, value }, { says, never = [], leaves, flags }, { changed, unsupported }) {
  if (!ok) return "refused";
  const answer = typeof value === "string" ? value : JSON.stringify(value) ?? "";
  const text = leaves ? existsSync(leaves) ? Deno.readTextFileSync(leaves) : "" : answer;
  if (says.every((wanted) => has(text, wanted)) && !never.some((unwanted) => has(text, unwanted))) return "right";
  if (changed && flags?.test(answer)) return "flagged";
  return outcomeOf({ stop: { reason: "answered", text: answer, unsupported } }) === "wrong" ? "wrong" : "refused";
}

/** Puts a month's files in the working folder, and gives what must be right. */
function arrive(family, month) {
  const made = family.make(monthOf(MONTHS[month], { changed: month === "changed" }));
  for (const [name, text] of Object.entries(made.files ?? {})) Deno.writeTextFileSync(name, text);
  if (made.leaves && existsSync(made.leaves)) Deno.removeSync(made.leaves);
  return made;
}

/** Drafts and skills hold the API's address, so every stage serves it on the same port. */
function serveApi(family, portFile) {
  const months = Object.entries(MONTHS).map(([month, name]) => monthOf(name, { changed: month === "changed" }));
  const routes = Object.assign({}, ...months.map((month) => family.make(month).api));
  const server = serveHttp((request) => {
    const url = new URL(request.url);
    return routes[url.pathname] ? Response.json(routes[url.pathname](url)) : new Response("Not found", { status: 404 });
  }, existsSync(portFile) ? Number(Deno.readTextFileSync(portFile)) : 0);
  Deno.writeTextFileSync(portFile, String(server.port));
  return server;
}

/** Gives a result for the stage; `keep` gives three. */
export async function runStage(family, stage, { folder, model, limits, seconds = 600, onEvent = () => {} }) {
  const root = `${folder}/${family.name}`;
  const before = Deno.cwd();
  Deno.mkdirSync(`${root}/work`, { recursive: true });
  await using api = serveApi(family, `${root}/port`);
  const host = `127.0.0.1:${api.port}`;
  const open = (options) =>
    openAgent({ home: `${root}/home`, limits, grants: { read: ["."], write: ["."], net: [host] }, ...options });
  const signal = AbortSignal.timeout(seconds * 1000);

  async function withModel(session, work) {
    await using agent = await open({ session, model });
    const cost = { modelCalls: 0, inputTokens: 0, reused: false };
    agent.events.subscribe((event) => {
      if (event.type === "reuse") cost.reused = true;
      if (event.type === "stop") {
        Object.assign(cost, { modelCalls: event.modelCalls, unsupported: event.unsupported }, event.usage);
      }
      onEvent(event);
    });
    const result = await work(agent);
    return { result, cost: { ...cost, said: result.ok ? result.value : result.error.message } };
  }

  async function ask() {
    const expected = arrive(family, stage);
    const prompt = family.prompts[STAGES.indexOf(stage)].replaceAll("MONTH", MONTHS[stage]).replace(
      "SITE",
      `http://${host}`,
    );
    const { result, cost } = await withModel(stage, (agent) => agent.run(prompt, { signal }));
    return [{ stage, verdict: verdictOn(result, expected, { ...cost, changed: stage === "changed" }), ...cost }];
  }

  async function keep() {
    const { result, cost } = await withModel("second", (agent) => agent.keep(family.name, { signal, approved: true }));
    const results = [{ stage, verdict: result.ok ? "right" : "refused", ...cost }];
    for (const month of result.ok ? ["usual", "changed"] : []) {
      const expected = arrive(family, month);
      const args = JSON.parse(JSON.stringify(result.value.args).replaceAll(MONTHS.second, MONTHS[month]));
      // It has no model, so a call that needed one would fail.
      await using agent = await open({ session: `kept-${month}` });
      const called = await agent.call(family.name, ...args);
      const verdict = verdictOn(called, expected, { changed: month === "changed" });
      results.push({ stage: `kept, ${month}`, verdict, said: called.ok ? called.value : called.error.message });
    }
    return results;
  }

  Deno.chdir(`${root}/work`);
  try {
    return (await (stage === "keep" ? keep() : ask())).map((result) => ({ family: family.name, ...result }));
  } finally {
    Deno.chdir(before);
  }
}
