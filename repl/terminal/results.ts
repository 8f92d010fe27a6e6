/** How a command ends: its result on stdout, or its failure in one line, and the exit status. */
import { advise } from "../host/advise.ts";
import { failureOf } from "../../memory/errors.ts";
import type { Output } from "../commands/command.ts";
import { type Screen, stderr, stdout } from "./screen.ts";
import { red, safe, safeJson, yellow } from "./text.ts";

const FAILED = 1;
const MISUSED = 2;
const LIMITED = 3;
const WAITING = 4;
export const INTERRUPTED = 130;
const LIMIT_CODES = ["timeout", "wait_limit", "out_of_memory", "limit", "steps", "tokens", "no_progress"];

/** Without `--json`. In a pipe, a string `value` is written exactly. */
export function printOutput({ value, text }: Output): void {
  const result = text === undefined ? valueText(value) : safe(text);
  if (!result) return;
  if (stdout.isTerminal) stdout.print(safe(result).replace(/\n$/, ""));
  else stdout.write(result.endsWith("\n") ? result : result + "\n");
}

function valueText(value: unknown = ""): string {
  return typeof value === "string" ? value : safeJson(value, stdout.isTerminal ? 2 : undefined);
}

/** The last line of `--json`. */
export function printResult(value: unknown = null, more: { unsupported?: string } = {}): void {
  stdout.write(safeJson({ type: "result", ok: true, value, ...more }) + "\n");
}

/** Any other line of `--json`. */
export function printJson(line: unknown): void {
  try {
    stdout.write(safeJson(line) + "\n");
  } catch {
    // The result's own write reports it.
  }
}

/** Reports a failure, and gives its exit status. */
export function fail(error: unknown, json: boolean, screen: Screen = stderr): number {
  const { code, message, remedy } = failureOf(error, advise);
  const id = remedy?.kind === "answer" ? remedy.id : undefined;
  const session = remedy?.kind === "resume" ? remedy.session : undefined;
  if (json) printJson({ type: "result", ok: false, error: { code, message, id, session } });
  screen.print((code === "waiting" ? yellow : red)(safe(message)));
  if (code === "usage") return MISUSED;
  if (code === "waiting") return WAITING;
  if (code === "cancelled") return INTERRUPTED;
  return LIMIT_CODES.includes(code) ? LIMITED : FAILED;
}
