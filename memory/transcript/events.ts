/** Everything that happens in a session. Entries are the transcript (docs/transcript.md); signals only pass by. */
import type { Failure } from "../errors.ts";
import type { Json } from "../json.ts";
import type { Stored } from "./log.ts";
import type { Stamp } from "./format.ts";
import type { Access, Decision, Risk } from "../../core/capability.ts";
import type { Limits } from "../../core/limits.ts";
import type { Progress, Reply, Usage } from "../../core/model/model.ts";

export type Entry =
  /** The system message, frozen until the next one: `text`, then the `index` of skills. */
  | { type: "system"; text: string; index?: string }
  /** The model's note to itself, which outlasts compaction. */
  | { type: "checkpoint"; text: string }
  /** Starts a turn. `context` is what rode on the message to the model, such as relevant facts. */
  | { type: "prompt"; text: string; source: string; context?: string }
  /** What the user typed during the turn. */
  | { type: "steer"; text: string }
  | ({ type: "reply" } & Reply)
  /** Lambkin's own words, to the model, the user or both. `about` names the events that they concern. */
  | { type: "notice"; to: "model" | "user" | "both"; text: string; about?: number[] }
  | CompactionEntry
  /** Ends a turn. `text` is the answer, or says why there is none. */
  | { type: "stop"; reason: StopReason; text: string; code?: string; modelCalls: number; usage: Usage; ms: number }
  /** Installs the guest side of capabilities that are new to the heap, or changed. */
  | { type: "stubs"; stubs: Stub[] }
  | EvalEntry
  /** The `n`th call or timer of the running eval. Without `risk`, it was refused before it ran. */
  | { type: "call"; n: number; name: string; hash: string; summary: string; risk?: Risk; access?: Access[] }
  | ({ type: "return"; n: number; error?: Failure } & Stored)
  | { type: "tick"; n: number }
  | { type: "grant"; access: Access[]; decision: Decision }
  | ({ type: "show"; view: "value" | "table" | "chart" } & Stored)
  | OutcomeEntry
  | { type: "rewind"; to: number };

export type StopReason = "answered" | "steps" | "tokens" | "no_progress" | "cancelled" | "failed" | "crashed";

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
  zone: string;
  locale: string;
  limits: Pick<Limits, "timeoutSeconds" | "waitSeconds" | "heapMb" | "logMb" | "maxCalls">;
  /** Its whole value was taken as JSON, which runs getters and `toJSON`. */
  json?: boolean;
  /** ES modules that load first. Each default export takes the skill's name, unless the session has defined that. */
  skills?: { name: string; source: string }[];
  /** The global functions whose call sites are traced. */
  trace?: string[];
}

export interface OutcomeEntry extends Reads {
  type: "outcome";
  status: "ok" | "threw" | "aborted";
  /** The printed value, or the error as the model reads it. */
  text: string;
  /** A stable code for programs, unless the status is ok. */
  code?: string;
  logs?: string;
  /** Remarks for model and user: shadowed built-ins, cancelled timers, failed calls, what a reader guessed. */
  notes?: string[];
  /** Compute time. */
  ms: number;
  /** Fingerprints the value, for replay to compare. Absent when the eval left no mark on the heap. */
  digest?: string;
  /** An export left out its data, so replay restores its functions only. */
  functionsOnly?: boolean;
  traces?: Record<string, Trace>;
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

/** A line that the running eval printed. It is a `diagnostic` if a console would send it to stderr. */
export type LogSignal = { type: "log"; text: string; diagnostic?: boolean };
export type Signal = Progress | LogSignal;

export type Event = Entry & Stamp;
export type EventOf<Type extends Entry["type"]> = Extract<Event, { type: Type }>;
/** The one stream that every front end renders. */
export type AgentEvent = Event | Signal;
