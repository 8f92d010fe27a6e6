/** The entries of a transcript. docs/transcript.md describes the format. */
import type { Failure } from "../errors.ts";
import type { Json } from "../json.ts";
import type { Access, Decision, Risk } from "./access.ts";

export type Entry =
  /** The system message, frozen until the next one: `text`, then the `index` of skills. */
  | { type: "system"; text: string; index?: string }
  /** The model's note to itself, which outlasts compaction. */
  | { type: "checkpoint"; text: string }
  /** Starts a turn. `context` went to the model with the message, such as relevant facts. It describes the `tables`. */
  | { type: "prompt"; text: string; source: string; context?: string; tables?: string[] }
  /** What the user typed during the turn. */
  | { type: "steer"; text: string }
  | ({ type: "reply" } & Reply)
  /** Lambkin's own words, to the model, the user or both. `about` names the events that they concern, and `saved` a new skill. */
  | { type: "notice"; to: "model" | "user" | "both"; text: string; about?: number[]; saved?: string }
  /**
   * Earlier work, from the given session and time, was run on this turn's input or shown to the model. A `clean` run
   * ended well, and nothing in it looked off.
   */
  | { type: "reuse"; session: string; from: number; prompt: string; ran: boolean; clean?: boolean }
  /** The model sees this picture with the prompt or the eval's result that it belongs to. */
  | ({ type: "picture"; name: string; blob: string } & Omit<Picture, "bytes">)
  | CompactionEntry
  | StopEntry
  /** Installs the guest side of capabilities that are new to the heap, or changed. */
  | { type: "stubs"; stubs: Stub[] }
  | EvalEntry
  /** What the running eval has read of the clock and of `Intl` since it last waited. */
  | ({ type: "reads" } & Reads)
  | CallEntry
  /** A call's result. One that is `skipped` was in doubt, and the user said to take it as done. */
  | ({ type: "return"; n: number; error?: Failure; skipped?: boolean } & Stored & Notes)
  | { type: "tick"; n: number }
  /** An effect that a sub-agent was about to make. */
  | { type: "delegated"; summary: string; body?: string; access?: Access[] }
  | ChangeEntry
  | { type: "grant"; access: Access[]; decision: Decision }
  | ({ type: "show"; view: "value" | "table" | "chart" } & Stored)
  | OutcomeEntry
  /** Stands for a segment's file that cannot be read: all events up to `last` if `whole`, else some of their reads. */
  | { type: "gap"; last: number; key: string; text: string; whole: boolean }
  | { type: "rewind"; to: number }
  /** Takes back the events after `to`, which had closed unfinished work, so that the work goes on. */
  | { type: "resume"; to: number; answer?: Answer };

/** What the log adds to every entry. Ids rise through the log; `at` is milliseconds since 1970. */
export interface Stamp {
  id: number;
  at: number;
}

export type Event = Entry & Stamp;
export type EventOf<Type extends Entry["type"]> = Extract<Event, { type: Type }>;

/** A JSON value in an event: in place, in the blob of this hash, or an item of a pack. With none, it is undefined. */
export interface Stored {
  value?: Json;
  blob?: string;
  pack?: string;
  item?: number;
}

export interface Reply {
  /** The name of the model that answered. */
  model: string;
  text: string;
  calls: ToolCall[];
  /** The reply did not reach its end, so its text is not an answer. */
  cutOff?: boolean;
  usage?: Usage;
  echo?: Echo;
}

export interface ToolCall {
  /** Never empty, and unique within the session. */
  id: string;
  code: string;
  /** Why this call must not run (an unknown tool, cut-off arguments), in words for the model. */
  fault?: string;
}

/** Opaque fields, such as reasoning signatures, that go back only to the endpoint that made them. */
export interface Echo {
  endpoint: string;
  data: Json;
}

export interface Usage {
  /** Includes the cached ones. */
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  costUsd?: number;
  /** A server reported no counts, so some of these are Lambkin's own estimate. */
  estimated?: boolean;
}

/** A picture that has been scaled for a model. */
export interface Picture {
  bytes: Uint8Array;
  mediaType: "image/png" | "image/jpeg";
  width: number;
  height: number;
}

export type StopReason =
  | "answered"
  | "steps"
  | "tokens"
  | "no_progress"
  | "cancelled"
  | "failed"
  | "crashed"
  | "waiting";

/** Ends a turn. `text` is the answer, or says in full why there is none. */
export interface StopEntry extends Omit<Failure, "code" | "message"> {
  type: "stop";
  reason: StopReason;
  text: string;
  code?: string;
  /** Present where a stop rule ended the turn. */
  report?: StopReport;
  /** Why the answer is not backed by what code read and computed, in words for the user. */
  unsupported?: string;
  /** The turn was cut off or parked, and can go on. */
  resumable?: boolean;
  modelCalls: number;
  usage: Usage;
  ms: number;
}

/** What a turn that was stopped has to show. */
export interface StopReport {
  request: string;
  evals: number;
  failed: number;
  effects: number;
  /** The summaries of the last few effects. */
  lastEffects: string[];
  lastResult?: string;
  checkpoint?: string;
  lastSaid?: string;
}

/** From here on the model sees `summary` for the events up to `through`, and short outputs up to `shrunk`. */
export interface CompactionEntry {
  type: "compaction";
  through: number;
  shrunk: number;
  summary: string;
  /** Pinned beside the summary. */
  task?: string;
  checkpoint?: string;
  heap?: string;
  /** The facts and skills that bear on the turn, where the prompts that brought them have been summarised. */
  context?: string;
  /** Cuts the outputs between `shrunk` and this event. */
  recentChars?: number;
}

export interface Stub {
  name: string;
  /** The text of the capability's `guest` function, if it has one. */
  source?: string;
}

export interface EvalEntry {
  type: "eval";
  code: string;
  /** The tool call that it answers. Without one, the user evaluated it directly. */
  callId?: string;
  seed: number[];
  /** It is missing, or "Etc/Unknown", where the host had no name for it. The eval then runs in UTC. */
  zone?: string;
  locale: string;
  limits: Record<"timeoutSeconds" | "waitSeconds" | "heapMb" | "logMb" | "maxCalls", number>;
  /** The errors by which the guest meets its limits name no flags. Code can catch them, so replay must know. */
  noFlags?: boolean;
  /** Its whole value was taken as JSON, which runs getters and `toJSON`. */
  json?: boolean;
  /**
   * ES modules that load first. Each default export takes the skill's name, unless the session has defined that and
   * the skill does not `override` it.
   */
  skills?: { name: string; source: string; override?: boolean }[];
  /** The global functions whose call sites are traced. */
  trace?: string[];
}

/** The `n`th call or timer of the running eval. Without `risk`, it was refused before it ran. */
export interface CallEntry {
  type: "call";
  n: number;
  name: string;
  hash: string;
  summary: string;
  risk?: Risk;
  access?: Access[];
  /** The start of what an effect sends. */
  body?: string;
  /** It changes only Lambkin's own bookkeeping, and making it again does no harm. */
  idempotent?: boolean;
}

/** What stands at a path. */
export type FileState =
  /** `hash` is the SHA-256 of the bytes. */
  | { kind: "file"; hash: string; mode?: number }
  | { kind: "link"; target: string }
  | { kind: "folder"; mode?: number }
  | { kind: "absent" };

/** A change to a file, logged before it is made. What a file held before is kept as the blob of that hash. */
export type ChangeEntry =
  & { type: "change"; path: string }
  & (
    | { before: FileState; after: FileState }
    /** `bytes` bytes with this hash were added to a file of `offset` bytes. */
    | { appended: { offset: number; bytes: number; hash: string } }
    /** The file was too large to keep, so this cannot be undone. */
    | { unkept: true }
  );

/** What parked work waits for: a grant for some calls, or the answer to an `ask`. */
export interface Question {
  /** The calls that it is about, by their number in the eval and the hash of their arguments. */
  calls: { n: number; hash: string }[];
  name: string;
  summary: string;
  preview?: string;
  /** Present for an approval. */
  risk?: Risk;
  access?: Access[];
  choices?: string[];
}

export interface Answer {
  question: Question;
  text: string;
  /** When the work was parked, and for how long. */
  askedAt?: number;
  waitedMs?: number;
}

export interface Notes {
  /** Remarks for model and user: shadowed built-ins, cancelled timers, failed calls, what a reader guessed. */
  notes?: string[];
  /** Remarks that quote data, and so are for the user alone. */
  userNotes?: string[];
}

export interface OutcomeEntry extends Reads, Notes, Omit<Failure, "code" | "message"> {
  type: "outcome";
  status: "ok" | "threw" | "aborted";
  /** The printed value, or the error as the model reads it. */
  text: string;
  /** A stable code for programs, unless the status is ok. */
  code?: string;
  logs?: string;
  /** Compute time. */
  ms: number;
  /** Fingerprints the value, for replay to compare. Absent when the eval left no mark on the heap. */
  digest?: string;
  /** An export left out its data, so replay restores its functions only. */
  functionsOnly?: boolean;
  traces?: Record<string, Trace>;
  /** The eval was aborted, and the log holds all that it needs to go on. */
  resumable?: boolean;
  /** What it waits for, if its code is `waiting`. */
  question?: Question;
}

/** What an eval read from its surroundings without a host call. */
export interface Reads {
  /** Pairs: milliseconds since the previous pair (the first since 1970), and how often that time was read. */
  clock?: number[];
  /** The host's answers to `Intl`, by the fingerprint of the question. */
  answers?: Record<string, string>;
}

/** How the definition that a name had at the end of an eval fared in it. Counts stop at 20. */
export interface Trace {
  returned: number;
  threw: number;
  /** It was handed to another function. */
  passed: boolean;
  /** Small calls. The eval's host calls numbered from `calls[0]` and below `calls[1]` were made meanwhile. */
  examples: { args: Json[]; value?: Json; calls: [number, number] }[];
}

/** What a model reports while it works. */
export type Progress =
  | { type: "delta"; part: "text" | "reasoning" | "code"; text: string }
  /** The deltas so far are void: the request starts again, or moves on to another model. */
  | { type: "retry"; text: string }
  /** Something slow that is not the reply itself, such as a download. `done` and `total` are bytes. */
  | { type: "status"; text: string; done?: number; total?: number }
  /** Something the user should know, such as a server that silently cuts the prompt. */
  | { type: "warning"; text: string };

/** A line that the running eval printed. It is a `diagnostic` if a console would send it to stderr. */
export type LogSignal = { type: "log"; text: string; diagnostic?: boolean };

/** Signals pass by the listeners of a session, and are never stored. */
export type Signal = Progress | LogSignal;

/** The one stream that every front end renders. */
export type AgentEvent = Event | Signal;
