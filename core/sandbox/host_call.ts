/** One call from the guest, on its way through hook, gate and log to its capability, and back. */
import { type Advise, type Failure, failureOf, LambkinError } from "../../memory/errors.ts";
import type { Queue } from "../../memory/queue.ts";
import { clip, oneLine } from "../../memory/text.ts";
import type { CallEntry, Entry, Notes, Picture, Question } from "../../memory/transcript/events.ts";
import type { EvalRecord } from "../../memory/transcript/records.ts";
import type { Session } from "../../memory/transcript/session.ts";
import type { Access, Action, Call, Capability, Evaluation, Intent, User } from "../capability.ts";
import type { EffectLog } from "../effect_log.ts";
import type { Gate } from "../grants/gate.ts";
import type { Secrets } from "../grants/secrets.ts";
import { queueQuestion } from "../grants/question_queue.ts";
import { type Hooks, runHook } from "../hooks.ts";
import { limitError, type Limits, MB } from "../limits.ts";
import type { Countdown } from "./countdown.ts";
import { answersFor, decisionOf, Parked } from "./parking.ts";
import type { GuestCall } from "./protocol.ts";
import { deliveryOf, fromWire, toWire } from "./wire.ts";

/** What host calls need of their agent. */
export interface CallHost {
  readonly session: Session;
  readonly capabilities: Map<string, Capability>;
  readonly gate: Gate;
  readonly secrets: Secrets;
  readonly limits: Limits;
  readonly platform: { advise?: Advise };
  readonly options: { hooks?: Hooks; user?: User };
  /** The turn in progress. `unanswered` is a question of its model's that nobody was there to answer. */
  readonly turn: { unanswered?: string } | undefined;
  readonly effects: EffectLog;
}

/** What the calls of one eval share. */
export interface CallScope {
  readonly host: CallHost;
  readonly record: EvalRecord;
  readonly evaluation: Evaluation;
  readonly askLater: boolean;
  readonly stopped: AbortSignal;
  readonly slots: Queue;
  readonly waiting: Countdown;
  readonly routineNotes: Set<string>;
  hold(n: number, bytes: number, options: { forHeap?: boolean; signal: AbortSignal }): Promise<void>;
}

/** A host result or a timer's firing, waiting for its turn to be logged and handed to the guest. */
export interface Arrival {
  entry: Extract<Entry, { type: "return" | "tick" }>;
  /** As the guest takes it. */
  json: string;
  effect?: boolean;
  /** It could not simply be had again, so its entry must be durable before the guest acts on it. */
  durable?: boolean;
}

const BODY_CHARS = 2000;

/** A failure of the call is a result like any other. This rejects if the call is parked or the log cannot be written. */
export async function hostCall(guestCall: GuestCall, scope: CallScope, signal: AbortSignal): Promise<Arrival> {
  const { n, name, hash } = guestCall;
  const { session, secrets, limits, capabilities, platform, options: { hooks } } = scope.host;
  const entry: CallEntry = { type: "call", n, name, hash, summary: name };
  const state: CallState = { entry, notes: {}, waited: false };
  let ran = false;
  let json: string | undefined;
  let error: Failure | undefined;
  try {
    const capability = capabilities.get(name);
    if (!capability) throw new LambkinError("not_available", `${name} does not exist here. help() lists what does.`);
    const call = callOf(guestCall, capability, scope, state, signal);
    const args = fromWire(guestCall.args) as unknown[];
    const action = await capability.plan(args, call);
    const risk = action.risk ?? capability.risk;
    entry.summary = oneLine(secrets.scrub(action.summary), 300);
    await runHook(hooks, "beforeCall", { name, args, risk, summary: entry.summary }, signal);
    await call.authorize(action);

    const value = await scope.slots(() => perform({ ...action, risk }, entry, scope, signal));
    ran = risk !== "read";
    await runHook(hooks, "afterCall", { name, args, value }, signal);
    const wire = toWire(secrets.scrubValue(value));
    if (wire && wire.length > limits.resultMb * MB) {
      throw limitError(limits, "resultMb", (limit) => `${name} gave more than ${limit}.`);
    }
    json = wire;
  } catch (thrown) {
    if (thrown instanceof Parked || session.log.failure) throw session.log.failure ?? thrown;
    error = secrets.scrubValue(failureOf(thrown, platform.advise));
    if (ran) {
      error = {
        code: error.code,
        message: `${name} ran, so do not repeat it, but its result is lost: ${error.message}`,
      };
    }
    if (!entry.risk && !scope.stopped.aborted) session.add(entry);
  }
  const stored = scope.stopped.aborted ? {} : await session.blobs.put(json);
  const effect = entry.risk !== undefined && entry.risk !== "read";
  return {
    entry: { type: "return", n, error, ...stored, ...secrets.scrubValue(state.notes) },
    json: deliveryOf(json, error),
    effect,
    durable: effect || state.waited,
  };
}

/** The result of an effect that was in doubt, and that the user has said to take as done. */
export async function skippedCall({ n, name, args }: GuestCall, { capabilities, session }: CallHost): Promise<Arrival> {
  const json = toWire(await capabilities.get(name)?.skipped?.(fromWire(args) as unknown[]));
  const entry = { type: "return", n, skipped: true, ...await session.blobs.put(json) } as const;
  return { entry, json: deliveryOf(json), effect: true, durable: true };
}

/** Logs a call that has been allowed, and runs it. An effect is durable first, so that a crash cannot hide it. */
async function perform(action: Action, entry: CallEntry, { host }: CallScope, signal: AbortSignal): Promise<unknown> {
  const { risk, access, body, idempotent } = action;
  signal.throwIfAborted();
  Object.assign(entry, { risk, access: access?.length ? access : undefined });
  if (risk === "read") host.session.add(entry);
  else {
    Object.assign(entry, { body: body ? clip(host.secrets.scrub(body), BODY_CHARS) : undefined, idempotent });
    await host.effects.logEffect(entry);
    signal.throwIfAborted();
  }
  return await action.run();
}

interface CallState {
  entry: CallEntry;
  notes: Notes;
  /** It has waited for a person or a model. */
  waited: boolean;
}

function callOf(
  guestCall: GuestCall,
  capability: Capability,
  scope: CallScope,
  state: CallState,
  signal: AbortSignal,
): Call {
  const { host, evaluation } = scope;
  const call: Call = {
    signal,
    evaluation,
    limits: host.limits,
    secrets: host.secrets,
    authorize: (intent) =>
      authorize({ ...intent, risk: intent.risk ?? capability.risk }, guestCall, call, scope, state),
    isGranted: (access, risk) => host.gate.isGranted(access, risk),
    ask: (question, choices) => ask(question, choices, guestCall, call, scope),
    waitForUser(answer) {
      // A person can take long, and a kill meanwhile must leave the eval to be resumed. A failure shows at the next write.
      if (!state.waited) host.session.flush().catch(() => {});
      state.waited = true;
      return scope.waiting.pauseFor(answer);
    },
    note(text, { routine, to } = {}) {
      if (routine && !to) scope.routineNotes.add(text);
      else (state.notes[to ? "userNotes" : "notes"] ??= []).push(text);
    },
    // Previews are made together for one question, and would wait for each other.
    hold: (bytes, options) =>
      state.entry.risk ? scope.hold(guestCall.n, bytes, { ...options, signal }) : Promise.resolve(),
    look: (name, picture) => addPicture(host.session, name, picture, signal),
    logChange: (change, replaced) => host.effects.logChange(change, replaced, signal),
  };
  return call;
}

export async function addPicture(session: Session, name: string, { bytes, ...picture }: Picture, signal?: AbortSignal) {
  const blob = await session.blobs.write("blobs", bytes);
  signal?.throwIfAborted();
  session.add({ type: "picture", name, blob, ...picture });
}

/** Passes the gate. What that lacks is settled by an answer that this very call was given while parked, or parks it. */
async function authorize(
  intent: Intent & Required<Pick<Intent, "risk">>,
  guestCall: GuestCall,
  call: Call,
  { host, record, askLater }: CallScope,
  { entry }: CallState,
): Promise<void> {
  const { n, name, hash } = guestCall;
  const { gate, session, turn, secrets, platform, options } = host;
  const { risk } = intent;
  if (turn?.unanswered && risk !== "read" && !intent.idempotent) {
    const why = `nobody has answered "${oneLine(turn.unanswered, 200)}". Say what you need to know, and stop.`;
    throw new LambkinError("no_user", `${oneLine(intent.summary, 200)} was not done, since ${why}`);
  }
  const answers = answersFor(guestCall, record.answers);

  async function settle(access: Access[]) {
    const answer = answers.findLast(({ question }) => JSON.stringify(question.access) === JSON.stringify(access));
    // An effect that is under way, such as a request that was redirected, cannot be made again later.
    if (answer || !askLater || entry.risk && entry.risk !== "read") return answer && decisionOf(answer);
    const preview = await Promise.try(() => intent.preview?.()).catch(() => undefined);
    const shown = secrets.scrubValue({ summary: oneLine(intent.summary, Infinity), preview });
    throw new Parked({ calls: [{ n, hash }], name, risk, access, ...shown });
  }

  const asking = { user: options.user, advise: platform.advise, settle };
  await gate.authorize(name, intent, call, { ...asking, record: (grant) => session.add(grant) });
}

async function ask(
  text: string,
  choices: Question["choices"],
  guestCall: GuestCall,
  call: Call,
  { host: { options: { user }, turn }, record, askLater }: CallScope,
): Promise<string> {
  const { n, name, hash } = guestCall;
  const { signal } = call;
  const answer = answersFor(guestCall, record.answers).at(-1);
  if (answer) return answer.text;
  if (askLater) {
    throw new Parked({ calls: [{ n, hash }], name, ...call.secrets.scrubValue({ summary: text, choices }) });
  }
  if (!user) {
    if (turn) turn.unanswered = text;
    const remedy = {
      kind: "commandLine",
      text: "With --ask-later (askLater), the work waits for the answer.",
    } as const;
    const message = "Nobody is here to ask, and that is not a yes. Do nothing that depends on the answer.";
    throw new LambkinError("no_user", message, { remedy });
  }
  return await call.waitForUser(queueQuestion(user, () => {
    signal.throwIfAborted();
    return user.ask(text, { choices, signal });
  }));
}
