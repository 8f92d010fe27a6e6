/** What model and user are told when the heap fills: which variables hold it, so that they can free them. */
import { MB } from "../limits.ts";
import type { Instance } from "./instance.ts";
import type { Weight } from "./protocol.ts";

/** The warning comes past this share of the heap, whenever an eval has added at least that much. */
const WARN_SHARE = 0.7;
const GROWTH_SHARE = 0.01;
const NAMED = 8;
const BUDGET_MS = 60_000;

export async function fullHeapAdvice(instance: Instance): Promise<string> {
  const { answer = [] } = await instance.send({ op: "weigh", budgetMs: BUDGET_MS });
  const largest = (answer as Weight[]).filter(({ bytes }) => bytes > MB / 2).slice(0, NAMED);
  if (!largest.length) return "";
  const listed = largest.map(({ name, bytes }) => `${name} (${Math.round(bytes / MB)} MB)`).join(", ");
  return `The largest variables are ${listed}. Free those that are no longer needed, as in \`${
    largest[0].name
  } = null\`.`;
}

export async function heapWarning(instance: Instance, bytesBefore: number, bytes: number): Promise<string[]> {
  const limit = instance.heapMb * MB;
  if (bytes < limit * WARN_SHARE || bytes - bytesBefore < limit * GROWTH_SHARE) return [];
  const advice = await fullHeapAdvice(instance);
  return advice ? [`The heap is ${Math.round(100 * bytes / limit)}% full. ${advice}`] : [];
}
