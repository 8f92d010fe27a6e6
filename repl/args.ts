/** All of the command line's parsing: which words are flags, and what the common flags mean. */
import { homedir } from "node:os";
import { parseArgs } from "node:util";
import type { Grants } from "../core/grants/access.ts";
import { type LimitName, LIMITS } from "../core/limits.ts";
import type { ModelSettings } from "../core/model/model.ts";
import type { RuntimeOptions } from "../core/options.ts";
import { LambkinError } from "../memory/errors.ts";
import { sessionFolder } from "../memory/transcript.ts";
import type { Command, Invocation } from "./commands/command.ts";
import { COMMANDS, isCommand, loadCommand } from "./commands/registry.ts";
import { distance, suggest } from "./terminal/suggest.ts";

/** A `grant` takes its value only after `=`, as in Deno, and means "all" without one. */
type Kind = "string" | "boolean" | "grant";
type Flag = { name: string; value?: string };
/** A bare grant, and the place of the word right after it. */
type Adrift = { name: string; at: number };

const GRANTS = ["read", "write", "net", "get", "run", "mcp", "page"] as const;
const TAKES_CODE: unknown[] = ["eval", "run"];
const kinds = (kind: Kind, names: string[]) => Object.fromEntries(names.map((name) => [name, kind]));
const COMMON: Record<string, Kind> = {
  ...kinds("string", ["home", "session", "model", "base-url", "tool-mode", "idle-timeout", "secret", "mcp-config"]),
  ...kinds("string", Object.values(LIMITS).map(({ flag }) => flag)),
  ...kinds("boolean", ["no-save", "json", "read-only", "help", "version"]),
  ...kinds("grant", GRANTS.map((kind) => `allow-${kind}`)),
};

export interface CommandLine {
  /** Absent for a prompt, and for the REPL. */
  name?: string;
  words: string[];
  /** The last value of each flag, common or the command's own. */
  flags: Invocation["flags"];
  /** As far as the flags decide them. The environment and config.json fill in the rest. */
  options: RuntimeOptions;
  model: ModelSettings;
}

const usage = (message: string) => new LambkinError("usage", message);

/** Known before anything can go wrong, so that even a usage error is JSON. */
export function wantsJson(args: string[]): boolean {
  return scan(args, COMMON).flags.some(({ name }) => name === "json");
}

export async function parseCommandLine(args: string[]): Promise<CommandLine> {
  if (args[0] === "help" && (args.length === 1 || isCommand(args[1]))) args = [...args.slice(1), "--help"];
  const { words: [first], open } = scan(args, COMMON);
  const name = open > 0 && isCommand(first) ? first : undefined;
  const command = name === undefined ? undefined : await loadCommand(name);
  const known = { ...COMMON, ...command?.flags };
  const { words, flags, adrift } = scan(args, known, TAKES_CODE.includes(name));
  const values = valuesOf(flags, known), stray = adrift.find((grant) => isAmbiguous(grant, words, name));
  if (stray) {
    const flag = `--${stray.name}`;
    throw usage(`Write ${flag}=${words[stray.at]}, with "=": alone, ${flag} allows everything. For that, put it last.`);
  }
  if (name) words.shift();
  if (!name && words.length && !words.join("").trim()) throw usage("The prompt is empty.");
  // A mistyped subcommand would otherwise go to a model, and perhaps download one.
  const meant = !name && open > 0 && await commandMeant(words.slice(0, open));
  if (meant) throw usage(`Did you mean \`lambkin ${meant}\`? To send "${first}" as a prompt, put -- before it.`);
  return { name, words, flags: values, options: optionsOf(flags, values), model: modelOf(values) };
}

/** `--allow-read ./data` would grant every file, and make the path an argument. `words` start with the command's name. */
function isAmbiguous({ at }: Adrift, words: string[], name: string | undefined): boolean {
  const word = words[at], plain = /^[^\s(]+$/.test(word), pathLike = /[.:/]\w|^[./~]/.test(word);
  if (word === "-" || name && at === 0) return false;
  if (name === "eval") return plain && words.length > 2;
  // The word after a command's name is a skill or a verb.
  if (name) return at > 1 ? plain || name === "run" : plain && pathLike;
  const extra = words.length > 1 && words.some((word) => isCommand(word) || /\s/.test(word));
  return plain && !isCommand(word) && (extra || pathLike);
}

/** The subcommand that the first word just misses, unless the words may well be a prompt. */
async function commandMeant([first, second]: string[]): Promise<string | undefined> {
  const near = Object.keys(COMMANDS).find((one) => one[0] === first[0] && distance(one, first) === 1);
  if (!isCommand(near)) return undefined;
  if (second === undefined) return near.length > 3 ? near : undefined;
  const verbs = (await loadCommand(near)).usage.flatMap(([form]) => /^\w+ \[?([a-z]+)/.exec(form)?.[1] ?? []);
  if (verbs.length) return [...verbs, "list"].includes(second) ? near : undefined;
  // A changed or added letter often makes a word (remind, expert, imports). A dropped or swapped one hardly does.
  const letters = (word: string) => [...word].sort().join("");
  const slip = first.length < near.length || letters(first) === letters(near);
  return slip && first.length > 2 && first !== "for" ? near : undefined;
}

/** The words and flags of a slash command, which takes no common flags. Quotes group words, as in a shell. */
export function parseSlash(text: string, command: Command, name: string): Pick<CommandLine, "words" | "flags"> {
  const args = [...text.matchAll(/"((?:[^"\\]|\\.)*)"(?!\S)|'([^']*)'(?!\S)|\S+/g)]
    .map(([plain, double, single]) => double?.replace(/\\(["\\])/g, "$1") ?? single ?? expandHome(plain));
  const { words, flags } = scan(args, command.flags ?? {}, TAKES_CODE.includes(name));
  return { words, flags: valuesOf(flags, command.flags ?? {}) };
}

/**
 * Parts flags from words. Not all that starts with a dash is a flag: `-5` and `- a list` never are, and `-x` is not
 * where `code` is expected. `open` counts the words before `--`.
 */
function scan(args: string[], known: Record<string, Kind>, code = false) {
  const isFlag = (arg: string) =>
    /^--($|[a-z][\w-]*(=|$))/i.test(arg) ||
    /^-[a-z][a-z-]*(=|$)/i.test(arg) && (!code || Object.hasOwn(known, arg.slice(1)));
  const masked = args.map((arg) => arg === "-h" ? "--help" : arg)
    .map((arg) => !isFlag(arg) ? "word" : arg.startsWith("--") ? arg : `---${arg.slice(1)}`);
  const options = Object.fromEntries(
    Object.entries(known).map(([name, kind]) => [name, { type: kind === "string" ? kind : "boolean" as const }]),
  );
  const words: string[] = [], flags: Flag[] = [], adrift: Adrift[] = [];
  let open: number | undefined;
  for (const token of parseArgs({ args: masked, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "option-terminator") open = words.length;
    if (token.kind === "positional") words.push(args[token.index]);
    if (token.kind !== "option") continue;
    const { name, inlineValue } = token, next = masked[token.index + 1] === "word" ? args[token.index + 1] : undefined;
    flags.push({ name, value: inlineValue ? token.value : known[name] === "string" ? next : undefined });
    if (known[name] === "grant" && !inlineValue && next) adrift.push({ name, at: words.length });
  }
  return { words, flags, open: open ?? words.length, adrift };
}

function valuesOf(flags: Flag[], known: Record<string, Kind>): Invocation["flags"] {
  for (const { name, value } of flags) {
    if (!Object.hasOwn(known, name)) {
      const bare = name.replace(/^-/, ""), meant = suggest(bare, Object.keys(known));
      const remedy = meant ? `Did you mean --${meant}?` : "`lambkin --help` lists the flags.";
      throw usage(`Unknown flag ${bare === name ? "--" : "-"}${bare}. ${remedy}`);
    }
    if (known[name] === "boolean" && value !== undefined) throw usage(`--${name} takes no value.`);
    if (value === "" || known[name] === "string" && value === undefined) throw usage(`--${name} needs a value.`);
  }
  return Object.fromEntries(flags.map(({ name, value }) => [name, value ?? true]));
}

function optionsOf(flags: Flag[], values: Invocation["flags"]): RuntimeOptions {
  const all = (wanted: string) => flags.filter(({ name }) => name === wanted).map(({ value }) => value);
  const text = (name: string) => values[name] as string | undefined;
  const path = (name: string) => text(name) && expandHome(text(name)!);
  if (text("session")) sessionFolder(text("session")!);

  const grants: Grants = {};
  for (const kind of GRANTS) {
    const lists = all(`allow-${kind}`);
    if (lists.length) grants[kind] = lists.includes(undefined) || lists.flatMap((list) => itemsOf(list!));
  }
  const limits: RuntimeOptions["limits"] = {};
  for (const [name, limit] of Object.entries(LIMITS)) {
    if (text(limit.flag)) limits[name as LimitName] = numberOf(limit.flag, text(limit.flag)!, limit);
  }
  return {
    home: path("home"),
    session: text("session"),
    save: !values["no-save"],
    readOnly: Boolean(values["read-only"]),
    mcpConfig: path("mcp-config"),
    grants,
    limits,
    secrets: secretsOf(all("secret") as string[]),
  };
}

function modelOf(values: Invocation["flags"]): ModelSettings {
  const { model: name, "base-url": baseUrl, "tool-mode": toolMode, "idle-timeout": idle } = values as Partial<
    Record<string, string>
  >;
  if (toolMode !== undefined && toolMode !== "calls" && toolMode !== "blocks") {
    throw usage(`--tool-mode takes calls or blocks, not "${toolMode}".`);
  }
  const idleTimeoutMs = idle === undefined
    ? undefined
    : 1000 * numberOf("idle-timeout", idle, { min: 0.01, max: 1e6, of: "seconds" });
  return { name, baseUrl, toolMode, idleTimeoutMs };
}

function numberOf(flag: string, text: string, { min, max, of }: { min: number; max: number; of: string }): number {
  if (Number(text) >= min && Number(text) <= max) return Number(text);
  throw usage(`--${flag} takes ${min} to ${max} ${of}, not "${text}".`);
}

/** As in Deno, a doubled comma is a comma within an item. */
function itemsOf(list: string): string[] {
  return (list.match(/(?:[^,]|,,)+/g) ?? []).map((item) => expandHome(item.replaceAll(",,", ",").trim()))
    .filter(Boolean);
}

function secretsOf(specs: string[]): RuntimeOptions["secrets"] {
  const secrets: NonNullable<RuntimeOptions["secrets"]> = Object.create(null);
  for (const spec of specs) {
    const [, name, hosts] = /^([A-Za-z_]\w*)@(.+)$/.exec(spec) ?? [];
    // The text is not quoted, since it may be the key itself.
    if (!name) throw usage("--secret takes NAME@HOST, and reads the value from the environment variable NAME.");
    const value = Deno.env.get(name);
    if (!value) throw usage(`--secret reads the environment variable ${name}, which is not set. Export it first.`);
    secrets[name] = { value, hosts: [...secrets[name]?.hosts ?? [], ...itemsOf(hosts)] };
  }
  return secrets;
}

/** Shells leave a tilde alone after `=` and after a comma. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir());
}
