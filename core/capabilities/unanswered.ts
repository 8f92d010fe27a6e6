import { isRecord } from "../../memory/json.ts";
import { type Call, perEval } from "../capability.ts";

/** The effects of an eval that were sent and have no answer. Once one has ended so, it may or may not have happened. */
export const unanswered = perEval(() => new Set<Call>());
/** The work of a call that is among those while it waits for its answer. */
const working = new WeakMap<Call, Promise<unknown>>();

export function awaitsAnswer<T>(call: Call, work: Promise<T>): Promise<T> {
  working.set(call, work);
  return work;
}

/** Whether any of an eval's effects, other than the `earlier` ones, ends with no answer. It waits for those under way. */
export async function hasLostAnswer(call: Call, earlier: Set<Call>): Promise<boolean> {
  const open = unanswered(call).difference(earlier);
  await Promise.allSettled([...open].map((one) => working.get(one)));
  return !open.isDisjointFrom(unanswered(call));
}

/** A sign-in is made again, since its token expires. */
const TOKEN = /"(access_?)?token"\s*:/i;

/** Whether an effect's result may stand in for making it again. An error status, or a program that failed, may not. */
export function isWorthKeeping(name: string, value: unknown): boolean {
  if (!isRecord(value)) return true;
  if (name === "fetch") return Number(value.status) < 400 && !TOKEN.test(String(value.body));
  return name !== "exec" || value.code === 0;
}
