/** What `diff` and `undo` share: their one argument, and their lists. */
import type { FileChange } from "../../core/undo/report.ts";
import { oneLine } from "../../memory/text.ts";
import { misuse } from "../commands/command.ts";

const MAX_LISTED = 20;
const LINE_CHARS = 200;

export const fitsSteps = (words: string[]): boolean => words.length < 2 && /^\d*$/.test(words[0] ?? "");

export function stepsOf(command: string, words: string[]): number {
  const steps = words.length ? Number(words.join(" ")) : 1;
  if (Number.isInteger(steps) && steps > 0) return steps;
  throw misuse(`${command} takes a whole number, 1 or more, not "${words.join(" ")}".`);
}

export function nameOfChange({ path, kind }: FileChange): string {
  return oneLine(path, Infinity) + (kind === "folder" ? "/" : "");
}

/** Gives nothing for an empty list. */
export function titledList(title: string, lines: string[]): string | undefined {
  if (!lines.length) return undefined;
  const more = lines.length > MAX_LISTED ? [`… ${lines.length - MAX_LISTED} more; --json has them all`] : [];
  return [title, ...[...lines.slice(0, MAX_LISTED), ...more].map((line) => oneLine(line, LINE_CHARS))].join("\n  ");
}
