/** What model and user are told about an eval, beside its value. */
import type { EvalEntry } from "../../memory/transcript/events.ts";
import { clip, count } from "../../memory/text.ts";
import type { LiveEval } from "./live.ts";
import type { Ending } from "./protocol.ts";

const LOG_CHARS = 4000;
const MOST = { routineNotes: 5, ofOneKind: 5, kinds: 40, failures: 3 };

export function logsOf({ logs }: LiveEval): string {
  return clip(logs.join("\n"), LOG_CHARS);
}

/** `text` and `logs` are all else that will be read of the eval. */
export async function notesOf(
  entry: EvalEntry,
  live: LiveEval,
  ending: Ending,
  { text, logs }: { text: string; logs: string },
): Promise<string[]> {
  const { shadowed = [], shapes = [], cancelledTimers, unfinished } = ending;
  const loggedItsResult = text === "undefined" && logs && !/undefined|NaN|Promise/.test(logs);
  return [
    ...firstOf([...live.routineNotes], MOST.routineNotes),
    ...oneOfEachKind(live.notes),
    ...loggedItsResult ? [] : shapes,
    ...(await unseenFailures(entry, live, text + logs)).map((message) => `A host call failed: ${clip(message, 300)}`),
    ...shadowed.map((name) =>
      `\`${name}\` now hides the built-in, which is still there as ${name === "host" ? "$lambkin" : "host"}.${name}.`
    ),
    ...unfinished ? [`${count(unfinished, "async call")} had no \`await\`, and did not finish.`] : [],
    ...cancelledTimers ? [`${count(cancelledTimers, "timer")} still pending at the end, and cancelled.`] : [],
  ];
}

/**
 * The rejection of a promise that nobody awaits vanishes in the guest, so failed calls are reported from here.
 * But where the code catches, a read that fails is how it finds out that a file is not there yet.
 */
async function unseenFailures(
  { code, skills = [] }: EvalEntry,
  { failures }: LiveEval,
  shown: string,
): Promise<string[]> {
  if (!failures.length) return [];
  const { mayCatch } = await import("./compile/compile.ts");
  const catches = (await Promise.all([code, ...skills.map(({ source }) => source)].map(mayCatch))).includes(true);
  const serious = failures.filter(({ code, effect }) =>
    !catches || effect || /^(not_granted|denied|read_only)$/.test(code)
  );
  return [...new Set(serious.map(({ message }) => message))]
    .filter((message) => !shown.includes(message.slice(0, 30))).slice(0, MOST.failures);
}

/** Many notes that differ only in a name or a number are cut to a few, and never hide one that says something else. */
function oneOfEachKind(notes: Set<string>): string[] {
  const kindOf = (note: string) => note.replace(/"[^"]*"|\S*[\d/\\]\S*|\S+\.\w+\S*/g, "");
  const kinds = [...Map.groupBy(notes, kindOf).values()];
  const hidden = kinds.slice(MOST.kinds).flat().length;
  return kinds.slice(0, MOST.kinds).flatMap((like) => firstOf(like, MOST.ofOneKind))
    .concat(hidden ? `And ${count(hidden, "more warning")} of other kinds. Read fewer files at once to see them.` : []);
}

function firstOf(notes: string[], most: number): string[] {
  return notes.slice(0, most).concat(notes.length > most ? `And ${notes.length - most} more like these.` : []);
}
