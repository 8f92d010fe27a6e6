import { createQueue, type Queue } from "../../memory/queue.ts";
import type { User } from "../capability.ts";

const queues = new WeakMap<User, Queue>();

/** Puts one question at a time to a user, whichever calls and agents they come from. */
export function queueQuestion<T>(user: User, question: () => Promise<T>): Promise<T> {
  if (!queues.has(user)) queues.set(user, createQueue());
  return queues.get(user)!(question);
}
