/** All of the command line's parsing: which words are flags, and what the common flags mean. */
import { homedir } from "node:os";
import { parseArgs } from "node:util";
import { type Grants, KINDS } from "../core/grants/access.ts";
import { type LimitName, LIMITS } from "../core/limits.ts";
import type { ModelSettings } from "../core/model/model.ts";
import type { RuntimeOptions } from "../core/options.ts";
import { sessionFolder } from "../memory/transcript/format.ts";
import { type Command, type Invocation, misuse } from "./commands/command.ts";
import { type COMMANDS, isCommand, loadCommand } from "./commands/registry.ts";
import { commandMeant, couldBeValue, suggest } from "./commands/suggestions.ts";

/** A `grant` takes its value only after `=`, as in Deno, and means "all" without one. */
type FlagType = "string" | "boolean" | "grant";
type Flag = { name: string; value?: string };

interface Scan {
  words: string[];
  flags: Flag[];
  /** The words before `--`, which may name a command. */
  open: string[];
  /** Each grant without `=` that a word follows, and the place of that word. */
  bareGrants: { name: string; at: number }[];
}

const IDLE_RANGE = { min: 0.01, max: 1e6, of: "seconds" };
const TAKES_CODE: unknown[] = ["eval", "run"];
const NOTIFYING = ["eval", "run", "resume", "answer", "schedule"];
const typed = (type: FlagType, names: string[]) => Object.fromEntries(names.map((name) => [name, type]));
const COMMON: Record<string, FlagType> = {
  ...typed("string", ["home", "session", "secret", "mcp-config", "attach", "notify"]),
  ...typed("string", ["model", "base-url", "tool-mode", "idle-timeout"]),
  ...typed("string", Object.values(LIMITS).map(({ flag }) => flag)),
  ...typed("boolean", ["no-save", "json", "read-only", "ask-later", "help", "version"]),
  ...typed("grant", KINDS.map((kind) => `allow-${kind}`)),
};

export interface CommandLine {
  /** Absent for a prompt, and for the REPL. */
  name?: string;
  words: string[];
  /** The last value of each flag, common or the command's own. */
  flags: Invocation["flags"];
  /** As far as the flags decide them. The environment and config.json fill in the rest. */
  options: RuntimeOptions & { notify?: string[] };
  model: ModelSettings;
  /** The files that go with the first prompt. */
  attachments: string[];
}

/** Known before anything can go wrong, so that even a usage error is JSON. */
export function wantsJson(args: string[]): boolean {
  return scan(args, COMMON).flags.some(({ name }) => name === "json");
}

export async function parseCommandLine(args: string[]): Promise<CommandLine> {
  const [first, second] = scan(args, COMMON).open;
  // `help`, `help COMMAND` and `version` stand for the flags, and are no prompts.
  const spelledOut = /^(help|version)$/.test(first) && second === undefined || first === "help" && isCommand(second);
  const named = spelledOut ? second : first;
  const name = isCommand(named) && (spelledOut || await fitsCommand(named, args)) ? named : undefined;
  const known = { ...COMMON, ...name && (await loadCommand(name)).flags };
  const { words, flags, open, bareGrants } = scan(args, known, TAKES_CODE.includes(name));
  const values = valuesOf(flags, known, name ? `lambkin ${name} --help` : "lambkin --help");
  if (spelledOut) values[first] = true;
  const stray = bareGrants.find(({ at }) => couldBeValue(words, at, name));
  if (stray) {
    const flag = `--${stray.name}`;
    throw misuse(
      `Write ${flag}=${words[stray.at]}, with "=": alone, ${flag} allows everything. For that, put it last.`,
    );
  }
  if (name) words.shift();
  else if (words.length) await checkPrompt(words, open);
  const attachments = flags.filter(({ name }) => name === "attach").map(({ value }) => expandHome(value!));
  if (name && attachments.length) throw misuse(`--attach goes with a prompt, not with ${name}. Use --allow-read=PATH.`);
  if (values.notify && !values.help && !(name ? NOTIFYING.includes(name) : words.length)) {
    throw misuse(`--notify goes with a prompt, or with one of: ${NOTIFYING.join(", ")}.`);
  }
  return { name, words, flags: values, options: optionsOf(flags, values), model: modelOf(values), attachments };
}

/** `lambkin diff these two lists` is a prompt. A flag that only the command has settles that it is the command. */
async function fitsCommand(name: keyof typeof COMMANDS, args: string[]): Promise<boolean> {
  const command = await loadCommand(name);
  const { words, flags } = scan(args, { ...COMMON, ...command.flags });
  const isOwn = ({ name }: Flag) => name === "help" || Object.hasOwn(command.flags ?? {}, name);
  return flags.some(isOwn) || (command.fits?.(words.slice(1)) ?? true);
}

async function checkPrompt(words: string[], open: string[]): Promise<void> {
  if (!words.join("").trim()) throw misuse("The prompt is empty.");
  // A mistyped subcommand would otherwise go to a model, and perhaps download one.
  const meant = open.length > 0 && await commandMeant(open);
  if (meant) throw misuse(`Did you mean \`lambkin ${meant}\`? To send "${open[0]}" as a prompt, put -- before it.`);
}

/** The words and flags of a slash command, which takes no common flags. Quotes group words, as in a shell. */
export function parseSlash(
  text: string,
  command: Pick<Command, "flags">,
  name: string,
): Pick<CommandLine, "words" | "flags"> {
  const args = [...text.matchAll(/"((?:[^"\\]|\\.)*)"(?!\S)|'([^']*)'(?!\S)|\S+/g)]
    .map(([plain, double, single]) => double?.replace(/\\(["\\])/g, "$1") ?? single ?? expandHome(plain));
  const known = { ...typed("boolean", ["help"]), ...command.flags };
  const { words, flags } = scan(args, known, TAKES_CODE.includes(name));
  return { words, flags: valuesOf(flags, known, `/help ${name}`) };
}

/**
 * Parts flags from words. Not all that starts with a dash is a flag: `-5` and `- a list` never are, and `-x` is not
 * where `code` is expected.
 */
function scan(args: string[], known: Record<string, FlagType>, code = false): Scan {
  const isFlag = (arg: string) =>
    /^--($|[a-z][\w-]*(=|$))/i.test(arg) ||
    /^-[a-z][a-z-]*(=|$)/i.test(arg) && (!code || Object.hasOwn(known, arg.slice(1)));
  // The parser would take any dash for a flag, and -json for four. It sees a stand-in for a word, and one flag "-json".
  const masked = args.map((arg) => {
    if (arg === "-h") return "--help";
    if (!isFlag(arg)) return "word";
    return arg.startsWith("--") ? arg : `--${arg}`;
  });
  const options = Object.fromEntries(
    Object.entries(known).map(([name, type]) => [name, { type: type === "string" ? type : "boolean" as const }]),
  );
  const words: string[] = [];
  const flags: Flag[] = [];
  const bareGrants: Scan["bareGrants"] = [];
  let open = words;
  for (const token of parseArgs({ args: masked, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "option-terminator") open = [...words];
    if (token.kind === "positional") words.push(args[token.index]);
    if (token.kind !== "option") continue;
    const { name, inlineValue } = token;
    const next = masked[token.index + 1] === "word" ? args[token.index + 1] : undefined;
    const spaced = known[name] === "string" ? next : undefined;
    flags.push({ name, value: inlineValue ? token.value : spaced });
    if (known[name] === "grant" && !inlineValue && next) bareGrants.push({ name, at: words.length });
  }
  return { words, flags, open, bareGrants };
}

/** `help` is the command that explains the flags. */
function valuesOf(flags: Flag[], known: Record<string, FlagType>, help: string): Invocation["flags"] {
  for (const { name, value } of flags) {
    if (!Object.hasOwn(known, name)) {
      const bare = name.replace(/^-/, "");
      const meant = suggest(bare, Object.keys(known));
      const remedy = meant ? `Did you mean --${meant}?` : `See \`${help}\`.`;
      throw misuse(`Unknown flag ${bare === name ? "--" : "-"}${bare}. ${remedy}`);
    }
    if (known[name] === "boolean" && value !== undefined) throw misuse(`--${name} takes no value.`);
    if (value === "" || known[name] === "string" && value === undefined) throw misuse(`--${name} needs a value.`);
  }
  return Object.fromEntries(flags.map(({ name, value }) => [name, value ?? true]));
}

function optionsOf(flags: Flag[], values: Invocation["flags"]): CommandLine["options"] {
  const all = (wanted: string) => flags.filter(({ name }) => name === wanted).map(({ value }) => value);
  const text = (name: string) => values[name] as string | undefined;
  const path = (name: string) => text(name) && expandHome(text(name)!);
  // A bad name is refused here, also by a command that opens no session.
  if (text("session")) sessionFolder(text("session")!);

  const grants: Grants = {};
  for (const kind of KINDS) {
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
    askLater: Boolean(values["ask-later"]),
    mcpConfig: path("mcp-config"),
    grants,
    limits,
    secrets: secretsOf(all("secret") as string[]),
    ...values.notify && { notify: all("notify") as string[] },
  };
}

function modelOf(values: Invocation["flags"]): ModelSettings {
  const texts = values as Partial<Record<string, string>>;
  const { model: name, "base-url": baseUrl, "tool-mode": toolMode, "idle-timeout": idle } = texts;
  if (toolMode !== undefined && toolMode !== "calls" && toolMode !== "blocks") {
    throw misuse(`--tool-mode takes calls or blocks, not "${toolMode}".`);
  }
  const idleTimeoutMs = idle === undefined ? undefined : 1000 * numberOf("idle-timeout", idle, IDLE_RANGE);
  return { name, baseUrl, toolMode, idleTimeoutMs };
}

function numberOf(flag: string, text: string, { min, max, of }: { min: number; max: number; of: string }): number {
  if (Number(text) >= min && Number(text) <= max) return Number(text);
  throw misuse(`--${flag} takes ${min} to ${max} ${of}, not "${text}".`);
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
    if (!name) throw misuse("--secret takes NAME@HOST, and reads the value from the environment variable NAME.");
    const value = Deno.env.get(name);
    if (!value) throw misuse(`--secret reads the environment variable ${name}, which is not set. Export it first.`);
    secrets[name] = { value, hosts: [...secrets[name]?.hosts ?? [], ...itemsOf(hosts)] };
  }
  return secrets;
}

/** Shells leave a tilde alone after `=` and after a comma. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir());
}
