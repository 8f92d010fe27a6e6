import { listSessions } from "../../memory/transcript.ts";
import { expandHome } from "../args.ts";
import { PROVIDERS } from "../../core/model/providers.ts";
import { isCommand, loadCommand } from "../commands/registry.ts";
import { type Shell, SLASH_NAMES } from "./shell.ts";

export interface Completion {
  /** The end of the text that is being completed, and what could stand in its place. */
  start: string;
  candidates: string[];
}

const NAME =
  /(?<![\p{ID_Continue}$)\]]|(?<!\.\.)\.)((?:[\p{ID_Start}$_][\p{ID_Continue}$]*\??\.)*)([\p{ID_Continue}$]*)$/u;

/** What Tab offers after some text: slash commands and their words, names in the heap and their members, or paths. */
export async function complete(shell: Shell, text: string): Promise<Completion> {
  const { sandbox, store } = shell.runtime, slash = shell.slashOf(text), line = text.split("\n").at(-1)!.slice(-500);
  const among = (start: string, names: string[]) => ({
    start,
    candidates: [...new Set(names)].filter((name) => name.startsWith(start)).sort(),
  });
  const word = /[^\s"'`]*$/.exec(line)![0];
  if (/^\/[a-z]*$/.test(text)) {
    const commands = among(text, SLASH_NAMES.map((name) => `/${name} `));
    if (commands.candidates.length) return commands;
  }

  if (shell.codeOf(text + " x") !== undefined) {
    const unclosed = /["'`](.*)$/.exec(line.replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|`[^`]*`/g, ""));
    if (unclosed) return paths(unclosed[1]);
    const [found, path, start] = NAME.exec(line) ?? [];
    return found ? among(start, await sandbox.members(path.split(/\??\./).slice(0, -1))) : among("", []);
  }

  const names: string[] = [];
  if (slash?.name === "help") return among(word, SLASH_NAMES);
  if (slash?.name === "model") return among(word, [...PROVIDERS.map(({ id }) => `${id}:`), "local"]);
  if (slash?.name.startsWith("session")) names.push(...(await listSessions(store)).map(({ name }) => name));
  if (slash?.name === "run" || slash?.name === "skills") {
    names.push(...(await shell.runtime.recall.library.list()).map(({ name }) => name));
  }
  if (isCommand(slash?.name) && slash.rest === word) {
    const verbs = (await loadCommand(slash.name)).usage.flatMap(([form]) => /^\w+ \[?([a-z|]+)/.exec(form)?.[1] ?? []);
    if (verbs.length) return among(word, verbs.flatMap((verb) => verb.split("|")).map((verb) => verb + " "));
  }
  if (!slash && word) names.push(...(await sandbox.list()).map(({ name }) => name));
  const named = among(word, names);
  return named.candidates.length ? named : paths(word);
}

function paths(typed: string): Completion {
  const cut = typed.lastIndexOf("/") + 1, start = typed.slice(cut);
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
