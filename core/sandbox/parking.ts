/** Work that waits for a person. The question is logged, the process may end, and the answer resumes the eval. */
import { LambkinError } from "../../memory/errors.ts";
import { clip } from "../../memory/text.ts";
import type { Decision } from "../../memory/transcript/access.ts";
import type { Answer, Question } from "../../memory/transcript/events.ts";
import type { GuestCall } from "./protocol.ts";

const PREVIEW_CHARS = 20_000;
const DECISIONS: Record<string, Decision> = {
  yes: "once",
  y: "once",
  once: "once",
  session: "session",
  always: "always",
};

/** Unwinds a call that needs the user, and then its eval. */
export class Parked extends LambkinError {
  constructor(readonly question: Question) {
    super("waiting", `Waiting for the user: ${question.access ? `allow ${question.summary}?` : question.summary}`);
  }
}

/** Calls that lack the same grants are one question, which shows them all. Others are asked about afterwards. */
export function joinQuestions(questions: Question[]): Question {
  const [first, ...rest] = questions.toSorted((a, b) => a.calls[0].n - b.calls[0].n);
  const subjectOf = ({ name, risk, access }: Question) => JSON.stringify([name, risk, access]);
  const like = [first, ...first.access ? rest.filter((other) => subjectOf(other) === subjectOf(first)) : []];
  const shown = like.map(({ preview = "" }) => clip(preview, PREVIEW_CHARS));
  if (like.length === 1) return { ...first, preview: shown[0] || undefined };
  return {
    ...first,
    calls: like.flatMap(({ calls }) => calls),
    summary: `${first.summary} (and ${like.length - 1} more)`,
    preview: like.map(({ summary }, index) => `${summary}\n${shown[index]}`.trimEnd()).join("\n"),
  };
}

/** The answers that were given about this very call. */
export function answersFor({ n, hash }: GuestCall, answers: Answer[]): Answer[] {
  return answers.filter(({ question }) => question.calls.some((call) => call.n === n && call.hash === hash));
}

/** Any words but a plain yes refuse, and are the reason. */
export function decisionOf({ text }: Answer): { decision: Decision; reason?: string } {
  const word = text.trim().toLowerCase();
  if (Object.hasOwn(DECISIONS, word)) return { decision: DECISIONS[word] };
  return { decision: "no", reason: /^no?$/.test(word) ? undefined : text.trim() };
}
