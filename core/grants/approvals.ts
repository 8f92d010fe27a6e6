/** Asking the user. Calls that lack the same grants are put as one question, so "once" allows just what was shown. */
import { messageOf } from "../../memory/errors.ts";
import { unlessAborted } from "../abort.ts";
import { type Approval, type Call, type Intent, perEval, type User } from "../capability.ts";
import { clip } from "../../memory/text.ts";
import { inTurn } from "./turns.ts";

export type Subject = Pick<Approval, "name" | "risk" | "access">;
type Description = Pick<Approval, "summary" | "preview">;
/** Puts the question, unless it has been settled meanwhile, and says whether the calls may run. */
export type Decide = (describe: () => Promise<Description>, signal: AbortSignal) => Promise<boolean>;

interface Waiting {
  intent: Intent;
  call: Call;
}

const PREVIEW_CHARS = 20_000;
/** A question is shown once no like call has joined it for this long. */
const GATHER_MS = 25;

/** An eval's questions, by subject. A "no" stands until the eval ends, so that a loop cannot wear the user down. */
const questionsOf = perEval(() => ({
  open: new Map<string, { waiting: Waiting[]; allowed: Promise<boolean> }>(),
  refused: new Set<string>(),
}));

export function joinQuestion(user: User, subject: Subject, one: Waiting, decide: Decide): Promise<boolean> {
  const { open, refused } = questionsOf(one.call), key = JSON.stringify(subject), { signal } = one.call;
  if (refused.has(key)) return Promise.resolve(false);

  async function put(waiting: Waiting[]): Promise<boolean> {
    for (let seen = 0; seen < waiting.length;) {
      seen = waiting.length;
      await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    }
    open.delete(key);
    const live = waiting.filter(({ call }) => !call.signal.aborted);
    if (!live.length || refused.has(key)) return false;
    const allowed = await decide(() => describe(live), whenAllAbort(live.map(({ call }) => call.signal)));
    if (!allowed) refused.add(key);
    return allowed;
  }

  const joined = open.get(key), waiting = joined?.waiting ?? [];
  waiting.push(one);
  const allowed = joined?.allowed ?? inTurn(user, () => put(waiting));
  open.set(key, { waiting, allowed });
  return unlessAborted(allowed, signal);
}

async function describe(waiting: Waiting[]): Promise<Description> {
  const more = waiting.length - 1;
  const previews = await Promise.all(waiting.map(async ({ intent, call }) => {
    const text = await Promise.try(() => intent.preview?.() ?? "").catch(messageOf);
    const shown = clip(call.secrets.scrub(text), PREVIEW_CHARS);
    return more ? `${intent.summary}\n${shown}`.trimEnd() : shown;
  }));
  return {
    summary: waiting[0].intent.summary + (more ? ` (and ${more} more)` : ""),
    preview: previews.join("\n") || undefined,
  };
}

function whenAllAbort(signals: AbortSignal[]): AbortSignal {
  const all = new AbortController();
  for (const signal of signals) {
    signal.addEventListener("abort", () => {
      if (signals.every(({ aborted }) => aborted)) all.abort(signal.reason);
    });
  }
  return all.signal;
}
