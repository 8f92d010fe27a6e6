/** What the user is told on entering a session, and offered before the first prompt. */
import { startsStep } from "../../memory/transcript/steps.ts";
import { unlessAborted } from "../../core/abort.ts";
import type { Event } from "../../memory/transcript/events.ts";
import type { Runtime } from "../../core/runtime.ts";
import { count, oneLine } from "../../memory/text.ts";
import { listEffects, type Unfinished, unfinishedOf } from "../../memory/transcript/unfinished.ts";
import type { Invocation } from "../commands/command.ts";
import { localModelFile } from "../host/local/local_model.ts";
import { modelText, transcriptText } from "./format.ts";
import type { Front } from "./front.ts";
import { bold, dim, safe } from "./text.ts";

/** A longer replay goes on behind the prompt. */
const REPLAY_WAIT_MS = 700;

export async function greet(front: Front, runtime: Runtime): Promise<void> {
  const { options, screen } = front;
  const { name, path, hasEarlier } = runtime.session;
  const steps = path.filter(startsStep).length;
  const modes = [options.save === false && "not saved", options.readOnly && "read-only"];
  const facts = [modelText(runtime), `session ${name}`, ...modes].filter(Boolean);
  screen.say(`${bold("Lambkin")} ${dim(safe(facts.join(" · ")))}`);
  if (steps) {
    front.say(hasEarlier ? "Resumed. The last step:" : `Resumed after ${count(steps, "step")}. The last:`);
    screen.print(transcriptText(lastStep(path), { columns: screen.size.columns, rows: 4 }));
    await unlessAborted(tellDefined(front, runtime), AbortSignal.timeout(REPLAY_WAIT_MS)).catch(() => {});
  } else {
    front.say("Ask for something, or type /js to write JavaScript yourself. /help lists the rest.");
  }
  const unfinished = unfinishedOf(runtime.session);
  if (unfinished) front.warn(describeUnfinished(unfinished));
  if (needsSetup(front)) front.warn("No model is set up yet. Type /setup to choose one.");
  screen.print("");
}

function describeUnfinished({ question, doubts }: Unfinished): string {
  const givenUp = "Other work gives it up.";
  if (question) {
    const forms = question.access ? "yes|no" : question.choices?.join("|") ?? "TEXT";
    return `It waits for you: ${oneLine(question.summary, 200)}\nType /answer ${question.id} ${forms}. ${givenUp}`;
  }
  if (!doubts.length) return `It was cut off. Type /resume to go on. ${givenUp}`;
  return `It was cut off, and these may or may not have happened: ${listEffects(doubts)}\n` +
    `Type /resume --retry to make them again, or /resume --skip to take them as done. ${givenUp}`;
}

/** Nothing names a model, and the keyless one would first have to be downloaded. */
function needsSetup({ options: { sources, home, save, model } }: Front): boolean {
  const isDefault = sources.model === "default" && [model].flat()[0].name === "local";
  return isDefault && save !== false && !localModelFile("", { home: home! }).path;
}

/** Comes before a prompt, so that nobody at a terminal falls into the download without having seen the choices. */
export async function offerSetup(front: Front, invocation: Invocation): Promise<void> {
  if (!front.user || front.json || !needsSetup(front)) return;
  const { command } = await import("../commands/setup.ts");
  const { text } = await command.run({ ...invocation, words: [], flags: {} });
  front.say(text!);
}

/** A turn is shown by its prompt and its ending alone. */
function lastStep(path: Event[]): Event[] {
  const events = path.slice(path.findLastIndex(startsStep));
  const [start] = events;
  if (start.type !== "prompt") return events;
  const lastOf = (wanted: Event["type"]) => events.filter(({ type }) => type === wanted).slice(-1);
  return [start, ...lastOf("reply"), ...lastOf("stop")];
}

/** Says nothing if the user has begun by the time that the heap is back. */
async function tellDefined(front: Front, runtime: Runtime): Promise<void> {
  const { session } = runtime;
  const from = session.lastId;
  const names = (await runtime.sandbox.list()).map(({ name, kind }) => kind === "value" ? name : `${name}()`);
  const begun = runtime !== front.current || session.since(from).some(startsStep);
  if (names.length && !begun) front.say(`Defined: ${oneLine(names.join(", "), 200)}`);
}
