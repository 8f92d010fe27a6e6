/** What a line means in the REPL, whether typed or piped: a prompt, JavaScript, or a slash command. */
import { splitNames } from "../../core/model/endpoint.ts";
import type { Runtime } from "../../core/runtime.ts";
import { parseSlash } from "../args.ts";
import { type Invocation, misuse, type Output } from "../commands/command.ts";
import { resultOutput } from "../commands/result.ts";
import { COMMANDS, isCommand, loadCommand } from "../commands/registry.ts";
import { suggest } from "../commands/suggestions.ts";
import type { Front } from "./front.ts";
import { REPL_COMMANDS } from "./repl_commands.ts";
import { runPrompt } from "./turn.ts";

export const SLASH_NAMES = [...Object.keys(REPL_COMMANDS), ...Object.keys(COMMANDS)];
const OTHER_NAMES = new Map([["quit", "exit"], ["?", "help"]]);

/** A line that is a slash command. */
interface Slash {
  name: string;
  rest: string;
}

export class Shell {
  /** Whether plain lines are JavaScript, not prompts. */
  javascript = false;
  exited = false;

  /** `entered` hears of each session that the shell goes to. */
  constructor(readonly front: Front, private readonly entered?: () => Promise<void>) {}

  get runtime(): Runtime {
    return this.front.current!;
  }

  /** A path such as /etc/hosts is no command, nor in JavaScript is a regular expression. */
  slashOf(line: string): Slash | undefined {
    const [, typed, rest = ""] = /^\s*\/([a-z?]+)(?:\s+(.*))?$/s.exec(line) ?? [];
    const name = OTHER_NAMES.get(typed) ?? typed;
    if (name && (!this.javascript || SLASH_NAMES.includes(name))) return { name, rest: rest.trim() };
  }

  isPrompt(line: string): boolean {
    return !this.javascript && !this.slashOf(line);
  }

  /** The JavaScript in a line, if that is what it holds. */
  codeOf(line: string): string | undefined {
    const slash = this.slashOf(line);
    if (!slash) return this.javascript ? line : undefined;
    return /^(js|eval)$/.test(slash.name) && slash.rest ? slash.rest : undefined;
  }

  /** Whether a line is JavaScript that the next line could complete. */
  async isUnfinished(line: string): Promise<boolean> {
    const code = this.codeOf(line);
    if (code === undefined) return false;
    const { isIncomplete } = await import("../../core/sandbox/compile/compile.ts");
    return await isIncomplete(code);
  }

  /** Gives the exit status. */
  execute(line: string): Promise<number> {
    return this.front.perform(async (invocation) => {
      const code = this.codeOf(line);
      const slash = this.slashOf(line);
      if (code !== undefined) return await this.#evaluate(code, invocation);
      if (slash) return await this.#slash(slash, invocation);
      return await runPrompt(this.front, { ...invocation, words: [line] });
    });
  }

  /** Runs one of the commands that only the REPL has. */
  async runOwn({ name, rest }: Slash): Promise<Output> {
    if (!Object.hasOwn(REPL_COMMANDS, name)) {
      const meant = suggest(name, SLASH_NAMES);
      throw misuse(`There is no /${name}. ${meant ? `Did you mean /${meant}?` : "Try /help."}`);
    }
    const { form, run } = REPL_COMMANDS[name];
    const { words, flags } = parseSlash(rest, {}, name);
    if (flags.help) return await REPL_COMMANDS.help.run(this, name);
    if (words.length >= form.split(" ").length) throw misuse(`Too many words: the command is /${form}`);
    return await run(this, ...words);
  }

  /** Goes to a session, by default that of the settings. The one that was open stays so if that fails. */
  async enter(session?: string): Promise<void> {
    const { front } = this;
    const left = front.current;
    front.current = await front.open({ ...session && { session }, warm: true, stdin: false });
    front.options = { ...front.options, session: this.runtime.session.name };
    if (left) await front.close([left]);
    await this.entered?.();
  }

  /** The address and the key stay for a model of the same server, as they do along a fallback list. */
  async changeModel(name: string, baseUrl: string | undefined): Promise<void> {
    const [now] = [this.front.options.model].flat();
    const model = baseUrl
      ? { ...now, name, baseUrl, apiKey: undefined }
      : splitNames({ ...now, name: `${now.name?.split(",")[0] || "-"},${name}` }).slice(1);
    await this.runtime.setModel(model);
    this.front.options = { ...this.front.options, model };
  }

  async #evaluate(code: string, { open, signal }: Invocation): Promise<Output> {
    const runtime = await open({ warm: true });
    const json = this.front.json || !Deno.stdout.isTerminal();
    return resultOutput(runtime, await runtime.eval(code, { signal, json }));
  }

  async #slash(slash: Slash, invocation: Invocation): Promise<Output> {
    const { name, rest } = slash;
    if (!isCommand(name)) return await this.runOwn(slash);
    const command = await loadCommand(name);
    const { words, flags } = parseSlash(rest, command, name);
    return flags.help ? await REPL_COMMANDS.help.run(this, name) : await command.run({ ...invocation, words, flags });
  }
}
