/** What a line means in the REPL, whether typed or piped: a prompt, JavaScript, or a slash command. */
import { splitNames } from "../../core/model/endpoint.ts";
import type { Runtime } from "../../core/runtime.ts";
import { oneLine } from "../../core/text.ts";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { parseSlash } from "../args.ts";
import type { Invocation, Output } from "../commands/command.ts";
import { resultOutput } from "../commands/eval.ts";
import { COMMANDS, isCommand, loadCommand } from "../commands/registry.ts";
import { freshName, type Front } from "./front.ts";
import { suggest } from "./suggest.ts";
import { listing } from "./text.ts";
import { runPrompt } from "./turn.ts";

/** The commands that only the REPL has. Every subcommand is a slash command too. */
export const SLASH_USAGE: [form: string, meaning: string][] = [
  ["js [CODE]", "switch between prompts and JavaScript, or evaluate CODE"],
  ["heap", "list what the session has defined"],
  ["model [NAME [URL]]", "show or change the model, also during a turn"],
  ["session [NAME]", "show the session's name, or go to another"],
  ["new", "go to a fresh session"],
  ["clear", "clear the screen"],
  ["help [COMMAND]", "list the commands and keys, or explain one"],
  ["exit", "leave; the session is kept"],
];

export const SLASH_NAMES = [...SLASH_USAGE.map(([form]) => form.split(" ")[0]), ...Object.keys(COMMANDS)];

export class Shell {
  /** Whether plain lines are JavaScript, not prompts. */
  javascript = false;
  exited = false;

  /** `entered` hears of each session that the shell goes to. */
  constructor(private readonly front: Front, private readonly entered?: () => Promise<void>) {}

  get runtime(): Runtime {
    return this.front.current!;
  }

  /** A path such as /etc/hosts is no command, nor in JavaScript is a regular expression. */
  slashOf(line: string): { name: string; rest: string } | undefined {
    const [, typed, rest = ""] = /^\s*\/([a-z?]+)(?:\s+(.*))?$/s.exec(line) ?? [];
    const name = typed === "quit" ? "exit" : typed === "?" ? "help" : typed;
    if (name && (!this.javascript || SLASH_NAMES.includes(name))) return { name, rest: rest.trim() };
  }

  /** The JavaScript in a line, if that is what it holds. */
  codeOf(line: string): string | undefined {
    const slash = this.slashOf(line);
    if (slash) return slash.name === "js" || slash.name === "eval" ? slash.rest || undefined : undefined;
    return this.javascript ? line : undefined;
  }

  /** Whether a line is JavaScript that the next line could complete. */
  async isUnfinished(line: string): Promise<boolean> {
    const code = this.codeOf(line);
    if (code === undefined) return false;
    const { parseSnippet } = await import("../../core/sandbox/compile.ts");
    const fault = await parseSnippet(code).then(() => "", messageOf);
    return /^SyntaxError: (Unexpected end of input|Unterminated (template|comment))/.test(fault);
  }

  /** Gives the exit status. */
  execute(line: string): Promise<number> {
    return this.front.perform(async (invocation) => {
      const code = this.codeOf(line), slash = this.slashOf(line);
      if (code !== undefined) return await this.#evaluate(code, invocation);
      if (slash) return await this.#slash(slash, invocation);
      return await runPrompt(this.front, { ...invocation, words: [line] });
    });
  }

  /** Goes to a session. The one that was open stays so if that fails. */
  async enter(session: string | undefined): Promise<void> {
    const { front } = this, left = front.current;
    front.current = await front.open({ session, warm: true, stdin: false });
    front.options = { ...front.options, session: this.runtime.session.name };
    if (left) await front.close([left]);
    await this.entered?.();
  }

  /** The address and the key stay for a model of the same server, as they do along a fallback list. */
  async changeModel(words: string): Promise<string> {
    const [name, baseUrl] = words.split(/\s+/), [now] = [this.front.options.model].flat();
    if (name) {
      const model = baseUrl
        ? { ...now, name, baseUrl, apiKey: undefined }
        : splitNames({ ...now, name: `${now.name?.split(",")[0] || "-"},${name}` }).slice(1);
      await this.runtime.setModel(model);
      this.front.options = { ...this.front.options, model };
    }
    return `Model: ${this.runtime.requireModel().name}`;
  }

  async #evaluate(code: string, { open, signal }: Invocation): Promise<Output> {
    const runtime = await open({ warm: true }), json = this.front.json || !Deno.stdout.isTerminal();
    return resultOutput(runtime, await runtime.eval(code, { signal, json }));
  }

  async #slash({ name, rest }: { name: string; rest: string }, invocation: Invocation): Promise<Output> {
    const told = (text: string) => ({ value: text, text });
    switch (name) {
      case "js":
        this.javascript = !this.javascript;
        invocation.say(this.javascript ? "JavaScript, in the model's own heap. /js goes back." : "Back to prompts.");
        return {};
      case "heap": {
        const value = await this.runtime.sandbox.list(), { columns } = this.front.screen.size;
        const rows = value.map((
          { name, text },
        ): [string, string] => [name, oneLine(text, Math.ceil(columns * 0.6) - 5)]);
        return { value, text: listing(rows, columns) || "Nothing is defined yet." };
      }
      case "model":
        return told(await this.changeModel(rest));
      case "session":
        if (!rest || rest === this.runtime.session.name) return told(`Session: ${this.runtime.session.name}`);
        await this.enter(rest);
        return { value: rest, text: "" };
      case "new":
        await this.enter(freshName("main"));
        return { value: this.runtime.session.name, text: "" };
      case "clear":
        this.front.screen.clear();
        return {};
      case "help":
        return told(await (await import("./help.ts")).replHelp(SLASH_USAGE, rest.replace(/^\//, "")));
      case "exit":
        this.exited = true;
        return {};
    }
    if (!isCommand(name)) {
      const meant = suggest(name, SLASH_NAMES);
      throw new LambkinError("usage", `There is no /${name}. ${meant ? `Did you mean /${meant}?` : "Try /help."}`);
    }
    const command = await loadCommand(name);
    return await command.run({ ...invocation, ...parseSlash(rest, command, name) });
  }
}
