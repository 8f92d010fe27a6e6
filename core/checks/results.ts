/** Reads back from the transcript what an eval's host calls returned. */
import { isRecord, parseJson } from "../../memory/json.ts";
import type { Event, EventOf, Stored } from "../../memory/transcript/events.ts";
import { type NextPage, nextPageOf } from "../capabilities/net/next_page.ts";
import type { FetchReply } from "../guest/web/fetch_stub.ts";
import { DATA_CALLS } from "./data_calls.ts";
import { type Shape, shapeOfJson, shapeOfTable } from "./shape.ts";

export interface HostResult {
  /** The host function. */
  name: string;
  /** The file or address. */
  source: string;
  failed?: boolean;
  /** The rows, or the JSON that a text holds. It is absent where that is not known. */
  shape?: Shape;
  /** How a response points to its next page, if it has one. */
  next?: NextPage;
}

export interface EvalRun {
  code: string;
  /** What it printed, and its value. */
  output: string;
  results: HostResult[];
}

export type ReadStored = (stored: Stored) => Promise<string | undefined>;

/** An eval with more calls than this is taken to know its data. */
const MAX_CALLS = 100;
/** One check parses no more than this, the newest results first. */
const MAX_CHARS = 16_000_000;

const summarized = new WeakMap<Event, HostResult>();

/** Gives each eval among the events, with its results. */
export async function runsOf(events: Event[], read: ReadStored): Promise<EvalRun[]> {
  const runs: EvalRun[] = [];
  let charsLeft = MAX_CHARS;

  async function resultOf({ name, summary }: EventOf<"call">, returned?: EventOf<"return">): Promise<HostResult> {
    const result = { name, source: summary.replace(/^\S+ /, "") };
    if (!returned || returned.error) return { ...result, failed: true };
    if (name === "fs.lines") return result;
    if (summarized.has(returned) || charsLeft < 0) return summarized.get(returned) ?? result;
    const json = await read(returned).catch(() => undefined) ?? "";
    charsLeft -= json.length;
    summarized.set(returned, { ...result, ...charsLeft >= 0 && summarize(result, parseJson(json)) });
    return summarized.get(returned)!;
  }

  for (let end = events.length, at = end - 1; at >= 0; at--) {
    const start = events[at];
    if (start.type !== "eval") continue;
    const within = events.slice(at, end);
    const returns = new Map(within.filter((event) => event.type === "return").map((event) => [event.n, event]));
    const calls = within.filter((event) => event.type === "call");
    const results: HostResult[] = [];
    for (const call of calls.length > MAX_CALLS ? [] : calls.filter(({ name }) => DATA_CALLS.includes(name))) {
      results.push(await resultOf(call, returns.get(call.n)));
    }
    const outcome = within.find((event) => event.type === "outcome");
    runs.unshift({ code: start.code, output: outcome ? outputOf(outcome) : "", results });
    end = at;
  }
  return runs;
}

/** Code that prints its result ends in `undefined` as a matter of course. */
function outputOf({ logs = "", text }: EventOf<"outcome">): string {
  return logs && text === "undefined" ? logs : `${logs}\n${text}`.trim();
}

function summarize({ name, source }: HostResult, value: unknown): Partial<HostResult> {
  const ofJson = (json: unknown) => json && typeof json === "object" ? shapeOfJson(source, json) : undefined;
  if (typeof value === "string") return { shape: ofJson(parseJson(value)) };
  if (Array.isArray(value)) return { shape: ofJson(value) };
  if (!isRecord(value)) return {};
  if (name === "fetch") {
    const reply = value as unknown as FetchReply;
    const json = typeof reply.body === "string" ? parseJson(reply.body) : undefined;
    // An error's body says nothing about the fields that the code expected.
    if (reply.status >= 300) return {};
    return { shape: ofJson(json), next: nextPageOf(reply.url, new Map(reply.headers).get("link"), json) };
  }
  const { columns, rows } = value;
  if (!Array.isArray(columns) || !Array.isArray(rows)) return {};
  return { shape: shapeOfTable(name === "sql" ? "the query" : source, columns as string[], rows as unknown[][]) };
}
