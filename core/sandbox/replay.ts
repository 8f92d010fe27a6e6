/** Evaluates past evals again, answered from the log. Nothing here can reach a capability, the gate or a model. */
import { LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import { type Blobs, MissingFile } from "../../memory/transcript/blobs.ts";
import type { EvalRecord } from "../../memory/transcript/records.ts";
import { compile, definitionsOf, parseSnippet } from "./compile/compile.ts";
import { drive, ReplayMismatch } from "./driver.ts";
import type { Instance } from "./instance.ts";
import type { Request, Response } from "./protocol.ts";

/** Why an eval did not replay. One that is `damaged` lacks a file, or has read a value that went with one. */
export interface Fault {
  reason: string;
  damaged?: boolean;
  missing?: string;
}

/** Generous, since this machine may be far slower or busier than the one that made the record. */
const budgetMs = ({ outcome }: EvalRecord) => Math.min(10_000 + 20 * outcome!.ms, 2 ** 30);

/** Replays one eval. If it departs from its record, the instance can be left dead. */
export async function replayEval(blobs: Blobs, instance: Instance, record: EvalRecord): Promise<Fault | undefined> {
  let lost: Response["lost"];
  async function send(request: Request): Promise<Response> {
    const response = await instance.send({ ...request, budgetMs: budgetMs(record) });
    const { fatal, reads } = response;
    if ((lost = response.lost)) throw new ReplayMismatch(lost.cause);
    if (fatal) {
      throw new ReplayMismatch(
        fatal.cause === "crash" ? `it crashed: ${fatal.detail}` : `it ran out of ${fatal.cause}`,
      );
    }
    if (reads?.clock) throw new ReplayMismatch("it came out differently");
    return response;
  }

  try {
    const { ending, unread } = await drive(await compile(record.eval), record, { send, blobs });
    if (unread || fingerprint(ending.sample) !== record.outcome!.digest) return { reason: "it came out differently" };
  } catch (error) {
    if (error instanceof MissingFile) return { reason: error.message, damaged: true, missing: error.key };
    if (!(error instanceof LambkinError && /^(departed|syntax_error)$/.test(error.code))) throw error;
    return { reason: error.message, damaged: lost !== undefined };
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
