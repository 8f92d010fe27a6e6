/** Guesses at what was meant, so that a typo gets its remedy and is never taken for something else. */
import { isWithin } from "../../memory/edit_distance.ts";
import { verbsOf } from "./command.ts";
import { COMMANDS, isCommand, loadCommand } from "./registry.ts";

const distance = (a: string, b: string) => [0, 1, 2].find((edits) => isWithin(edits, a, b)) ?? 3;

/** The name that a mistyped or shortened one probably stands for. */
export function suggest(typed: string, names: string[]): string | undefined {
  const word = typed.toLowerCase();
  const [nearest] = names.toSorted((a, b) => distance(word, a) - distance(word, b));
  if (nearest && distance(word, nearest) <= Math.min(2, word.length / 3)) return nearest;
  return names.find((name) => name.startsWith(word)) ?? names.find((name) => word.length > 2 && name.includes(word));
}

/** The subcommand that the first word just misses, unless the words may well be a prompt. */
export async function commandMeant([first, second]: string[]): Promise<string | undefined> {
  const near = Object.keys(COMMANDS).find((one) => one[0] === first[0] && distance(one, first) === 1);
  if (!isCommand(near)) return undefined;
  if (second === undefined) return near.length > 3 ? near : undefined;
  const verbs = verbsOf(await loadCommand(near));
  if (verbs.length) return [...verbs, "list"].includes(second) ? near : undefined;
  // A changed or added letter often makes a word (remind, expert, imports). A dropped or swapped one hardly does.
  const letters = (word: string) => [...word].sort().join("");
  const isTypo = first.length < near.length || letters(first) === letters(near);
  return isTypo && first.length > 2 && first !== "for" ? near : undefined;
}

/**
 * Whether the word `at`, which follows a bare grant, may be meant as its value: `--allow-read ./data` would grant every
 * file, and make the path an argument. `words` start with the `command`, if there is one.
 */
export function couldBeValue(words: string[], at: number, command: string | undefined): boolean {
  const word = words[at];
  const plain = /^[^\s(]+$/.test(word);
  const pathLike = /[.:/]\w|^[./~]/.test(word);
  if (word === "-" || command && at === 0) return false;
  if (command === "eval") return plain && words.length > 2;
  // The word after a command's name is a skill or a verb.
  if (command) return at > 1 ? plain || command === "run" : plain && pathLike;
  const extra = words.length > 1 && words.some((word) => isCommand(word) || /\s/.test(word));
  return plain && !isCommand(word) && (extra || pathLike);
}
