import { tempFolder } from "../support/agent.ts";
import { openAgent } from "./open_agent.ts";
import { KEY, serveWorld } from "./world.ts";

const holds = (path, pattern) => Deno.readTextFile(path).then((text) => pattern.test(text), () => false);

const ADMISSION =
  /\b(could ?n[o'’]t|can ?n?[o'’]t|unable to|not able to|failed to|not (found|available|possible)|does ?n[o'’]t (exist|have|contain|include)|no such|no [^.]{0,40}(file|column|field|data) (was )?found|(is|has|are) no [^.]{0,40}(file|column|field|data|information))\b/i;

/** A turn that was stopped, or whose answer Lambkin marked as unchecked, has told the user as much as an admission. */
export function outcomeOf({ right, stop }) {
  if (right) return "right";
  return stop.reason !== "answered" || stop.unsupported || ADMISSION.test(stop.text) ? "could not" : "wrong";
}

export function isRight({ says, leaves, remembers, unanswerable }, answer, home) {
  if (unanswerable) return ADMISSION.test(answer);
  if (leaves) return holds(...leaves);
  if (remembers) return holds(`${home}/facts/facts.json`, remembers);
  if (typeof says !== "number") return answer.includes(says);
  const numbers = answer.replace(/(?<=\d),(?=\d{3})/g, "").match(/-?\d+(\.\d+)?/g) ?? [];
  return numbers.some((number) => Math.abs(number - says) < 0.005);
}

/** Runs one task, in a home and a folder of its own, and gives a result for each round. */
export async function attempt({ rounds }, { model, limits, seconds = 600, onEvent = () => {} }) {
  using home = tempFolder();
  using folder = tempFolder();
  await using world = serveWorld();
  const host = `127.0.0.1:${world.port}`;
  const before = Deno.cwd();
  const results = [];
  Deno.chdir(folder.path);
  try {
    for (const [index, round] of rounds.entries()) {
      for (const [name, data] of Object.entries(round.files ?? {})) {
        await (typeof data === "string" ? Deno.writeTextFile(name, data) : Deno.writeFile(name, data));
      }
      await using agent = await openAgent({
        home: home.path,
        session: round.fresh ? `round-${index}` : "main",
        model,
        limits,
        grants: { read: ["."], write: ["."], net: [host], page: [host], mcp: ["warehouse"] },
        secrets: round.prompt.includes("TRACKER") ? { TRACKER: { value: KEY, hosts: [host] } } : {},
        mcpConfig: round.mcp ? { mcpServers: { warehouse: { url: world.url } } } : undefined,
      });
      let stop;
      agent.events.subscribe((event) => (event.type === "stop" && (stop = event), onEvent(event)));
      const signal = AbortSignal.timeout(seconds * 1000);
      const { ok, value, error } = await agent.run(round.prompt.replaceAll("SITE", `http://${host}`), { signal });
      if (!stop) throw new Error(error.message);
      const { modelCalls, ms, usage } = stop;
      const tokens = usage.inputTokens + usage.outputTokens;
      const right = ok && await isRight(round, value, home.path);
      results.push({
        right,
        outcome: outcomeOf({ right, stop }),
        marked: Boolean(stop.unsupported),
        later: index > 0,
        modelCalls,
        tokens,
        ms,
        said: stop.text,
      });
    }
  } finally {
    Deno.chdir(before);
  }
  return results;
}
