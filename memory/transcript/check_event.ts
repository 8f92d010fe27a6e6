import { isRecord } from "../json.ts";
import type { Entry } from "./events.ts";

/** A `typeof`, a list of one shape, or an object's fields (with `?` on those that may be absent). */
type Shape = string | [Shape] | { [field: string]: Shape };

const USAGE = { inputTokens: "number", cachedTokens: "number", outputTokens: "number", "costUsd?": "number" };
const ACCESS: Shape = [{ kind: "string", resource: "string" }];
const QUESTION: Shape = { calls: [{ n: "number", hash: "string" }], summary: "string", "access?": ACCESS };
const STORED = { "blob?": "string", "pack?": "string", "item?": "number" };

const SHAPES: Record<Entry["type"], Shape> = {
  system: { text: "string", "index?": "string" },
  checkpoint: { text: "string" },
  prompt: { text: "string", source: "string", "context?": "string" },
  steer: { text: "string" },
  reply: { model: "string", text: "string", calls: [{ id: "string", code: "string" }], "usage?": USAGE },
  notice: { to: "string", text: "string", "about?": ["number"] },
  compaction: { through: "number", shrunk: "number", summary: "string" },
  stop: { reason: "string", text: "string", modelCalls: "number", usage: USAGE, ms: "number" },
  stubs: { stubs: [{ name: "string", "source?": "string" }] },
  eval: {
    code: "string",
    seed: ["number"],
    "zone?": "string",
    locale: "string",
    limits: { heapMb: "number", logMb: "number", maxCalls: "number" },
    "skills?": [{ name: "string", source: "string" }],
    "trace?": ["string"],
  },
  call: { n: "number", name: "string", hash: "string", summary: "string", "access?": ACCESS },
  return: { n: "number", "error?": { code: "string", message: "string" }, ...STORED },
  tick: { n: "number" },
  grant: { access: ACCESS, decision: "string" },
  show: { view: "string", ...STORED },
  outcome: {
    status: "string",
    text: "string",
    ms: "number",
    "logs?": "string",
    "notes?": ["string"],
    "clock?": ["number"],
    "userNotes?": ["string"],
    "question?": QUESTION,
  },
  rewind: { to: "number" },
  resume: { to: "number", "answer?": { question: QUESTION, text: "string" } },
  reuse: { session: "string", from: "number", prompt: "string" },
  picture: { name: "string", blob: "string", mediaType: "string", width: "number", height: "number" },
  reads: { "clock?": ["number"] },
  delegated: { summary: "string" },
  gap: { key: "string", text: "string" },
  change: { path: "string" },
};

/** Gives the path to the first field that does not fit. */
type Test = (value: unknown) => string | undefined;

function compile(shape: Shape): Test {
  if (typeof shape === "string") return (value) => (typeof value as string) === shape ? undefined : "";
  if (Array.isArray(shape)) {
    const test = compile(shape[0]);
    return (value) => Array.isArray(value) && value.every((item) => test(item) === undefined) ? undefined : "";
  }
  const fields = Object.entries(shape).map(([key, shape]) => (
    { name: key.replace("?", ""), optional: key.endsWith("?"), test: compile(shape) }
  ));
  return (value) => {
    if (!isRecord(value)) return "";
    for (const { name, optional, test } of fields) {
      const path = optional && value[name] === undefined ? undefined : test(value[name]);
      if (path !== undefined) return `.${name}${path}`;
    }
  };
}

const TESTS = new Map(Object.entries(SHAPES).map(([type, shape]) => [type, compile(shape)]));

/** Says what is wrong with an event that came from a file, if anything. */
export function checkEvent(event: Record<string, unknown>): string | undefined {
  const test = TESTS.get(String(event.type));
  if (!test) return `there is no event of type ${JSON.stringify(event.type)}`;
  const path = test(event);
  return path && `${event.type}${path} is missing or has the wrong type`;
}
