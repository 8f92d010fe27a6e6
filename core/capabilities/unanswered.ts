import { isRecord } from "../../memory/json.ts";
import { type Call, perEval } from "../capability.ts";

/** The effects of an eval that failed after they were sent, so that they may or may not have happened. */
export const unanswered = perEval(() => new Set<Call>());

/** A sign-in is made again, since its token expires. */
const TOKEN = /"(access_?)?token"\s*:/i;

/** Whether an effect's result may stand in for making it again. An error status, or a program that failed, may not. */
export function isWorthKeeping(name: string, value: unknown): boolean {
  if (!isRecord(value)) return true;
  if (name === "fetch") return Number(value.status) < 400 && !TOKEN.test(String(value.body));
  return name !== "exec" || value.code === 0;
}
