/** Derives a draft from the events of an answered turn. */
import type { Draft, DraftInput, DraftStep } from "../../../memory/drafts.ts";
import type { InputProfile } from "../../../memory/input_profile.ts";
import { clip } from "../../../memory/text.ts";
import type { Event, EventOf, OutcomeEntry } from "../../../memory/transcript/events.ts";
import { type EvalRecord, recordsOf } from "../../../memory/transcript/records.ts";
import { freeNames } from "../code/free_names.ts";
import { namePattern, readLiterals } from "../code/literals.ts";
import type { SessionCode } from "../code/session_code.ts";
import { type Outline, outlineOf } from "../code/snippet_outline.ts";
import { mentions } from "../inputs/changes.ts";
import { namesIn } from "../inputs/named_inputs.ts";
import { keysOf } from "./match.ts";

/** Calls that concern only Lambkin's own memory. They are no part of a job. */
export const BOOKKEEPING = /^(help|checkpoint|(memory|skills)\..*)$/;
const PROMPT_CHARS = 2000;
const MOST_EARLIER_EVALS = 8;
const MOST_EFFECTS = 100;
const VARIABLE =
  /(?<=\b(?:const|let|function) )(?!(?:rows?|lines?|text|header|table|res|response|items?)\b)[A-Za-z]{4,}/g;
const MOST_VARIABLES = 12;

interface Source {
  record: EvalRecord;
  outline: Outline;
}

/** What an eval printed, without Lambkin's own remarks. */
export function printedBy({ logs, text }: OutcomeEntry): string {
  return [logs, text !== "undefined" && text !== logs && text].filter(Boolean).join("\n");
}

const callsOf = ({ calls }: EvalRecord) => [...calls.values()].filter(({ risk }) => risk);

/** The evals of a turn that did some of its work, after those of earlier turns that defined what they use. */
async function sourcesOf(turn: EvalRecord[], sessionCode: SessionCode): Promise<Source[]> {
  const sources: Source[] = [];
  const needed = new Set<string>();
  const first = sessionCode.runs.findLastIndex((run) => run.eval.id < turn[0].eval.id) + 1;
  const earlier = sessionCode.runs.slice(0, first);
  let earlierLeft = MOST_EARLIER_EVALS;
  for (const record of [...earlier, ...turn].reverse()) {
    const { eval: { id, code }, outcome } = record;
    const isOwn = id >= turn[0].eval.id;
    if (!outcome?.digest || !isOwn && (!earlierLeft || ![...needed].some((name) => code.includes(name)))) continue;
    const outline = await outlineOf(code);
    const defined = new Set(outline?.definitions.map(({ name }) => name));
    const calls = callsOf(record);
    const onlyLooksUp = calls.length > 0 && calls.every(({ name }) => BOOKKEEPING.test(name));
    const didWork = isOwn && outcome.status === "ok" && !onlyLooksUp;
    if (!outline || !didWork && defined.isDisjointFrom(needed)) continue;
    if (!isOwn) earlierLeft--;
    sources.unshift({ record, outline });
    if (outcome.status === "ok") defined.forEach((name) => needed.delete(name));
    for (const name of freeNames(outline.program)) needed.add(name);
  }
  return sources;
}

/** A snippet that threw is cut before the statement that did, where the outcome says which that was. */
function stepOf({ record: { eval: { code }, outcome }, outline }: Source): DraftStep {
  if (outcome!.status === "ok") return { code, output: printedBy(outcome!) };
  const { source, program } = outline;
  const failed = program.body.find(({ end }) => source.slice(0, end).split("\n").length >= (outcome!.line ?? Infinity));
  const completed = failed && source.slice(0, failed.start).trimEnd();
  const sharesLine = failed && /\S/.test(source.slice(failed.end).split("\n")[0]);
  return completed && !sharesLine
    ? { code: `${completed}\n;undefined`, output: outcome!.logs ?? "" }
    : { code, output: outcome!.logs ?? "", threw: true };
}

/** Those of the names that the code has in its strings. Each candidate is the ways to read one name. */
async function inputsOf(candidates: string[][], steps: DraftStep[], profiles: InputProfile[]): Promise<DraftInput[]> {
  const read = await Promise.all(steps.map(({ code }) => readLiterals(code)));
  const strings = read.flatMap(({ literals }) => literals.map(({ text }) => text)).join("\n");
  const used = candidates.flatMap((names) => {
    const forms = names.toReversed().flatMap((name) => [name, name.replace(/\/$|\?.*/, "")]);
    return forms.find((name) => namePattern([name]).test(strings)) ?? [];
  });
  // A name with spaces may have been found by its last word too.
  const whole = [...new Set(used)].filter((name) => !used.some((other) => other.endsWith(` ${name}`)));
  return whole.map((name) => {
    const table = profiles.find(({ kind, source }) => kind === "table" && source.endsWith(name));
    return { name, columns: name.includes("://") ? undefined : table?.columns.map(({ name }) => name) };
  });
}

export interface DraftOptions {
  session: string;
  /** The events before the turn, as far as they are loaded. */
  path: Event[];
  sessionCode: SessionCode;
  profiles: InputProfile[];
  /** What the prompt named or came with. */
  named: DraftInput[];
}

/** `turn` starts with its prompt. Undefined if no code of its own did any work. */
export async function makeDraft(turn: Event[], options: DraftOptions): Promise<Draft | undefined> {
  const { session, path, sessionCode, profiles, named } = options;
  const { id, at, text } = turn[0] as EventOf<"prompt">;
  const records = recordsOf(turn);
  const sources = records.length ? await sourcesOf(records, sessionCode) : [];
  if (!sources.length) return undefined;

  const steps = sources.map(stepOf);
  const earlier = sources.map(({ record }) => record).filter((record) => record.eval.id < id);
  const promptBefore = (record: EvalRecord) =>
    path.findLast((event): event is EventOf<"prompt"> => event.type === "prompt" && event.id < record.eval.id)?.text;
  const steered = turn.flatMap((event) => event.type === "steer" ? [event.text] : []);
  const asked = [text, ...steered].join("\n");
  const prompts = [asked, ...earlier.flatMap((record) => promptBefore(record) ?? [])];
  const candidates = [...prompts.flatMap(namesIn), ...named.map(({ name }) => [name])];
  const inputs = (await inputsOf(candidates, steps, profiles))
    .map((input) => ({ ...input, columns: named.find(({ name }) => name === input.name)?.columns ?? input.columns }));
  const calls = [...earlier, ...records].flatMap(callsOf).filter(({ name }) => !BOOKKEEPING.test(name));
  const effects = calls.filter(({ risk }) => risk !== "read").slice(0, MOST_EFFECTS)
    .map(({ name, summary, access = [] }) => ({ name, summary, access }));
  const granted = new Map(
    calls.flatMap(({ access = [] }) => access).map((one) => [`${one.kind} ${one.resource}`, one]),
  );
  const access = [...granted.values()].slice(0, MOST_EFFECTS);
  const draft = { session, id, at, prompt: clip(asked, PROMPT_CHARS), inputs, steps, effects, access, profiles };
  // Code that reaches nothing outside gives the same output again, so there is no use in offering it.
  return calls.length ? indexed(draft) : draft;
}

export function indexed(draft: Draft): Draft {
  const code = draft.steps.map(({ code }) => code).join("\n");
  const used = draft.profiles.filter(({ kind }) => kind === "table")
    .flatMap(({ columns }) => columns.map(({ name }) => name)).filter((name) => mentions(code, name));
  // Variables are often named in other words than the question's. Without an input to go by, they would only blur it.
  const variables = draft.inputs.length ? code.match(VARIABLE)?.slice(0, MOST_VARIABLES) ?? [] : [];
  return { ...draft, keys: keysOf(draft.prompt, draft.inputs, [...used, ...variables]) };
}
