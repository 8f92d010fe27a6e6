/**
 * A run that fails leaves its news unseen, so the next run meets the same items. What was already sent about them is
 * remembered until a run succeeds, and the same call then gets its recorded result without being made again.
 */
import { isWorthKeeping, unanswered } from "../../core/capabilities/unanswered.ts";
import type { Action, Capability } from "../../core/capability.ts";
import { fromWire, toWire } from "../../core/sandbox/wire.ts";
import { LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import { oneLine } from "../../memory/text.ts";
import type { Blobs } from "../../memory/transcript/blobs.ts";
import { isEffect } from "../../memory/transcript/steps.ts";
import { watchRewrites } from "./rewrites.ts";
import { adviceOnDoubt, type Scope, type Sent } from "./state.ts";
import { answered, type Work } from "./work.ts";

/** Writing a file again does no harm, and a page must be driven from its start. */
const SENDS = /^(fetch|exec|fs\.append|mcp\..+)$/;
const LISTED = 50;

const describe = ({ summary, body = "" }: Sent) => `${summary} ${oneLine(body, 200)}`.trimEnd();

/** What a failed run sent after it had news. `lost` has the hashes of its calls that failed with no answer. */
export async function sentBy(work: Work, blobs: Blobs, lost: Set<string>): Promise<Sent[]> {
  // Code that uses `job.once` knows better which calls are the same.
  if (answered(work, "job.once").length) return [];
  const sent: Sent[] = [];
  let hasNews = false;
  for (const { call, result } of work.calls) {
    const { name, hash, summary, body } = call;
    const json = result && await blobs.get(result);
    hasNews ||= name === "job.unseen" && json !== undefined && json !== "[]";
    if (!hasNews || !SENDS.test(name) || !isEffect(call)) continue;
    if (!result || result.error && lost.has(hash)) sent.push({ name, hash, summary, body, unknown: true });
    else if (!result.error && isWorthKeeping(name, json && fromWire(json))) {
      sent.push({ name, hash, summary, body, json });
    }
  }
  return sent;
}

/** Makes the capabilities answer from `sent`, each entry once, and note in `lost` the calls that get no answer. */
export function answerFrom(sent: Sent[], capabilities: Map<string, Capability>, job: string, lost: Set<string>): void {
  const left = [...sent];
  const isRewritten = watchRewrites(capabilities);
  for (const [name, capability] of capabilities) {
    if (!SENDS.test(name)) continue;
    capabilities.set(name, {
      ...capability,
      async plan(args, call): Promise<Action> {
        if (name === "fs.append" && isRewritten(args)) return await capability.plan(args, call);
        const hash = fingerprint(toWire(args)!);
        const index = left.findIndex((one) => one.name === name && one.hash === hash);
        const earlier: Sent | undefined = left[index];
        if (earlier?.unknown) {
          const what = `${describe(earlier)} got no answer in an earlier run, and may or may not have happened.`;
          throw new LambkinError("outcome_unknown", what, {
            remedy: { kind: "commandLine", text: adviceOnDoubt(job) },
          });
        }
        if (earlier) {
          left.splice(index, 1);
          const run = () => earlier.json === undefined ? capability.skipped?.(args) : fromWire(earlier.json);
          return { summary: `${earlier.summary} (made by an earlier run)`, risk: "read", run };
        }
        const action = await capability.plan(args, call);
        const run = () => Promise.try(() => action.run()).finally(() => unanswered(call).has(call) && lost.add(hash));
        return { ...action, run };
      },
    });
  }
}

/**
 * Applies the user's decision about the calls that may or may not have happened. With none, here or in work that
 * `resumes`, a retry is of all.
 */
export function decide(sent: Sent[], doubts: Scope["doubts"], { resumes }: { resumes: boolean }): Sent[] {
  const certain = sent.filter(({ unknown }) => !unknown);
  if (doubts === "retry") return resumes || certain.length < sent.length ? certain : [];
  return doubts === "skip" ? sent.map(({ unknown: _, ...done }) => done) : sent;
}

/** A model writes other code each time, so it is told as well. */
export function describeSent(sent: Sent[]): string {
  if (!sent.length) return "";
  const lines = sent.slice(-LISTED).map((one) => `- ${describe(one)}${one.unknown ? " (may have happened)" : ""}`);
  return `An earlier run failed after making these calls. Do not make them again:\n${lines.join("\n")}`;
}
