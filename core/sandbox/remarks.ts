/** What model and user are told about an eval, beside its value. */
import type { EvalEntry } from "../../memory/transcript/events.ts";
import { clip, count } from "../../memory/text.ts";
import type { LiveEval } from "./live.ts";
import type { Ending } from "./protocol.ts";

const LOG_CHARS = 4000;
const MOST = { routineNotes: 5, notes: 20, failures: 3 };

export function logsOf({ logs }: LiveEval): string {
  return clip(logs.join("\n"), LOG_CHARS);
}

/** `text` and `logs` are all else that will be read of the eval. */
export function notesOf(
  entry: EvalEntry,
  live: LiveEval,
  ending: Ending,
  { text, logs }: { text: string; logs: string },
): string[] {
  const { shadowed = [], shapes = [], cancelledTimers, unfinished } = ending;
  const loggedItsResult = text === "undefined" && logs && !/undefined|NaN|Promise/.test(logs);
  return [
    ...firstOf(live.routineNotes, MOST.routineNotes),
    ...firstOf(live.notes, MOST.notes),
    ...loggedItsResult ? [] : shapes,
    ...unseenFailures(entry, live, text + logs).map((message) => `A host call failed: ${clip(message, 300)}`),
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
function unseenFailures({ code, skills = [] }: EvalEntry, { failures }: LiveEval, shown: string): string[] {
  const catches = [code, ...skills.map(({ source }) => source)].some((source) => /\bcatch\b|allSettled/.test(source));
  const serious = failures.filter(({ code, effect }) =>
    !catches || effect || /^(not_granted|denied|read_only)$/.test(code)
  );
  return [...new Set(serious.map(({ message }) => message))]
    .filter((message) => !shown.includes(message.slice(0, 30))).slice(0, MOST.failures);
}

function firstOf(notes: Set<string>, most: number): string[] {
  return [...notes].slice(0, most).concat(notes.size > most ? `And ${notes.size - most} more like these.` : []);
}
