/** Checks what a snippet passed to a host function. */
import { LambkinError } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";

const QUOTED_CHARS = 70;

/** A value as a message shows it: as JSON, and short. */
export function quote(value: unknown): string {
  const json = JSON.stringify(value) ?? "nothing";
  return json.length > QUOTED_CHARS ? json.slice(0, QUOTED_CHARS - 1).toWellFormed() + "…" : json;
}

export function badArgument(message: string): LambkinError {
  return new LambkinError("bad_argument", message);
}

/** `what` names the argument: "The path". */
export function textArgument(value: unknown, what: string): string {
  if (typeof value === "string" && value && !value.includes("\0")) return value;
  const seen = quote(value);
  throw badArgument(`${what} must be text, not ${seen}.${seen === "{}" ? " Is an `await` missing?" : ""}`);
}

/** An option that is ignored would be a silent fault, so one that is not `known` is refused. */
export function optionsArgument(value: unknown, name: string, known: string[]): Record<string, unknown> {
  const options = value ?? {};
  if (isRecord(options) && Object.keys(options).every((key) => known.includes(key))) return options;
  throw badArgument(`The options of ${name} are { ${known.join(", ")} }, not ${quote(value)}.`);
}
