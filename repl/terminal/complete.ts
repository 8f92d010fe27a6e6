import { PROVIDERS } from "../../core/model/providers.ts";
import type { Runtime } from "../../core/runtime.ts";
import { listSessions } from "../../memory/transcript/format.ts";
import { expandHome } from "../args.ts";
import { verbsOf } from "../commands/command.ts";
import { isCommand, loadCommand } from "../commands/registry.ts";
import { type Shell, SLASH_NAMES } from "./shell.ts";

interface Completion {
  /** The end of the text that is being completed, and what could stand in its place. */
  start: string;
  candidates: string[];
}

const LINE_CHARS = 500;
/** The dotted path and the unfinished name at the end of a line, unless they follow a call or an index. */
const NAME =
  /(?<![\p{ID_Continue}$)\]]|(?<!\.\.)\.)((?:[\p{ID_Start}$_][\p{ID_Continue}$]*\??\.)*)([\p{ID_Continue}$]*)$/u;

/** What Tab offers after some text: slash commands and their words, names in the heap and their members, or paths. */
export async function complete(shell: Shell, text: string): Promise<Completion> {
  const line = text.split("\n").at(-1)!.slice(-LINE_CHARS);
  const word = /[^\s"'`]*$/.exec(line)![0];
  if (/^\/[a-z]*$/.test(text)) {
    const commands = among(text, SLASH_NAMES.map((name) => `/${name} `));
    if (commands.candidates.length) return commands;
  }
  // With a word after it, "/js " counts as code too.
  if (shell.codeOf(text + " x") !== undefined) return await completeCode(shell.runtime, line);
  const slash = shell.slashOf(text);
  if (slash?.name === "help") return among(word, SLASH_NAMES);
  if (slash?.name === "model") return among(word, [...PROVIDERS.map(({ id }) => `${id}:`), "local"]);
  if (isCommand(slash?.name) && slash.rest === word) {
    const verbs = verbsOf(await loadCommand(slash.name));
    if (verbs.length) return among(word, verbs.map((verb) => verb + " "));
  }
  const known = slash || word ? await namesFor(slash?.name, shell.runtime) : [];
  const named = among(word, known.map(({ name }) => name));
  return named.candidates.length ? named : paths(word);
}

function among(start: string, names: string[]): Completion {
  return { start, candidates: [...new Set(names)].filter((name) => name.startsWith(start)).sort() };
}

/** A path within a string, or else a name or a member. */
async function completeCode({ sandbox }: Runtime, line: string): Promise<Completion> {
  const unclosed = /["'`](.*)$/.exec(line.replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|`[^`]*`/g, ""));
  if (unclosed) return paths(unclosed[1]);
  const [found, path, start] = NAME.exec(line) ?? [];
  return found ? among(start, await sandbox.members(path.split(/\??\./).slice(0, -1))) : among("", []);
}

/** What the words of a command may name, or those of a prompt. */
async function namesFor(command: string | undefined, runtime: Runtime): Promise<{ name: string }[]> {
  if (command === undefined) return await runtime.sandbox.list();
  if (command.startsWith("session")) return await listSessions(runtime.store);
  return command === "run" || command === "skills" ? await runtime.recall.library.list() : [];
}

function paths(typed: string): Completion {
  const cut = typed.lastIndexOf("/") + 1;
  const start = typed.slice(cut);
  try {
    const candidates = [...Deno.readDirSync(expandHome(typed.slice(0, cut)) || ".")]
      .filter(({ name }) => name.startsWith(start) && (start || name[0] !== "."))
      .map(({ name, isDirectory }) => isDirectory ? name + "/" : name);
    return { start, candidates: candidates.sort() };
  } catch {
    return { start, candidates: [] };
  }
}

export function commonStart([first, ...others]: string[]): string {
  let common = "";
  for (const character of first) {
    if (!others.every((other) => other.startsWith(common + character))) break;
    common += character;
  }
  return common;
}
