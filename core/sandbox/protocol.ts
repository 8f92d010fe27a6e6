/** The conversation between a sandbox and its isolate: strictly one request, then its response. */
import type { LogSignal, Reads, Stub, Trace } from "../../memory/transcript/events.ts";

/** The Isolate seam: a place where the engine runs, which can be killed whatever it is doing. */
export interface Isolate {
  /** Rejects if the isolate dies or is killed. */
  request(request: Request): Promise<Response>;
  kill(): Promise<void>;
  /** It has been killed, or has died. */
  readonly ended: boolean;
}

/** What a surface knows about running the engine. */
export interface IsolateSource {
  spawn(): Isolate;
  wasm(): Promise<Uint8Array<ArrayBuffer>>;
  /** As much QuickJS stack as the host's own stack can carry. */
  stackBytes: number;
}

export type Request =
  & (
    | { op: "boot"; heapBytes: number; stackBytes: number }
    | { op: "image" | "list" | "abandon" }
    | { op: "restore"; identity: string }
    | { op: "install"; stubs: Stub[] }
    | { op: "forget" | "members"; names: string[] }
    | { op: "start"; start: Start; surroundings: Surroundings }
    /** `json` is as `deliver` in core/guest/pending.ts takes it. */
    | { op: "deliver"; n: number; json: string }
  )
  & { budgetMs?: number; bytes?: Uint8Array<ArrayBuffer> };

export interface Start {
  /** Names the snippet in stack traces. */
  file: string;
  functions: string;
  body: string;
  names: string[];
  skills: { name: string; source: string }[];
  seed: number[];
  json: boolean;
  /** A model wrote it, and may have guessed at keys. If it gives nothing, the ending shows those that exist. */
  shapes: boolean;
  maxCalls: number;
  callsRefusal: string;
}

export interface Surroundings {
  zone: string;
  locale: string;
  logChars: number;
  logRefusal: string;
  /** In replay, what the eval read the first time. */
  recorded?: Reads;
}

/** Everything that the guest did until its job queue was empty. */
export interface Response {
  calls?: GuestCall[];
  timers?: { n: number; ms: number }[];
  /** Timers that were cleared and calls that were cancelled. */
  cleared?: number[];
  logs?: LogSignal[];
  ending?: Ending;
  /** With `ending`: the value as JSON if it was asked for, and what was read. */
  json?: string;
  reads?: Reads;
  /** In replay: the eval read the clock more or less often than its record says. */
  departed?: boolean;
  /** The instance is beyond use, and must be dropped. */
  fatal?: Fatal;
  /** The engine's own time, without that of the way there and back. */
  ms?: number;
  heapBytes?: number;
  /** To `list`, `members` and `restore`; to `image`, the engine's identity. */
  answer?: unknown;
  bytes?: Uint8Array<ArrayBuffer>;
}

/** The `n`th thing that the eval waits for. `args` is JSON text. */
export interface GuestCall {
  n: number;
  name: string;
  args: string;
}

export interface Fatal {
  cause: "time" | "memory" | "crash";
  detail?: string;
}

export interface Ending {
  ok: boolean;
  text: string;
  stack?: string;
  code?: string;
  sample: string;
  shadowed?: string[];
  shapes?: string[];
  cancelledTimers: number;
  /** Async calls that nobody awaited, and that had not finished. */
  unfinished: number;
  traces?: Record<string, Trace>;
}

/** One global of the session. `text` is a function's source, or a value's printed shape. */
export interface HeapEntry {
  name: string;
  kind: "function" | "skill" | "value";
  text: string;
}
