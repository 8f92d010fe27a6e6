/** Going back along a session's steps. */
import { LambkinError } from "../errors.ts";
import { count } from "../text.ts";
import type { Event } from "./events.ts";
import type { Session } from "./session.ts";
import { startsStep } from "./steps.ts";

/** The events of the last turns or direct evals, and the id that a rewind of them goes back to. */
export async function stepsBack(session: Session, steps: number): Promise<{ events: Event[]; to: number }> {
  if (!Number.isInteger(steps) || steps < 1) throw new LambkinError("usage", "Steps are a whole number, 1 or more.");
  await session.loadUntil((path) => path.filter(startsStep).length > steps);
  const starts = session.path.filter(startsStep);
  if (steps > starts.length) {
    throw new LambkinError(
      "nothing_to_rewind",
      `This session has ${count(starts.length, "step")} to undo, not ${steps}.`,
    );
  }
  const to = starts.at(-steps)!.id - 1;
  return { events: session.since(to), to };
}

/** The id that ends the turn or direct eval in which the event `id` lies. */
export async function endOfStep(session: Session, id: number): Promise<number> {
  await session.loadUntil((path) => path[0]?.id <= id);
  const next = session.since(id).find(startsStep);
  return next ? next.id - 1 : session.lastId;
}

export async function countSteps(session: Session): Promise<number> {
  let steps = 0;
  for await (const batch of session.outline()) steps += batch.filter(startsStep).length;
  return steps;
}
