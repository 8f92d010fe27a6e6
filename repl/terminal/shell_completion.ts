/** `lambkin --complete SHELL LINE`, which the scripts of `lambkin completions` run at each Tab. It changes nothing. */
import { PROVIDERS } from "../../core/model/providers.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { Library } from "../../memory/skills/library.ts";
import type { Store } from "../../memory/store.ts";
import { oneLine } from "../../memory/text.ts";
import { listSessions } from "../../memory/transcript/format.ts";
import { expandHome } from "../args.ts";
import { COMMANDS, isCommand, loadCommand } from "../commands/registry.ts";
import { diskStore } from "../host/disk_store.ts";
import { homeFolder } from "../host/platform.ts";
import { FLAGS } from "./help.ts";
import { safe } from "./text.ts";

type Candidate = [word: string, meaning?: string];

const FLAG_ROWS = Object.values(FLAGS).flat();
const VALUES: Record<string, (store: Store) => Candidate[] | Promise<Candidate[]>> = {
  "--session": sessions,
  "--model": () => [...PROVIDERS.map(({ id, label }): Candidate => [`${id}:`, label]), ["local", "the keyless model"]],
  "--tool-mode": () => [["calls"], ["blocks"]],
};

/** Gives one line for each word that could finish the line's last one, in the form that the shell takes. */
export async function completeLine(shell: string, line: string): Promise<string[]> {
  const words = splitWords(line).slice(1);
  const typed = words.pop() ?? "";
  const home = words.map((word, at) => words[at - 1] === "--home" ? word : /^--home=(.*)/.exec(word)?.[1]).findLast(
    Boolean,
  );
  const store = ramStore(diskStore(homeFolder(home && expandHome(home))));
  const found = (await candidates(words, typed, store)).filter(([word]) =>
    word.startsWith(typed) && safe(word) === word
  );
  return [...new Map(found.toReversed() as [string, string][])].toReversed().map(([word, meaning]) => {
    const about = meaning ? oneLine(safe(meaning), 70) : "";
    if (shell === "fish") return `${word}\t${about}`;
    if (shell === "zsh") return word.replaceAll(":", "\\:") + (about && `:${about}`);
    // Bash replaces only what follows the last = or :, and inserts what it is given as it stands.
    const rest = word.slice(typed.search(/[^=:]*$/));
    const isQuoted = /["'][^"']*$/.test(line) && line.match(/["']/g)!.length % 2;
    return isQuoted ? rest : rest.replace(/[^\p{L}\p{M}\p{N}_.@+=:/-]/gu, "\\$&") + (/[=:]$/.test(word) ? "" : " ");
  });
}

/** The last word is the one at the cursor, and may be empty or have an open quote. */
function splitWords(line: string): string[] {
  // The added character keeps an empty last word, and is taken off again.
  const words = `${line}x`.match(/(?:\\.|"[^"]*"?|'[^']*'?|[^\s\\"'])+/g)!
    .map((word) =>
      word.replace(/\\(.)|"([^"]*)"?|'([^']*)'?/g, (_, escaped, double, single) => escaped ?? double ?? single)
    );
  return words.with(-1, words.at(-1)!.slice(0, -1));
}

async function candidates(words: string[], typed: string, store: Store): Promise<Candidate[]> {
  if (words.includes("--")) return [];
  const takesValue = (word: string) => FLAG_ROWS.some(([form]) => form.startsWith(`${word} `));
  const previous = words.at(-1) ?? "";
  if (takesValue(previous)) return await VALUES[previous]?.(store) ?? [];
  const [, flag] = /^(--[\w-]+)=/.exec(typed) ?? [];
  if (flag) return (await VALUES[flag]?.(store) ?? []).map(([word, meaning]) => [`${flag}=${word}`, meaning]);

  const plain = words.filter((word, at) => !word.startsWith("-") && !takesValue(words[at - 1] ?? ""));
  const [name] = plain;
  const command = isCommand(name) ? await loadCommand(name) : undefined;
  if (typed.startsWith("-")) {
    const own = Object.keys(command?.flags ?? {}).map((flag): Candidate => [`--${flag}`]);
    return [...own, ...FLAG_ROWS.map(([form, meaning]): Candidate => [/^[\w-]+=?/.exec(form)![0], meaning])];
  }
  if (command) return (await Promise.all(command.usage.map((form) => nextInForm(form, plain, store)))).flat();
  if (plain.length && plain.join(" ") !== "help") return [];
  const named = Object.entries(COMMANDS).filter(([name]) => name.startsWith(typed));
  return await Promise.all(
    named.map(async ([name, load]): Promise<Candidate> => [name, (await load()).command.usage[0][1]]),
  );
}

/** Gives what a form such as `skills rm NAME…` has after these words, if they follow it. */
async function nextInForm([form, meaning]: [string, string], words: string[], store: Store): Promise<Candidate[]> {
  const parts = form.replace(/[[\]]/g, "").split(" --")[0].split(" ");
  const isLiteral = (part: string) => /^[a-z]/.test(part);
  const partAt = (index: number) => parts[index] ?? (parts.at(-1)!.endsWith("…") ? parts.at(-1)! : "");
  const follows = words.every((word, at) => !isLiteral(partAt(at)) || partAt(at).split("|").includes(word));
  const next = follows ? partAt(words.length).replace("…", "") : "";
  if (isLiteral(next)) return next.split("|").filter(isLiteral).map((word) => [word, next === word ? meaning : ""]);
  if (next === "SKILL" || (next === "NAME" && words[0] === "skills" && words[1] !== "keep")) return await skills(store);
  return next === "NAME" && words[0] === "sessions" ? await sessions(store) : [];
}

async function skills(store: Store): Promise<Candidate[]> {
  return (await new Library(store).list()).map(({ name, summary }) => [name, summary]);
}

async function sessions(store: Store): Promise<Candidate[]> {
  return (await listSessions(store)).map(({ name }) => [name]);
}
