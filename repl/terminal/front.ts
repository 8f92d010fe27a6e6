/** What a command runs in, from the command line or the REPL: it opens sessions, shows their steps and prints results. */
import type { User } from "../../core/capability.ts";
import type { Platform } from "../../core/options.ts";
import { Runtime } from "../../core/runtime.ts";
import { failureOf, LambkinError } from "../../memory/errors.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { type Command, type Invocation, misuse, type Output, type Overrides } from "../commands/command.ts";
import { readInput } from "../commands/files.ts";
import { launchOf } from "../commands/launch.ts";
import { pipedNote } from "../host/piped.ts";
import { denoPlatform } from "../host/platform.ts";
import { type Console, openConsole } from "./console.ts";
import { modelText } from "./format.ts";
import { readProjectNotes } from "./project.ts";
import { fail, printJson, printOutput, printResult } from "./results.ts";
import { Screen, stderr, stdout } from "./screen.ts";
import type { Settings } from "./settings.ts";
import { Steps } from "./steps.ts";
import type { Terminal } from "./terminal.ts";
import { dim, safe, yellow } from "./text.ts";

type Tty = typeof Deno.stdin | Console;

export class Front {
  /** The session that every command shares, in the REPL. */
  current: Runtime | undefined;
  /** Somebody to ask, if there is a terminal. */
  readonly user: User | undefined;
  /** The files that will go with the next prompt. */
  readonly attachments: string[] = [];
  readonly #tty = findTty();
  readonly #opened = new Set<Runtime>();
  readonly #steps: Steps;
  #terminal: Promise<Terminal> | undefined;
  #projectNotices: string[] = [];
  /** Why the running command's answer failed its check, if it did. */
  #unsupported: string | undefined;
  #running = new AbortController();

  /** `screen` gets all but the result. */
  constructor(public options: Settings, readonly json: boolean, readonly screen: Screen) {
    const streams = stdout.isLive && screen.isLive;
    this.#steps = new Steps(screen, { streams, holds: !stdout.isTerminal || !screen.isTerminal });
    const questions = () => import("./questions.ts");
    this.user = this.#tty && {
      approve: async (approval, { signal }) => (await questions()).approve(await this.terminal(), approval, signal),
      ask: async (text, { choices = [], signal }) =>
        (await questions()).ask(await this.terminal(), text, choices, signal),
    };
  }

  /** Only where there is a `user`. All steps so far have been shown when it resolves. */
  async terminal(): Promise<Terminal> {
    this.#terminal ??= this.#openTerminal(this.#tty!);
    await this.#steps.flush();
    return await this.#terminal;
  }

  /** If the usual session is busy, and neither the user nor the command has named one, gives a fresh one. */
  async open(overrides: Overrides = {}): Promise<Runtime> {
    const options = { user: this.user, ...this.options, ...overrides };
    const { stdin, announce } = options;
    const context = stdin === false ? undefined : pipedNote;
    const start = (session?: string) =>
      Runtime.open(denoPlatform(options, { stdin }), { launch: launchOf(options), ...options, context, session });
    let busy = false;
    const runtime = await start(options.session).catch((error) => {
      const isNamed = overrides.session !== undefined || options.sources.session === "--session";
      busy = !isNamed && failureOf(error).code === "session_busy";
      if (!busy) throw error;
      return start(freshSessionName());
    });
    this.#opened.add(runtime);
    if (announce) this.say(modelText(runtime));
    await this.followProject(runtime, { quiet: true });
    if (busy) {
      this.say(`Session "${options.session ?? "main"}" is busy, so this runs in a fresh one: ${runtime.session.name}`);
    }
    runtime.session.subscribe((event) => {
      if (event.type === "stop") this.#unsupported = event.unsupported;
      if (this.json) printJson(event);
      else this.#steps.show(event, runtime.session);
    });
    return runtime;
  }

  /** Reads AGENTS.md afresh, since it or the grants may have changed. The user is told of each file once. */
  async followProject(runtime: Runtime, { quiet = false } = {}): Promise<void> {
    const { instructions, notices } = await readProjectNotes(runtime);
    runtime.options.instructions = instructions;
    if (quiet) return;
    for (const notice of notices) if (!this.#projectNotices.includes(notice)) this.say(notice);
    this.#projectNotices = notices;
  }

  say(text: string): void {
    this.screen.say(safe(text), dim);
  }

  warn(text: string): void {
    this.screen.say(safe(text), yellow);
  }

  /** Stops the command that is running, and keeps the session. */
  interrupt(): LambkinError {
    const reason = new LambkinError("cancelled", "Stopped by the user.");
    this.#running.abort(reason);
    return reason;
  }

  /** Runs a command, prints its result or its failure, and gives the exit status. */
  async perform(run: Command["run"], { words = [], flags = {} }: Partial<Invocation> = {}): Promise<number> {
    const { signal } = this.#running = new AbortController();
    this.#unsupported = undefined;
    try {
      await this.#print(await run(this.invocation(words, flags)));
      return 0;
    } catch (error) {
      for (const text of (await this.#steps.settle()).held) this.screen.print(safe(text));
      return fail(signal.aborted && !(error instanceof LambkinError) ? signal.reason : error, this.json, this.screen);
    }
  }

  /** Gives what a command is run with, under the signal of the command in progress. */
  invocation(words: string[], flags: Invocation["flags"] = {}): Invocation {
    const { signal } = this.#running;
    return {
      words,
      flags,
      signal,
      options: this.options,
      platform: this.#platform(),
      runtime: this.current,
      open: async (overrides) => {
        if (overrides?.warm && !this.json) this.#steps.busy("Restoring the session");
        return this.current ?? await this.open(overrides);
      },
      say: (text) => this.say(text),
      terminal: this.user && (() => this.terminal()),
      readSecret: (prompt) => this.#readSecret(prompt, signal),
    };
  }

  /** Closes one session, or all. */
  async close(runtimes = [...this.#opened]): Promise<void> {
    for (const runtime of runtimes) this.#opened.delete(runtime);
    await Promise.all(runtimes.map((runtime) => runtime.close()));
  }

  async #openTerminal(tty: Tty): Promise<Terminal> {
    const { Terminal } = await import("./terminal.ts");
    // Questions must be seen even while the steps go to a file.
    const screen = "writeSync" in tty && !this.screen.isTerminal ? new Screen(tty) : this.screen;
    return new Terminal(tty, screen, () => this.interrupt());
  }

  /** With --no-save, a command that goes straight to the home changes none of it either. */
  #platform(): Platform {
    if (this.current) return { ...this.current.platform, store: this.current.store };
    const platform = denoPlatform(this.options);
    return this.options.save === false ? { ...platform, store: ramStore(platform.store) } : platform;
  }

  async #readSecret(prompt: string, signal: AbortSignal): Promise<string> {
    const typed = Deno.stdin.isTerminal() || this.current && this.user;
    if (typed) return await (await this.terminal()).readLine(safe(prompt), { signal, hidden: true });
    if (!this.current) return (await readInput("-", signal)).trim();
    throw misuse("There is no terminal to read it from. Pipe it to `lambkin secret` instead.");
  }

  async #print({ value, text }: Output): Promise<void> {
    const { held, answer } = await this.#steps.settle();
    if (this.json) return printResult(value, { unsupported: this.#unsupported });
    // Stdout is the result. Code that gives none has what it printed for its result.
    if (value === undefined && !text && held.length) return printOutput({ value: held.join("\n") + "\n" });
    for (const line of held) this.screen.print(safe(line));
    if (answer === undefined || text !== answer) printOutput({ value, text });
  }
}

export function freshSessionName(): string {
  const stamp = new Date().toISOString().replace(/[-:]|\..*/g, "").replace("T", "-");
  return `main-${stamp}-${crypto.randomUUID().slice(0, 4)}`;
}

/** With every stream redirected, a program is running us, and its terminal is not ours to ask at. */
function findTty(): Tty | undefined {
  if (Deno.stdin.isTerminal() && stderr.isTerminal) return Deno.stdin;
  if (!Deno.stdin.isTerminal() && !stdout.isTerminal && !stderr.isTerminal) return undefined;
  try {
    return openConsole();
  } catch {
    return Deno.stdin.isTerminal() && stdout.isTerminal ? Deno.stdin : undefined;
  }
}
