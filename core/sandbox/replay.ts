/** Evaluates past evals again, answered from the log. Nothing here can reach a capability, the gate or a model. */
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { compile, definitionsOf, parseSnippet } from "./compile/compile.ts";
import type { Instance } from "./instance.ts";
import type { Response } from "./protocol.ts";
import type { EvalRecord } from "../../memory/transcript/records.ts";
import { deliveryOf } from "./wire.ts";

/** Generous, since this machine may be far slower or busier than the one that made the record. */
const budgetMs = ({ outcome }: EvalRecord) => Math.min(10_000 + 20 * outcome!.ms, 2 ** 30);

/** Replays one eval. Gives the reason if it departs from its record; that can leave the instance dead. */
export async function replayEval(
  session: Session,
  instance: Instance,
  record: EvalRecord,
): Promise<string | undefined> {
  const outcome = record.outcome!;
  const awaited = new Set<number>();
  let made = 0;

  function departure({ fatal, calls = [], timers = [] }: Response): string | undefined {
    if (fatal) return fatal.cause === "crash" ? `it crashed: ${fatal.detail}` : `it ran out of ${fatal.cause}`;
    for (const { n } of [...calls, ...timers]) awaited.add(n);
    made += calls.length;
    const other = calls.find(({ n, name, args }) => {
      const call = record.calls.get(n);
      return call?.name !== name || call.hash !== fingerprint(args);
    });
    return other && `it called ${other.name} differently`;
  }

  try {
    const request = await compile(record.eval);
    request.surroundings.recorded = { clock: outcome.clock, answers: outcome.answers };
    let response = await instance.send({ ...request, budgetMs: budgetMs(record) });
    for (const event of record.deliveries) {
      const reason = departure(response);
      if (reason) return reason;
      if (response.ending || !awaited.delete(event.n)) return "it made fewer calls";
      const json = event.type === "tick" ? "" : deliveryOf(await session.log.get(event), event.error);
      response = await instance.send({ op: "deliver", n: event.n, json, budgetMs: budgetMs(record) });
    }
    const { ending, departed } = response;
    const same = ending && !departed && fingerprint(ending.sample) === outcome.digest;
    return departure(response) ?? (same && made === record.calls.size ? undefined : "it came out differently");
  } catch (error) {
    if (error instanceof LambkinError && /^(syntax_error|blob_missing)$/.test(error.code)) return messageOf(error);
    throw error;
  }
}

/** Defines an eval's functions and classes without running the rest, and drops its other names, which it gives. */
export async function restoreFunctions(instance: Instance, record: EvalRecord): Promise<string[]> {
  await instance.send({ op: "abandon" });
  const snippet = await parseSnippet(record.eval.code).catch(() => undefined);
  if (!snippet) return [];
  const definitions = definitionsOf(snippet);
  const { start: { names } } = await compile(record.eval);
  const lost = names.filter((name) => !definitions.some((definition) => definition.name === name));
  await instance.send({ op: "forget", names: lost });
  const code = definitions.map(({ source }) => source).join("\n");
  await instance.send({ ...await compile({ ...record.eval, code, json: false }), budgetMs: budgetMs(record) });
  if (instance.alive) await instance.send({ op: "abandon" });
  return lost;
}
