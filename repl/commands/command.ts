import type { Platform, RuntimeOptions } from "../../core/options.ts";
import type { Runtime } from "../../core/runtime.ts";
import { LambkinError } from "../../memory/errors.ts";
import type { Sources } from "../host/models/choice.ts";
import type { Terminal } from "../terminal/terminal.ts";

/**
 * A subcommand, which is the `command` export of the file of its name in this folder. The same code serves
 * `lambkin NAME …` and, in the REPL, `/NAME …`. It fails by throwing a `LambkinError`.
 */
export interface Command {
  /** Its forms and what each does, for `--help`: `["skills diff NAME [VERSION]", "show what changed"]`. */
  usage: [form: string, meaning: string][];
  /** Flags of its own, beside the common ones. */
  flags?: Record<string, "string" | "boolean">;
  /** Whether the words after its name have its form. If they do not, the whole line is a prompt. */
  fits?(words: string[]): boolean;
  run(invocation: Invocation): Promise<Output>;
}

export interface Invocation {
  /** The arguments after the subcommand's name, without the flags. */
  words: string[];
  flags: Record<string, string | boolean | undefined>;
  /** What the common flags, the environment and config.json amount to. `session` is set only if one was named. */
  options: RuntimeOptions & { sources?: Sources; notify?: string[] };
  /** Its `store` is the home. Using it opens no session. */
  platform: Platform;
  /** Opens the agent, with its steps shown on stderr, and closes it after the command. In the REPL, gives the open one. */
  open(overrides?: Overrides): Promise<Runtime>;
  /** The open agent, in the REPL only. */
  runtime?: Runtime;
  /** Tells the user something on stderr, at once. */
  say(text: string): void;
  /** Reads a line from the terminal without echo, or else all of standard input. */
  readSecret(prompt: string): Promise<string>;
  /** Gives the keyboard and screen. It is absent where there is nobody to ask. */
  terminal?(): Promise<Terminal>;
  /** Fires on Ctrl-C. */
  signal: AbortSignal;
}

export interface Overrides extends RuntimeOptions {
  /** `false` when standard input has another use than being the file "-". */
  stdin?: boolean;
  /** Names the model on stderr, ahead of all else. */
  announce?: boolean;
}

export interface Output {
  /** For `--json`. */
  value?: unknown;
  /** For people, on stdout. Without it, a string `value` prints raw and any other as JSON. */
  text?: string;
}

/** Wrong usage, which exits with 2. */
export function misuse(message: string): LambkinError {
  return new LambkinError("usage", message);
}

const OTHER_SPELLINGS = new Map([["ls", "list"], ["remove", "rm"]]);

/** The words of a command that takes a verb first: `list` if there is none, and in its usual spelling. */
export function withVerb([verb = "list", ...rest]: string[]): string[] {
  return [OTHER_SPELLINGS.get(verb) ?? verb, ...rest];
}

/** The verbs that its forms name. */
export function verbsOf({ usage }: Command): string[] {
  return usage.flatMap(([form]) => /^\w+ \[?([a-z|]+)/.exec(form)?.[1].split("|") ?? []);
}
