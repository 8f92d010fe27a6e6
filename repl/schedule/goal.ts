/** Standing goals: a prompt whose runs share one session, within a budget for each day, until it is done. */
import type { Capability } from "../../core/capability.ts";
import type { Result } from "../../core/runtime.ts";
import { LambkinError } from "../../memory/errors.ts";
import { count, sessionFlag } from "../../memory/text.ts";
import type { Event } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { lastSteps } from "../../memory/transcript/steps.ts";
import type { Goal, Run } from "./jobs.ts";
import { answered, type Work } from "./work.ts";

const QUIET = "NOTHING_NEW";
/** After this many runs in a row with the same code, a skill is proposed. */
const ALIKE_RUNS = 3;

export const goalContext = (zone: string): string =>
  `This is a standing goal, which you are given on a schedule. It is now ${timeIn(zone, Date.now())}. Your variables ` +
  "and functions last from run to run, and memory.checkpoint(text) keeps your notes. Look afresh each time, and do " +
  `what is due. If there is nothing that the user needs to hear, answer exactly ${QUIET}. Once the goal is reached for ` +
  "good, call job.done() and say so. The user is away: ask() waits for them.";

/** The transcript is its record, so it is as durable as the run. */
export const done: Capability = {
  name: "job.done",
  signature: "job.done() // the goal is reached: no more runs",
  doc: "Ends a standing goal when this run ends.",
  risk: "read",
  plan: () => ({ summary: "the goal is reached", run() {} }),
};

const timeIn = (timeZone: string, at: number) => new Date(at).toLocaleString("sv", { timeZone });

/** What the goal may still spend today. Throws `daily_tokens` if that is nothing. */
export async function tokensLeft(session: Session | undefined, { dailyTokens }: Goal, zone: string): Promise<number> {
  const dayOf = (at: number) => timeIn(zone, at).split(" ")[0];
  const isToday = ({ at }: Event) => dayOf(at) === dayOf(Date.now());
  await session?.loadUntil(([first]) => first && !isToday(first));
  // A turn that will be resumed counts its own replies again.
  const stops = session?.path.filter((event) => event.type === "stop").filter((stop) => !stop.resumable) ?? [];
  const today = stops.slice(stops.findLastIndex((stop) => !isToday(stop)) + 1);
  const spent = today.reduce((sum, { usage }) => sum + usage.inputTokens + usage.outputTokens, 0);
  if (spent < dailyTokens) return dailyTokens - spent;
  const what = `The goal has used ${count(spent, "token")} today, and --daily-tokens is ${dailyTokens}.`;
  throw new LambkinError("daily_tokens", `${what} It goes on tomorrow.`);
}

/** What a goal's run adds to its record. */
export function goalEnding(name: string, session: Session, work: Work, result: Result): Partial<Run> {
  const isDone = answered(work, "job.done").length > 0;
  const isQuiet = result.ok && new RegExp(`^\\W*${QUIET}\\W*$`, "m").test(String(result.value));
  const value = isDone ? "The goal is reached." : undefined;
  const keep = `lambkin skills keep NAME${sessionFlag(session.name)}`;
  const proposal =
    `The last ${ALIKE_RUNS} runs of ${name} ran the same code, so a skill could do this with no model. ` +
    `\`${keep}\` makes it, and shows how to schedule it.`;
  return {
    ...isQuiet && { result: { ok: true, value } },
    ...isDone && { done: true },
    ...result.ok && !isDone && hasJustSettled(session) && { proposal },
  };
}

/** Whether the last runs are alike, and the one before them was not. */
function hasJustSettled({ path }: Session): boolean {
  const [latest, ...earlier] = lastSteps(path, ALIKE_RUNS + 1).steps.map(codeOf).reverse();
  const alike = earlier.findIndex((code) => code !== latest);
  return latest !== "" && (alike < 0 ? earlier.length : alike) === ALIKE_RUNS - 1;
}

function codeOf(turn: Event[]): string {
  return turn.filter((event) => event.type === "eval").map(({ code }) => code).join("\n").replace(/\s+/g, " ");
}
