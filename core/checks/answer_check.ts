/** Tells whether an answer rests on what code has read and computed. */
import { listSome, oneLine } from "../../memory/text.ts";
import type { Event, EventOf } from "../../memory/transcript/events.ts";
import { recordsOf } from "../../memory/transcript/records.ts";
import { outputOf } from "../context/passages.ts";
import type { Message } from "../model/model.ts";
import { picturesIn } from "../model/pictures.ts";
import { unsupportedFigures } from "./figures.ts";
import { sourcesIn } from "./sources.ts";

export interface Unsupported {
  /** What sends the answer back to the model. */
  objection: string;
  /** What the user is told, if the answer stands. */
  warning: string;
}

/** A model counts this many things in an output without code. */
const COUNTABLE = 12;
const RECENT_OUTPUTS = 50;
const MAX_NAMED = 5;
const ADMISSION =
  /\b(no|not|cannot|un(able|reachable|available)|failed|missing|denied|refused|is down|offline)\b|n['’]t\b/i;
/** These calls tell what there is, and read none of it. */
const LISTING = /^(fs\.(list|stat)|help)$/;

interface Grounds {
  path: Event[];
  /** What the model had read when it answered. */
  request: Message[];
  /** Whether a host function exists here. */
  canCall(name: string): boolean;
  /** What was wrong with the last eval, if anything was. */
  flaw?: string;
}

export function checkAnswer(answer: string, { path, request, canCall, flaw }: Grounds): Unsupported | undefined {
  if (flaw) {
    return {
      objection: `That answer may be wrong, as ${flaw}. Correct the code, or say that you cannot find the answer.`,
      warning: `Unchecked: ${flaw}.`,
    };
  }
  const start = path.findLastIndex(({ type }) => type === "prompt");
  // What a picture shows cannot be checked.
  if (start < 0 || request.some((message) => picturesIn(message).length)) return undefined;
  const turn = path.slice(start);
  const prompt = turn[0] as EventOf<"prompt">;
  const outcomes = turn.filter((event) => event.type === "outcome");
  const hasRun = outcomes.length > 0 || turn.some((event) => event.type === "reuse" && event.ran);
  const sources = sourcesIn(prompt.text).filter((name) => canCall(name.includes("://") ? "fetch" : "fs.read"));
  // Without a run, an answer that shows code or asks back makes no claim about data.
  if (!hasRun && (!sources.length || /```|\?\s*$/.test(answer))) return undefined;

  const hasRead = turn.some((event) => event.type === "call" || (event.type === "reuse" && event.ran));
  const unread = hasRead ? [] : sources.filter((name) => !prompt.context?.includes(name) && !isInCode(name, path));
  if (unread.length) {
    return {
      objection: `No code has read ${listed(unread)}. If your answer depends on what is there, read it with code ` +
        "first. If you cannot, say so.",
      warning: `Unchecked: no code read ${listed(unread)} for this answer.`,
    };
  }
  const unreadable = ADMISSION.test(answer)
    ? []
    : failedSources(sources, turn).filter((name) => !answer.includes(name));
  if (unreadable.length) {
    return {
      objection: `${listed(unreadable)} could not be read. Answer the question, or say that you cannot, and why.`,
      warning: `Unchecked: ${listed(unreadable)} could not be read.`,
    };
  }
  const hasFailed = outcomes.length > 0 && outcomes.every(({ status }) => status !== "ok");
  const today = new Date(prompt.at).toISOString().slice(0, 10);
  const figures = unsupportedFigures(answer, `${evidenceIn(request, path)}\n${today}`, hasFailed ? 1 : COUNTABLE);
  if (!figures.length) return undefined;
  return {
    objection: `No output holds ${listed(figures)}. Get each figure from code, or leave it out, or say that you ` +
      "could not work it out. Then give the whole answer again.",
    warning: `Unchecked: no output of the code holds ${listed(figures)}.`,
  };
}

/** The sources that code failed to read, in a turn where it read nothing in their place. */
function failedSources(sources: string[], turn: Event[]): string[] {
  const calls = recordsOf(turn).flatMap(({ calls, deliveries }) =>
    deliveries.filter((event) => event.type === "return").map(({ n, error }) => ({ ...calls.get(n)!, failed: !!error }))
  );
  if (calls.some(({ name, failed }) => !failed && !LISTING.test(name))) return [];
  return sources.filter((name) => calls.some(({ summary, failed }) => failed && summary.includes(name)));
}

function isInCode(name: string, path: Event[]): boolean {
  return path.some((event) =>
    (event.type === "eval" ? event.code : event.type === "call" ? event.summary : "").includes(name)
  );
}

/** The model's own words are no evidence, and neither is a notice about them, which may quote them. */
function evidenceIn(request: Message[], path: Event[]): string {
  const replies = new Set(path.filter(({ type }) => type === "reply").map(({ id }) => id));
  const quoting = path.flatMap((event) =>
    event.type === "notice" && event.about?.some((id) => replies.has(id)) ? event.text : []
  );
  const texts = request.flatMap((message) => {
    return message.role === "assistant" ? message.calls.map(({ code }) => code) : message.text;
  });
  // A compaction may have cut an output whose figures the model had already put in words.
  const outputs = path.filter((event) => event.type === "outcome").slice(-RECENT_OUTPUTS).map(outputOf);
  return quoting.reduce((text, notice) => text.replaceAll(notice, ""), [...texts, ...outputs].join("\n"));
}

function listed(names: string[]): string {
  return listSome(names.map((name) => oneLine(name, 100)), MAX_NAMED);
}
