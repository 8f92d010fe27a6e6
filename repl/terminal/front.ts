/** What a command runs in, from the command line or the REPL: it opens sessions, shows their steps and prints results. */
import type { RuntimeOptions } from "../../core/options.ts";
import { Runtime } from "../../core/runtime.ts";
import { failureOf, LambkinError } from "../../memory/errors.ts";
import type { Command, Invocation, Output } from "../commands/command.ts";
import { denoPlatform } from "../platform.ts";
import { type Screen, stderr, stdout } from "./screen.ts";
import { Steps } from "./steps.ts";
import { dim, red, safe, safeJson } from "./text.ts";

const LIMIT_CODES = ["timeout", "wait_limit", "out_of_memory", "limit", "steps", "tokens", "no_progress"];

export class Front {
  /** The session that every command shares, in the REPL. */
  current: Runtime | undefined;
  readonly #opened: Runtime[] = [];
  readonly #steps: Steps;
  #running = new AbortController();

  constructor(public options: RuntimeOptions, readonly json: boolean, readonly screen: Screen = stderr) {
    const streams = stdout.isLive && screen.isLive;
    this.#steps = new Steps(screen, { streams, holds: !stdout.isTerminal || !screen.isTerminal });
  }

  /** If `main` is busy and no session was named, gives a fresh one. */
  async open(overrides: RuntimeOptions = {}): Promise<Runtime> {
    const options = { ...this.options, ...overrides };
    let runtime: Runtime;
    try {
      runtime = await Runtime.open(denoPlatform(options), options);
    } catch (error) {
      if (options.session !== undefined || failureOf(error).code !== "session_busy") throw error;
      const stamp = new Date().toISOString().replace(/[-:]|\..*/g, "").replace("T", "-");
      const session = `main-${stamp}-${crypto.randomUUID().slice(0, 4)}`;
      this.say(`Session "main" is busy, so this runs in a fresh one: ${session}`);
      return await this.open({ ...overrides, session });
    }
    this.#opened.push(runtime);
    runtime.session.subscribe((event) => this.json ? printJson(event, true) : this.#steps.show(event, runtime));
    return runtime;
  }

  say(text: string): void {
    this.screen.print(dim(safe(text)));
  }

  /** Stops the command that is running, and keeps the session. */
  interrupt(): void {
    this.#running.abort(new LambkinError("cancelled", "Stopped by the user."));
  }

  /** Runs a command, prints its result or its failure, and gives the exit status. */
  async perform(run: Command["run"], { words = [], flags = {} }: Partial<Invocation> = {}): Promise<number> {
    const { signal } = this.#running = new AbortController();
    try {
      const output = await run({
        words,
        flags,
        signal,
        options: this.options,
        platform: this.current?.platform ?? denoPlatform(this.options),
        open: async (overrides) => this.current ?? await this.open(overrides),
        say: (text) => this.say(text),
        readSecret: async () => (await new Response(Deno.stdin.readable).text()).trim(),
      });
      await this.#print(output);
      return 0;
    } catch (error) {
      for (const text of (await this.#steps.settle()).held) this.screen.print(safe(text));
      return fail(signal.aborted && !(error instanceof LambkinError) ? signal.reason : error, this.json, this.screen);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#opened.splice(0).map((runtime) => runtime.close()));
  }

  async #print({ value, text }: Output): Promise<void> {
    const { held, answered } = await this.#steps.settle();
    if (this.json) return printJson({ type: "result", ok: true, value: value ?? null });
    // Stdout is the result. Code that gives none has what it printed for its result.
    if (value === undefined && !text) value = held.splice(0).join("\n") || undefined;
    for (const text of held) this.screen.print(safe(text));
    if (answered) return;
    let result = text ? safe(text) : value === undefined || text === "" ? "" : value;
    if (typeof value !== "string" && text === undefined && value !== undefined) {
      result = safeJson(value, stdout.isTerminal ? 2 : undefined);
    }
    if (!result) return;
    if (stdout.isTerminal) stdout.print(safe(String(result)).replace(/\n$/, ""));
    else stdout.write(String(result).replace(/(?<!\n)$/, "\n"));
  }
}

/** Reports a failure in one line, and gives its exit status. */
export function fail(error: unknown, json: boolean, screen: Screen = stderr): number {
  const { code, message } = failureOf(error);
  if (json) printJson({ type: "result", ok: false, error: { code, message } }, true);
  screen.print(red(safe(message)));
  return code === "usage" ? 2 : code === "cancelled" ? 130 : LIMIT_CODES.includes(code) ? 3 : 1;
}

function printJson(line: unknown, quietly = false): void {
  try {
    stdout.write(safeJson(line) + "\n");
  } catch (error) {
    if (!quietly) throw error;
  }
}
