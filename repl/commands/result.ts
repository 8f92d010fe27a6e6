/** From the result of a turn or an eval to a command's output. */
import type { Result, Runtime } from "../../core/runtime.ts";
import { LambkinError, unwrap } from "../../memory/errors.ts";
import type { Output } from "./command.ts";

/** Of the last eval. People get what a console would print; programs get JSON, unless it has no word for it, as for NaN. */
export function resultOutput(runtime: Runtime, result: Result): Output {
  const outcome = runtime.session.path.findLast((event) => event.type === "outcome");
  // What code throws is never wrong usage of the command, whatever it calls itself.
  if (!result.ok && result.error.code === "usage" && result.error.message === outcome?.text) {
    throw new LambkinError("bad_argument", outcome.text);
  }
  const value = unwrap(result);
  const { text } = outcome!;
  if (typeof value === "string" || text === "undefined") return { value };
  return Deno.stdout.isTerminal() || value === undefined || value === null ? { value, text } : { value };
}
