/** Shows the stream of events as it happens: what is done is printed, and what is under way is redrawn below it. */
import type { AgentEvent, EventOf } from "../../memory/transcript/events.ts";
import type { Progress } from "../../core/model/model.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { count, oneLine } from "../../memory/text.ts";
import { messageOf } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import { isEvaluating, startsStep } from "../../memory/transcript/steps.ts";
import { aside, codeText, progressBar, resultText, type Room, transcriptText, usageText } from "./format.ts";
import { Markdown } from "./markdown.ts";
import type { Patch, Screen } from "./screen.ts";
import { cyan, dim, localTime, safe, unstyled, yellow } from "./text.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 80;
const SPINNER_DELAY_MS = 250;
const CLOCK_DELAY_MS = 2000;
/** Of the model's log lines and host calls in one eval, no more than this many are shown. */
const MAX_ASIDES = 10;
const ASIDE_ROWS = 6;
const ASIDE_CHARS = 4000;
/** How many rows a snippet may take. Its result gets half. */
const CODE_ROWS = { terminal: 14, log: 200 };
/** A snippet waits this long for a result to share its line with. */
const RESULT_WAIT_MS = 2000;

export class Steps {
  readonly #order = createQueue();
  #timer: ReturnType<typeof setInterval> | undefined;
  #doing: { text: string; since: number; done?: number; total?: number } | undefined;
  /** The last status that was printed where nothing can be redrawn. */
  #status = "";
  #turn: { source: string } | undefined;
  #words: Markdown | undefined;
  /** The code that the model is writing, or that is running and not yet printed. */
  #code = "";
  #eval: { direct: boolean; asides: number; lastCall?: string } | undefined;
  #held: string[] = [];
  /** Imported events, which are not shown. */
  #past = new WeakSet<AgentEvent>();
  /** The turn's answer, if it was streamed here. */
  #answer: string | undefined;

  /**
   * With `streams`, the answer is shown here as it arrives. With `holds`, what a direct eval prints is kept for
   * `settle`, since only its result tells on which stream that belongs.
   */
  constructor(private readonly screen: Screen, private readonly options: { streams: boolean; holds: boolean }) {}

  show(event: AgentEvent, session: Session): void {
    // An import tells of a rewind to the start and then of all its events, which are the past.
    if (event.type === "rewind" && event.id === 0) this.#past = new WeakSet(session.path);
    if (this.#past.has(event)) return;
    this.#order(() => this.#render(event, session))
      .catch((error) => this.#warn(`This step cannot be shown: ${messageOf(error)}`));
  }

  /** Prints all that has happened so far, as before a question. */
  flush(): Promise<void> {
    return this.#order(() => this.#printCode());
  }

  /** Ends a command. Gives what was held back, and the answer if it has been shown already. */
  settle(): Promise<{ held: string[]; answer?: string }> {
    return this.#order(() => {
      const answer = this.#answer;
      this.#answer = this.#turn = undefined;
      this.#endWords();
      this.#printCode();
      this.busy(undefined);
      return { held: this.#held.splice(0), answer };
    });
  }

  /** Says what is being waited for, if anything. */
  busy(text: string | undefined, progress: { done?: number; total?: number } = {}): void {
    // A count that goes up is the same wait.
    const same = text?.replace(/\d+/g, "") === this.#doing?.text.replace(/\d+/g, "");
    const since = same && this.#doing ? this.#doing.since : performance.now();
    this.#doing = text === undefined ? undefined : { ...progress, text, since };
    if (Boolean(this.#doing) === (this.#timer !== undefined)) return;
    clearInterval(this.#timer);
    this.#timer = this.#doing && setInterval(() => this.#tick(), FRAME_MS);
    this.screen.paint("progress", this.#doing && (() => this.#draw()));
  }

  get #room(): Room {
    return { columns: this.screen.size.columns, rows: CODE_ROWS[this.screen.isTerminal ? "terminal" : "log"] };
  }

  async #render(event: AgentEvent, session: Session): Promise<void> {
    switch (event.type) {
      case "prompt":
        this.#turn = event;
        if (event.source === "recording") this.screen.print(transcriptText([event], this.#room));
        return this.busy("Thinking");
      case "resume":
        this.#turn = session.path.findLast(startsStep)?.type === "prompt" ? { source: "resume" } : undefined;
        this.#eval = isEvaluating(session.path) ? { direct: !this.#turn, asides: 0 } : undefined;
        return this.busy("Resuming");
      case "reuse": {
        const how = event.ran ? "Reused the work of" : "Showed the model the code of";
        const when = localTime(new Date(event.from)).replace(/:\d\d$/, "");
        return this.screen.say(safe(`  ${how} ${when} (session ${event.session}): ${oneLine(event.prompt, 80)}`), dim);
      }
      case "delta":
        return this.#delta(event);
      case "status":
        return this.#report(event);
      case "retry":
        this.#endWords();
        this.#code = "";
        return this.#warn(event.text);
      case "warning":
        return this.#warn(event.text);
      case "notice":
        return event.to === "model" ? undefined : this.#warn(event.text);
      case "compaction":
        return this.screen.print(dim("  The earlier conversation was shortened to fit the context."));
      case "reply":
        return this.#reply(event);
      case "eval":
        this.#eval = { direct: event.callId === undefined, asides: 0 };
        this.#code = this.#eval.direct ? "" : event.code;
        return this.busy("Running");
      case "log":
        if (!this.#eval?.direct) return this.#aside("│", event.text);
        return event.diagnostic ? this.screen.print(safe(event.text)) : this.#output(event.text, safe(event.text));
      case "call":
        return this.#call(event);
      case "show":
        return await this.#shown(event, session);
      case "outcome":
        return this.#outcome(event);
      case "stop":
        return this.#stop(event);
    }
  }

  #delta({ part, text }: Extract<Progress, { type: "delta" }>): void {
    this.busy(part === "reasoning" ? "Thinking" : "Writing");
    if (part === "code") this.#code += text;
    if (part !== "text" || !this.options.streams) return;
    this.#words ??= new Markdown(() => this.#room.columns - 1);
    this.#printRows(this.#words.push(text));
  }

  #report({ text, done, total }: Extract<Progress, { type: "status" }>): void {
    this.busy(text, { done, total });
    const tenth = total ? ` ${Math.floor(10 * (done ?? 0) / total) * 10}%` : "";
    const status = text.replace(/\d+%/, "") + tenth;
    if (!this.screen.isLive && status !== this.#status) this.screen.print(safe(text + tenth));
    this.#status = status;
  }

  #reply({ text, calls }: EventOf<"reply">): void {
    this.#code = "";
    if (this.options.streams && !this.#words) this.#delta({ type: "delta", part: "text", text });
    if (!this.options.streams && calls.length && text.trim()) this.screen.print(safe(text.trim()));
    this.#endWords();
    for (const { fault } of calls) if (fault) this.#warn(`A call was not run: ${fault}`);
    this.busy("Thinking");
  }

  /** A refused call shows in the result, and what `show` and `ask` do is seen anyway. */
  #call({ name, summary, risk }: EventOf<"call">): void {
    const running = this.#eval;
    if (!running || running.direct || !risk || /^(show|ask)\b/.test(name) || summary === running.lastCall) return;
    running.lastCall = summary;
    this.#aside("·", summary);
  }

  async #shown(event: EventOf<"show">, session: Session): Promise<void> {
    const { shownText } = await import("./shown.ts");
    const value = JSON.parse(await session.blobs.get(event) ?? "null");
    this.#printCode();
    const text = shownText(event.view, value, this.#room.columns - 1);
    this.#output(unstyled(text), text);
  }

  #outcome(outcome: EventOf<"outcome">): void {
    const { direct, asides = 0 } = this.#eval ?? {};
    const code = this.#code || undefined;
    const room = this.#room;
    this.#code = "";
    if (asides > MAX_ASIDES) this.screen.print(dim(aside("…", `and ${count(asides - MAX_ASIDES, "more line")}`, room)));
    if (!direct) this.screen.print(resultText(outcome, { ...room, rows: room.rows / 2 }, code));
    for (const note of [...outcome.notes ?? [], ...outcome.userNotes ?? []]) {
      if (direct) this.#warn(note);
      else this.screen.print(yellow(aside("!", note, room)));
    }
    this.#eval = undefined;
    this.busy(this.#turn && "Thinking");
  }

  #stop(stop: EventOf<"stop">): void {
    const recorded = this.#turn?.source === "recording";
    this.#turn = undefined;
    this.#code = "";
    this.#endWords();
    this.busy(undefined);
    if (this.options.streams && stop.reason === "answered") this.#answer = stop.text;
    if (stop.modelCalls && !recorded) this.screen.say(usageText(stop), dim);
  }

  #output(raw: string, styled: string): void {
    if (this.options.holds && this.#eval?.direct) this.#held.push(raw);
    else this.screen.print(styled);
  }

  #aside(mark: string, text: string): void {
    if (!this.#eval) return;
    this.#eval.asides++;
    if (this.#eval.asides > MAX_ASIDES) return;
    this.#printCode();
    this.screen.print(dim(aside(mark, text.slice(0, ASIDE_CHARS), { ...this.#room, rows: ASIDE_ROWS })));
  }

  #warn(text: string): void {
    this.#printCode();
    this.screen.say(safe(text), yellow);
  }

  #printRows(rows: string[]): void {
    if (rows.length) this.screen.print(rows.join("\n"));
  }

  #printCode(): void {
    const code = this.#eval && this.#code;
    if (!code) return;
    this.#code = "";
    this.screen.print(codeText(code, this.#room));
  }

  #endWords(): void {
    const words = this.#words;
    this.#words = undefined;
    this.#printRows(words?.end() ?? []);
  }

  #tick(): void {
    if (performance.now() - this.#doing!.since > RESULT_WAIT_MS) this.#printCode();
    this.screen.refresh();
  }

  #draw(): Patch {
    const { text, since, done = 0, total } = this.#doing!;
    const ms = performance.now() - since;
    const room = this.#room;
    const rows = this.#words?.pending() ?? [];
    if (this.#code) rows.push(codeText(this.#code.slice(-room.columns * room.rows), room));
    if (ms > SPINNER_DELAY_MS || this.#turn) {
      const frame = cyan(SPINNER[Math.floor(ms / FRAME_MS) % SPINNER.length]);
      const clock = ms > CLOCK_DELAY_MS ? ` ${Math.floor(ms / 1000)} s` : "";
      rows.push(`${frame} ${dim(safe(oneLine(text, 300)) + clock)}`);
    }
    if (total) rows.push(progressBar(done, total, room.columns));
    return { rows };
  }
}
