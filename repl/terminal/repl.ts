/** The interactive REPL. Its input line stays open while a turn runs, so that the user can steer. */
import { unlessAborted } from "../../core/abort.ts";
import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import { count, oneLine } from "../../memory/text.ts";
import { createQueue } from "../../memory/queue.ts";
import { commonStart, complete } from "./complete.ts";
import { Editor } from "./editor.ts";
import type { Front } from "./front.ts";
import { greet } from "./greet.ts";
import { readHistory, writeHistory } from "./history.ts";
import type { Key } from "./keyboard.ts";
import { fail } from "./results.ts";
import type { Patch } from "./screen.ts";
import { Shell } from "./shell.ts";
import type { Field } from "./terminal.ts";
import { bold, cells, cyan, dim, hang, safe, wrap, yellow } from "./text.ts";
import { guardKeys } from "./turn.ts";

const MAX_CANDIDATES = 60;
const MAX_ECHO_LINES = 20;
/** The heap cannot answer while an eval runs, and keys must not wait for it. */
const COMPLETION_WAIT_MS = { working: 200, idle: 3000 };
const LEAVE_HINT = "Press Ctrl-C again, or Ctrl-D, to leave.";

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

  constructor(private readonly front: Front) {
    this.#shell = new Shell(front, () => this.#entered());
  }

  async run(leave: AbortSignal): Promise<void> {
    const { front } = this;
    const { screen } = front;
    await this.#shell.enter();
    if (Deno.build.os !== "windows") Deno.addSignalListener("SIGWINCH", () => screen.refresh());
    const blur = (await front.terminal()).focus(this);
    this.#promptPlainly();
    await unlessAborted(this.#done.promise, leave).catch(() => this.#leave());
    await this.#working;
    blur();
    await this.#saves(() => {});
  }

  draw(): Patch {
    const { size } = this.front.screen;
    const patch = this.#editor.draw(this.#prompt(), size);
    const steers = this.#shell.runtime.turn && !this.#shell.javascript;
    const idea = this.#working && steers && !this.#editor.text ? "type to steer, Ctrl-C to stop" : "";
    patch.rows[0] += dim(idea.slice(0, size.columns - 3));
    const below = [...this.#waiting.map((line) => `next: ${oneLine(line, 60)}`), ...this.#hint ? [this.#hint] : []];
    patch.rows.push(...below.flatMap((text) => wrap(safe(text), size.columns - 1, { words: true })).map(dim));
    return patch;
  }

  async press(key: Key): Promise<void> {
    const editor = this.#editor;
    const { name } = key;
    const warned = this.#hint === LEAVE_HINT;
    this.#hint = "";
    if (name === "enter") await this.#enter();
    else if (name === "tab") await this.#complete();
    else if (name === "ctrl-l") this.front.screen.clear();
    else if (name === "closed") this.#leave();
    else if (name === "ctrl-d" && !editor.text) this.#submit("/exit");
    else if (name === "escape") this.#stop();
    else if (name === "ctrl-c") this.#cancel(warned);
    else editor.press(key);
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

  async #entered(): Promise<void> {
    const { runtime } = this.#shell;
    this.#editor.history = await readHistory(runtime);
    await greet(this.front, runtime);
  }

  /** Ctrl-C stops what is running, or else clears the line, or else leaves once the user is `warned`. */
  #cancel(warned: boolean): void {
    if (this.#working) this.#stop();
    else if (this.#editor.text) this.#editor.take();
    else if (warned) this.#leave();
    else this.#hint = LEAVE_HINT;
  }

  #stop(): void {
    this.#waiting = [];
    this.front.interrupt();
  }

  #leave(): void {
    this.#shell.exited = true;
    this.#stop();
    this.#done.resolve();
  }

  async #enter(): Promise<void> {
    const editor = this.#editor;
    if (editor.before.endsWith("\\") && !editor.after) {
      editor.before = editor.before.slice(0, -1);
      return editor.insert("\n");
    }
    // Two blank lines send code as it is, for the error to say what is missing.
    const insists = /\n\s*\n\s*$/.test(editor.text);
    if (!insists && await this.#shell.isUnfinished(editor.text)) return editor.insert("\n");
    const line = editor.take().trim();
    if (!line) return this.#promptPlainly();
    if (editor.history.at(-1) !== line) editor.history.push(line);
    const { runtime } = this.#shell;
    const entries = [...editor.history];
    this.#saves(() => writeHistory(runtime, entries));
    this.#submit(/^(exit|quit)$/.test(line) ? "/exit" : line);
  }

  #submit(line: string): void {
    const { front } = this;
    const shell = this.#shell;
    const slash = shell.slashOf(line);
    if (shell.runtime.turn && slash?.name === "model") {
      this.#echo(line);
      shell.runOwn(slash).then(({ text }) => front.say(text!), (error) => fail(error, false, front.screen));
    } else if (shell.runtime.turn && shell.isPrompt(line)) {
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
    while (!shell.exited && this.#waiting.length) {
      const line = this.#waiting.shift()!;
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
    const lines = wrap(safe(line), room, { words: true });
    const more = lines.length - MAX_ECHO_LINES;
    const shown = lines.slice(0, MAX_ECHO_LINES).map(bold);
    if (more > 0) shown.push(dim(`… ${count(more, "more line")}`));
    if (this.front.screen.isLive) this.front.screen.print(hang(this.#prompt(), shown) + remark);
  }

  async #complete(): Promise<void> {
    const editor = this.#editor;
    if (/\n\s*$/.test(editor.before)) return editor.insert("  ");
    const patience = AbortSignal.timeout(COMPLETION_WAIT_MS[this.#working ? "working" : "idle"]);
    const found = await unlessAborted(complete(this.#shell, editor.before), patience).catch(() => undefined);
    if (!found?.candidates.length) return;
    const { start, candidates } = found;
    const more = candidates.length - MAX_CANDIDATES;
    editor.insert(commonStart(candidates).slice(start.length));
    if (candidates.length === 1) return;
    const names = candidates.slice(0, MAX_CANDIDATES).map((name) => name.trim());
    this.#hint = names.join("  ") + (more > 0 ? `  … ${more} more` : "");
  }
}
