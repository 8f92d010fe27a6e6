import type { Host } from "./guest/part.ts";
import type { Runtime } from "./runtime.ts";

/** The Capability seam: one host function, as the sandbox, the prompt and the gate see it. */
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
  /** What it adds to `help(words)` that only it can know, such as a server's tools. `help()` passes no words. */
  help?(words: string | undefined, call: Call): Promise<string | undefined>;
}

export type Risk = "read" | "write" | "dangerous";

/** Something that a grant can cover: `--allow-KIND=RESOURCE`. */
export interface Access {
  kind: "read" | "write" | "net" | "get" | "run" | "mcp" | "page";
  resource: string;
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
}

export interface Action extends Intent {
  run(): unknown;
}

/** One running host call. */
export interface Call {
  /** Its eval holds the sandbox, so a call must not wait for this runtime's `run`, `eval` or `heap`. */
  runtime: Runtime;
  /** Fires when its eval is aborted, or the guest cancels it. */
  signal: AbortSignal;
  /** Passes the gate again for something that was not known at the start, such as a redirect. */
  authorize(intent: Intent): Promise<void>;
  /** Stops the eval's wait limit from counting while the user makes up their mind. */
  waitForUser<T>(answer: Promise<T>): Promise<T>;
  /** Adds a remark to the eval's outcome, for model and user. Of `routine` ones only the first few are kept. */
  note(text: string, options?: { routine: boolean }): void;
}

export type Decision = "once" | "session" | "always" | "no";

export interface Approval {
  name: string;
  summary: string;
  risk: Risk;
  /** What is not granted yet, and what "session" or "always" would grant. */
  access: Access[];
  preview?: string;
}

/** Somebody to ask. Both reject with the signal's reason when the question is withdrawn. */
export interface User {
  approve(approval: Approval, options: { signal: AbortSignal }): Promise<Decision>;
  ask(question: string, options: { choices?: string[]; signal: AbortSignal }): Promise<string>;
}
