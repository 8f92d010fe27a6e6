/**
 * Asking the user. Calls that come together and lack the same grants, or grants in the same folder, are put as one
 * question, so "once" allows just what was shown.
 */
import { messageOf } from "../../memory/errors.ts";
import { clip } from "../../memory/text.ts";
import { unlessAborted } from "../abort.ts";
import { type Access, type Approval, type Call, type Intent, perEval, type Risk, type User } from "../capability.ts";
import { accessKey, distinct, isSame, widen } from "./access.ts";
import { queueQuestion } from "./question_queue.ts";

/** A call that waits for the user. `access` is what it lacks. */
export interface Request {
  name: string;
  risk: Risk;
  access: Access[];
  intent: Intent;
  call: Call;
}

export interface Refusal {
  reason?: string;
}

/** Puts the question about some requests, unless it has been settled meanwhile. It gives nothing if they may run. */
export type Decide = (requests: Request[], signal: AbortSignal) => Promise<Refusal | undefined>;

const PREVIEW_CHARS = 20_000;
/** A question is shown once no like call has joined it for this long. */
const GATHER_MS = 25;

/** An eval's questions. A "no" stands until the eval ends, so that a loop cannot wear the user down. */
const questionsOf = perEval(() => ({
  open: new Map<string, { requests: Request[]; answer: Promise<Refusal | undefined> }>(),
  refused: new Map<string, Refusal>(),
}));

const requestKey = ({ name, risk, access }: Request) => JSON.stringify([name, risk, access.map(accessKey)]);

function questionKey(request: Request): string {
  return requestKey({ ...request, access: request.access.map((one) => one.only ? one : widen(one)) });
}

/** Gives nothing if the call may run. */
export async function joinQuestion(user: User, request: Request, decide: Decide): Promise<Refusal | undefined> {
  const { open, refused } = questionsOf(request.call);
  const refusalOf = (one: Request) => refused.get(requestKey(one));
  if (refusalOf(request)) return refusalOf(request);
  const key = questionKey(request);

  async function put(requests: Request[]): Promise<Refusal | undefined> {
    for (let seen = 0; seen < requests.length;) {
      seen = requests.length;
      await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
    }
    open.delete(key);
    const live = requests.filter((one) => !one.call.signal.aborted && !refusalOf(one));
    const refusal = live.length ? await decide(live, whenAllAbort(live.map(({ call }) => call.signal))) : {};
    if (refusal) live.forEach((one) => refused.set(requestKey(one), refusal));
    return refusal;
  }

  const requests = open.get(key)?.requests ?? [];
  requests.push(request);
  const answer = open.get(key)?.answer ?? queueQuestion(user, () => put(requests));
  open.set(key, { requests, answer });
  const refusal = await unlessAborted(answer, request.call.signal);
  return refusalOf(request) ?? refusal;
}

/** What the user is shown about the requests of one question. */
export async function approvalOf(requests: Request[]): Promise<Approval> {
  const [{ name, risk, intent }] = requests;
  const more = requests.length - 1;
  const previews = await Promise.all(requests.map(async ({ intent, call }) => {
    const text = await Promise.try(() => intent.preview?.() ?? "").catch(messageOf);
    const shown = clip(call.secrets.scrub(text), PREVIEW_CHARS);
    return more ? `${intent.summary}\n${shown}`.trimEnd() : shown;
  }));
  const access = distinct(requests.flatMap(({ access }) => access));
  return {
    name,
    risk,
    access,
    ...access.some((one) => !isSame(one, widen(one))) && { wider: distinct(access.map(widen)) },
    summary: intent.summary + (more ? ` (and ${more} more)` : ""),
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
