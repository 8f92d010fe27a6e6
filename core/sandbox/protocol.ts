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
    | { op: "image" | "list" | "weigh" | "abandon" }
    | { op: "restore"; identity: string }
    | { op: "install"; stubs: Stub[] }
    | { op: "forget" | "members"; names: string[] }
    | ({ op: "lose" } & Loss)
    | { op: "start"; start: Start; surroundings: Surroundings }
    /** `json` is the results one after another, each as `deliver` in core/guest/pending.ts takes it. */
    | { op: "deliver"; results: [n: number, chars: number][]; json: string }
  )
  & { budgetMs?: number; bytes?: Uint8Array<ArrayBuffer> };

export type Region = Pick<Intl.ResolvedDateTimeFormatOptions, "timeZone" | "locale">;

export interface Start {
  /** Names the snippet in stack traces. */
  file: string;
  functions: string;
  body: string;
  names: string[];
  skills: { name: string; source: string; override?: boolean }[];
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
  /** What the log says that the eval has read. Past the end of that, it reads afresh. */
  recorded?: Reads;
  /** Nobody wants what it prints. */
  quiet?: boolean;
}

/** An eval that cannot be replayed for want of a file. Without `code`, it is not even known what was evaluated. */
export interface Loss {
  code?: string;
  declared: string[];
  cause: string;
}

/** Everything that the guest did until its job queue was empty. */
export interface Response {
  calls?: GuestCall[];
  timers?: { n: number; ms: number }[];
  /** Timers that were cleared and calls that were cancelled. */
  cleared?: number[];
  logs?: LogSignal[];
  ending?: Ending;
  /** With `ending`: the value as JSON, if it was asked for. */
  json?: string;
  /** What was read afresh. */
  reads?: Reads;
  /** With `ending`: the eval read the clock less often than its record says. */
  unread?: boolean;
  /** The code read a variable whose value went with a missing file. */
  lost?: { name: string; cause: string };
  /** The instance is beyond use, and must be dropped. */
  fatal?: Fatal;
  /** The engine's own time, without that of the way there and back. */
  ms?: number;
  /** With `ending`: how much of the heap is in use. */
  heapBytes?: number;
  /** To `list`, `members`, `weigh`, `install`, `lose` and `restore`; to `image`, its `ImageInfo`. */
  answer?: unknown;
  bytes?: Uint8Array<ArrayBuffer>;
}

/** The `n`th thing that the eval waits for. `args` is JSON text. */
export interface GuestCall {
  n: number;
  name: string;
  args: string;
  /** The fingerprint of the arguments. */
  hash: string;
}

/** An image fits an engine of this identity whose heap is at least this large. */
export interface ImageInfo {
  identity: string;
  heapMb: number;
}

/** How much would be freed by dropping a variable. */
export interface Weight {
  name: string;
  bytes: number;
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
