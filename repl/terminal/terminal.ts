import { unlessAborted } from "../../core/abort.ts";
import { LambkinError } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import { Editor } from "./editor.ts";
import { type Key, readKeys } from "./keyboard.ts";
import type { Patch, Screen } from "./screen.ts";
import { CSI, hang, safe, unstyled } from "./text.ts";

/** A question waits for this long a pause in the typing, so that words meant for the model do not answer it. */
const QUIET_MS = 600;
const MARK_PASTES = `${CSI}?2004h`;
const UNMARK_PASTES = `${CSI}?2004l`;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Something that takes keys and draws itself at the foot of the screen. */
export interface Field {
  press(key: Key): void | Promise<void>;
  draw(): Patch;
  /** Nothing typed may show, even where the terminal does its own echoing. */
  hidden?: boolean;
}

/** The user's keyboard and screen. Keys go to the field that was opened last. */
export class Terminal {
  readonly #keys: AsyncGenerator<Key, void>;
  readonly #fields: Field[] = [];
  readonly #questions = createQueue();
  #reading = false;
  #typedAt = -Infinity;

  constructor(
    private readonly input: Pick<Deno.FsFile, "read" | "setRaw">,
    readonly screen: Screen,
    private readonly interrupt: () => void,
  ) {
    this.#keys = readKeys(input);
    addEventListener("unload", () => {
      if (this.#fields.length) this.#setRaw(false);
    });
  }

  /** Gives the keyboard to a field, until the returned function is called. */
  focus(field: Field): () => void {
    this.#fields.push(field);
    this.#update();
    if (!this.#reading) this.#read();
    return () => {
      this.#fields.splice(this.#fields.indexOf(field), 1);
      this.#update();
    };
  }

  /** Keeps the questions of one exchange together, when several calls want the user at once. */
  converse<T>(exchange: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.#questions(async () => {
      while (performance.now() - this.#typedAt < QUIET_MS) await sleep(50);
      signal.throwIfAborted();
      return await exchange().finally(() => this.#typedAt = -Infinity);
    });
  }

  /** One line from the user. Ctrl-C stops the running command, and the end of input answers with `no_answer`. */
  async readLine(prompt: string, { signal, hidden }: { signal: AbortSignal; hidden?: boolean }): Promise<string> {
    signal.throwIfAborted();
    const { screen } = this;
    const editor = new Editor();
    const { promise, resolve, reject } = Promise.withResolvers<string>();
    const blur = this.focus({
      hidden,
      draw: () => ({ ...(hidden ? new Editor() : editor).draw(prompt, screen.size), alone: true }),
      press: (key) => {
        if (key.name === "enter") resolve(editor.text);
        else if (key.name === "ctrl-c" || key.name === "escape") this.interrupt();
        else if (key.name === "closed" || key.name === "ctrl-d" && !editor.text) {
          reject(new LambkinError("no_answer", "The user gave no answer."));
        } else editor.press(key);
      },
    });
    // Only now, when the echo is off if it is to be.
    if (!screen.isLive) screen.write(unstyled(prompt));
    try {
      return await unlessAborted(promise, signal);
    } finally {
      blur();
      if (screen.isLive) screen.print(hang(prompt, hidden ? [] : safe(editor.text).split("\n")));
      else if (hidden) screen.print("");
    }
  }

  async #read(): Promise<void> {
    this.#reading = true;
    while (this.#fields.length) {
      const { value: key = { name: "closed" } } = await this.#keys.next();
      this.#typedAt = key.name === "enter" ? -Infinity : performance.now();
      if (key.name === "ctrl-z" && Deno.build.os !== "windows") this.#suspend();
      else await this.#fields.at(-1)?.press(key);
      this.screen.refresh();
      // What a line sets off, such as the next question, comes before the keys that were typed ahead.
      if (key.name === "enter" || key.name === "closed") await sleep(0);
    }
    this.#reading = false;
  }

  #suspend(): void {
    this.screen.paint("input", undefined);
    this.#setRaw(false);
    Deno.kill(0, "SIGTSTP");
    this.#update();
  }

  #update(): void {
    const field = this.#fields.at(-1);
    this.#setRaw(Boolean(field && (this.screen.isLive || field.hidden)));
    this.screen.paint("input", field && (() => field.draw()));
  }

  #setRaw(raw: boolean): void {
    try {
      this.input.setRaw(raw);
    } catch {
      return; // The terminal has hung up.
    }
    if (this.screen.isLive) this.screen.write(raw ? MARK_PASTES : UNMARK_PASTES);
  }
}
