import type { Access, Decision, Risk } from "../memory/transcript/access.ts";
import type { ChangeEntry, Picture } from "../memory/transcript/events.ts";
import type { Secrets } from "./grants/secrets.ts";
import type { Host } from "./guest/part.ts";
import type { Limits } from "./limits.ts";

export type { Access, Decision, Risk };

/**
 * The Capability seam: one host function, as the sandbox, the prompt and the gate see it. One that needs more than its
 * `Call` is made by a function that is handed that.
 */
export interface Capability {
  /** Its global name in the sandbox, dotted if it is in a namespace: `fs.read`. */
  name: string;
  /** One line of TypeScript, starting with the name. */
  signature: string;
  /** What `help(name)` adds to the signature. */
  doc: string;
  risk: Risk;
  /** How the prompt lists it: by signature (the default), by name because it is rare, or not at all. */
  listing?: "signature" | "name" | "none";
  /**
   * Checks the arguments and says what the call would do, without doing it. Arguments and results cross as JSON, with
   * Uint8Arrays kept. A `LambkinError` thrown here or in `run` is thrown in the sandbox with its code.
   */
  plan(args: unknown[], call: Call): Action | Promise<Action>;
  /**
   * Makes the value that the sandbox sees, where a plain async function will not do. It runs inside QuickJS as its own
   * text (see `Part`), which transcripts keep, so it may rely on `call` and on standard globals from `host` only.
   * `call.cancel(promise)` fires the signal of the call that gave that promise.
   */
  guest?: (call: never, host: Host) => unknown;
  /** The result of a call that was in doubt, if the user says to take it as done. It may be a promise, and is undefined by default. */
  skipped?(args: unknown[]): unknown;
  /** What it adds to `help(words)` that only it can know, such as a server's tools. `help()` passes no words. */
  help?(words: string | undefined, call: Call): Promise<string | undefined>;
}

/** What is about to happen, as the gate, the user and the transcript are told. */
export interface Intent {
  /** One line: `POST https://example.com/orders`. */
  summary: string;
  /** Where it differs from the capability's own. Anything but `read` is logged durably before it runs. */
  risk?: Risk;
  /** The grants that it needs. With none, it just runs. */
  access?: Access[];
  /** What an approval shows below the summary: a body, a diff. */
  preview?(): string | Promise<string>;
  /** What an effect sends. Its start is logged, so that the user can tell one in doubt from its neighbours. */
  body?: string;
  /** It changes only Lambkin's own bookkeeping, and resuming may make it again unasked. */
  idempotent?: boolean;
}

export interface Action extends Intent {
  run(): unknown;
}

/** One running host call. Its eval holds the sandbox, so it must not wait for another eval of the same session. */
export interface Call {
  /** Fires when its eval is aborted, or the guest cancels it. */
  signal: AbortSignal;
  limits: Limits;
  secrets: Secrets;
  /** The same object for all the calls of one eval. */
  evaluation: Evaluation;
  /** Passes the gate again for something that was not known at the start, such as a redirect. */
  authorize(intent: Intent): Promise<void>;
  /** Whether the gate would allow an access without asking. */
  isGranted(access: Access, risk: Risk): Promise<boolean>;
  /** Puts a question to the user. The work may be parked meanwhile, and the call is then made again. */
  ask(question: string, choices?: string[]): Promise<string>;
  /** Stops the eval's wait limit from counting while the user, or a model, is at work. */
  waitForUser<T>(answer: Promise<T>): Promise<T>;
  /**
   * Adds a remark to the eval's outcome. Of `routine` ones only the first few are kept. One that quotes data goes
   * `to` the user alone.
   */
  note(text: string, options?: { routine?: boolean; to?: "user" }): void;
  /**
   * Waits until the host has room for this many more bytes, which count until the sandbox has the result. If they are
   * `forHeap` as they are, and the calls made together ask for more than the heap holds, the eval is aborted at once.
   */
  hold(bytes: number, options?: { forHeap?: boolean }): Promise<void>;
  /** Shows a picture to the model at its next step. */
  look(name: string, picture: Picture): Promise<void>;
  /** Makes a change to a file durable before it is made, with the bytes that it replaces, so that it can be undone. */
  logChange(change: ChangeEntry, replaced?: Uint8Array): Promise<void>;
}

export interface Evaluation {
  /** Unique among all sessions, and the same after a resume. */
  id: string;
  /** A model wrote the code. */
  byModel: boolean;
}

export interface Approval {
  name: string;
  summary: string;
  risk: Risk;
  /** What is not granted yet, and what "session" or "always" would grant. */
  access: Access[];
  /** What they would grant with `wider`, where that makes sense: a file's folder, a whole program, a whole server. */
  wider?: Access[];
  preview?: string;
}

/**
 * A decision, which may take the wider grant, or give the model the reason for a refusal. Without
 * `wider`, an object grants one command or tool, where a bare decision grants its program or server.
 */
export type Verdict = Decision | { decision: Decision; wider?: boolean; reason?: string };

/** Somebody to ask. Both reject with the signal's reason when the question is withdrawn. */
export interface User {
  approve(approval: Approval, options: { signal: AbortSignal }): Promise<Verdict>;
  ask(question: string, options: { choices?: string[]; signal: AbortSignal }): Promise<string>;
}

/** State that the host calls of one eval share. */
export function perEval<State>(make: () => State): (call: Call) => State {
  const states = new WeakMap<Evaluation, State>();
  return ({ evaluation }) => {
    if (!states.has(evaluation)) states.set(evaluation, make());
    return states.get(evaluation)!;
  };
}

/**
 * Loads a module at its first use. Calls that share one `import()` go on together and in their order, so that the user
 * is asked about them at once; separate ones end whenever they do.
 */
export function lazy<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return () =>
    loading ??= load().catch((error) => {
      loading = undefined;
      throw error;
    });
}
