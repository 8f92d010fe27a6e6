/** The interactive REPL. Its input line stays open while a turn runs, so that the user can steer. */
import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import { startsStep } from "../../core/session/history.ts";
import { count, oneLine } from "../../core/text.ts";
import { createQueue } from "../../memory/queue.ts";
import { unlessAborted } from "../commands/files.ts";
import { commonStart, complete } from "./complete.ts";
import { Editor } from "./editor.ts";
import { transcriptText } from "./format.ts";
import { fail, type Front } from "./front.ts";
import { readHistory, writeHistory } from "./history.ts";
import type { Key } from "./keyboard.ts";
import type { Patch } from "./screen.ts";
import { Shell } from "./shell.ts";
import type { Field } from "./terminal.ts";
import { bold, cells, cyan, dim, hang, safe, wrap, yellow } from "./text.ts";
import { guardKeys } from "./turn.ts";

const MAX_CANDIDATES = 60, MAX_ECHO_LINES = 20, COMPLETION_WAIT_MS = 3000, REPLAY_WAIT_MS = 700;

export class Repl implements Field {
  readonly #shell: Shell;
  readonly #editor = new Editor();
  readonly #done = Promise.withResolvers<void>();
  readonly #saves = createQueue();
  /** Lines that wait for the running command to end. */
  #waiting: string[] = [];
  #working: Promise<void> | undefined;
  /** Shown below the input until the next key. */
  #hint = "";
  #lastKey = "";

  constructor(private readonly front: Front) {
    this.#shell = new Shell(front, () => this.#greet());
  }

  async run(leave: AbortSignal): Promise<void> {
    const { front } = this, { screen } = front;
    await this.#shell.enter(front.options.session);
    leave.addEventListener("abort", () => this.#leave());
    if (Deno.build.os !== "windows") Deno.addSignalListener("SIGWINCH", () => screen.refresh());
    const blur = (await front.terminal()).focus(this);
    this.#promptPlainly();
    await this.#done.promise;
    await this.#working;
    blur();
    await this.#saves(() => {});
  }

  draw(): Patch {
    const { size } = this.front.screen, patch = this.#editor.draw(this.#prompt(), size);
    const steers = this.#shell.runtime.turn && !this.#shell.javascript;
    const idea = this.#working && steers && !this.#editor.text ? "type to steer, Ctrl-C to stop" : "";
    patch.rows[0] += dim(idea.slice(0, size.columns - 3));
    const below = [...this.#waiting.map((line) => `next: ${oneLine(line, 60)}`), ...this.#hint ? [this.#hint] : []];
    patch.rows.push(...below.flatMap((text) => wrap(safe(text), size.columns - 1, { words: true })).map(dim));
    return patch;
  }

  async press(key: Key): Promise<void> {
    const editor = this.#editor, { name } = key, again = name === this.#lastKey;
    this.#hint = "";
    this.#lastKey = name;
    if (name === "enter") await this.#enter();
    else if (name === "tab") await this.#complete();
    else if (name === "ctrl-l") this.front.screen.clear();
    else if (name === "closed") this.#leave();
    else if (name === "ctrl-d" && !editor.text) this.#submit("/exit");
    else if (name !== "ctrl-c" && name !== "escape") editor.press(key);
    else if (this.#working || editor.text) this.#cancel(name);
    else if (name === "ctrl-c" && again) this.#leave();
    else if (name === "ctrl-c") this.#hint = "Press Ctrl-C again, or Ctrl-D, to leave.";
  }

  #prompt(): string {
    return this.#shell.javascript ? yellow("js› ") : cyan("› ");
  }

  /** Where the terminal cannot redraw, it echoes and edits lines itself. */
  #promptPlainly(): void {
    if (!this.front.screen.isLive && !this.#shell.exited) {
      this.front.screen.write(this.#shell.javascript ? "js> " : "> ");
    }
  }

  async #greet(): Promise<void> {
    const { front } = this, { runtime } = this.#shell, { name, path } = runtime.session;
    const modes = [front.options.save === false && "not saved", front.options.readOnly && "read-only"];
    const facts = [`Model: ${runtime.requireModel().name}`, `session ${name}`, ...modes].filter(Boolean);
    front.screen.say(`${bold("Lambkin")} ${dim(safe(facts.join(" · ")))}`, String);
    this.#editor.history = await readHistory(runtime);
    const steps = path.filter(startsStep);
    if (steps.length) {
      const last = path.slice(path.indexOf(steps.at(-1)!));
      const brief = last[0].type === "prompt"
        ? [last[0], ...last.filter(({ type }) => type === "reply").slice(-1)]
        : last;
      const stop = last.filter(({ type }) => type === "stop");
      front.say(`Resumed after ${count(steps.length, "step")}. The last:`);
      front.screen.print(transcriptText([...brief, ...stop], { columns: front.screen.size.columns, rows: 4 }));
      // A long replay goes on behind the prompt, and what it finds is told unless the user has begun by then.
      const { length } = path,
        told = runtime.sandbox.list().then((names) => {
          const listed = names.map(({ name, kind }) => kind === "value" ? name : `${name}()`).join(", ");
          const fresh = runtime === front.current && !path.slice(length).some(startsStep);
          if (listed && fresh) front.say(`Defined: ${oneLine(listed, 200)}`);
        });
      await unlessAborted(told, AbortSignal.timeout(REPLAY_WAIT_MS)).catch(() => {});
    } else front.say("Ask for something, or type /js to write JavaScript yourself. /help lists the rest.");
    front.screen.print("");
  }

  #cancel(key: string): void {
    this.#lastKey = "";
    this.#waiting = [];
    if (this.#working) this.front.interrupt();
    else if (key === "ctrl-c") this.#editor.take();
  }

  #leave(): void {
    this.#shell.exited = true;
    this.#waiting = [];
    this.front.interrupt();
    this.#done.resolve();
  }

  async #enter(): Promise<void> {
    const editor = this.#editor;
    if (editor.before.endsWith("\\") && !editor.after) return void (editor.before = editor.before.slice(0, -1) + "\n");
    // Two blank lines send code as it is, for the error to say what is missing.
    if (!/\n\s*\n\s*$/.test(editor.text) && await this.#shell.isUnfinished(editor.text)) {
      return void (editor.before += "\n");
    }
    const line = editor.take().trim();
    if (!line) return this.#promptPlainly();
    if (editor.history.at(-1) !== line) editor.history.push(line);
    const { runtime } = this.#shell, entries = [...editor.history];
    this.#saves(() => writeHistory(runtime, entries));
    this.#submit(/^(exit|quit)$/.test(line) ? "/exit" : line);
  }

  #submit(line: string): void {
    const shell = this.#shell, slash = shell.slashOf(line);
    if (shell.runtime.turn && slash?.name === "model") {
      this.#echo(line);
      shell.changeModel(slash.rest).then(
        (text) => this.front.say(text),
        (error) => fail(error, false, this.front.screen),
      );
    } else if (shell.runtime.turn && !slash && !shell.javascript) {
      this.#steer(line, shell.runtime.turn.signal).catch(() => {});
    } else {
      this.#waiting.push(line);
      this.#working ??= this.#work();
    }
  }

  async #steer(line: string, signal: AbortSignal): Promise<void> {
    const { runtime } = this.#shell;
    if (looksLikeKey(line)) await guardKeys(this.front, runtime, line, signal);
    if (!runtime.steer(line)) return this.#submit(line);
    this.#echo(line, dim("  (for the next step)"));
  }

  async #work(): Promise<void> {
    const shell = this.#shell;
    for (let line; !shell.exited && (line = this.#waiting.shift());) {
      if (line !== "/exit") this.#echo(line);
      const spaced = shell.codeOf(line) === undefined && !/^\/(exit|clear|new|session \S)/.test(line);
      await shell.execute(line);
      if (spaced) this.front.screen.print("");
    }
    this.#working = undefined;
    this.front.screen.refresh();
    this.#promptPlainly();
    if (shell.exited) this.#done.resolve();
  }

  #echo(line: string, remark = ""): void {
    const room = this.front.screen.size.columns - cells(this.#prompt()) - 1;
    const lines = wrap(safe(line), room, { words: true }), more = lines.length - MAX_ECHO_LINES;
    const shown = [
      ...lines.slice(0, MAX_ECHO_LINES).map(bold),
      ...more > 0 ? [dim(`… ${count(more, "more line")}`)] : [],
    ];
    if (this.front.screen.isLive) this.front.screen.print(hang(this.#prompt(), shown) + remark);
  }

  async #complete(): Promise<void> {
    const editor = this.#editor;
    if (/\n\s*$/.test(editor.before)) return void (editor.before += "  ");
    // The heap cannot answer while an eval runs, and keys must not wait for it.
    const patience = AbortSignal.timeout(this.#working ? 200 : COMPLETION_WAIT_MS);
    const found = await unlessAborted(complete(this.#shell, editor.before), patience).catch(() => undefined);
    if (!found?.candidates.length) return;
    const { start, candidates } = found, more = candidates.length - MAX_CANDIDATES;
    editor.before += commonStart(candidates).slice(start.length);
    if (candidates.length === 1) return;
    const names = candidates.slice(0, MAX_CANDIDATES).map((name) => name.trim());
    this.#hint = names.join("  ") + (more > 0 ? `  … ${more} more` : "");
  }
}
