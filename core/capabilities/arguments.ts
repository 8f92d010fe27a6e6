/** Checks what a snippet passed to a host function. */
import { LambkinError } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import { oneLine } from "../text.ts";

export function badArgument(message: string): LambkinError {
  return new LambkinError("bad_argument", message);
}

/** `what` names the argument: "The path". */
export function textArgument(value: unknown, what: string): string {
  if (typeof value === "string" && value && !value.includes("\0")) return value;
  const seen = oneLine(JSON.stringify(value) ?? "nothing", 60);
  throw badArgument(`${what} must be text, not ${seen}.${seen === "{}" ? " Is an `await` missing?" : ""}`);
}

/** An option that is ignored would be a silent fault, so one that is not `known` is refused. */
export function optionsArgument(value: unknown, name: string, known: string[]): Record<string, unknown> {
  const options = value ?? {};
  if (isRecord(options) && Object.keys(options).every((key) => known.includes(key))) return options;
  throw badArgument(`The options of ${name} are { ${known.join(", ")} }, not ${oneLine(JSON.stringify(value), 80)}.`);
}
