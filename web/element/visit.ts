/** What the loaded panel shows and does. The components draw it, and the element's methods call it. */
import type { ModelSettings } from "../../core/model/model.ts";
import type { Result, Runtime } from "../../core/runtime.ts";
import { type Failure, failureOf } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import { Watched } from "../ui/hooks.ts";
import { eraseChats, openChat } from "./chat.ts";
import { downloadOnce } from "./download.ts";
import type { LambkinAgentElement } from "./element.ts";
import { tell } from "./events.ts";
import { PANEL_LABELS } from "./panel_labels.ts";
import type { Settings } from "./settings.ts";
import { Site } from "./site.ts";
import { modeOf, type Tab, type TabState } from "./tab_state.ts";
import { databaseOf, openRuntime, type Surroundings, Visitor } from "./visitor_runtime.ts";

type View = "ask" | "search" | "model" | "skill" | "recording";

const REST_MS = 3600_000, DAY_MS = 24 * REST_MS, PACE_MS = 1200;

export class Visit extends Watched {
  readonly user = new Visitor();
  /** Who answers, as it was when the conversation was last opened. */
  mode: ReturnType<typeof modeOf> | undefined;
  site: Site | undefined;
  chat: Runtime | undefined;
  /** A skill's form or a recording, which runs apart from the conversation. */
  aside: { runtime: Runtime; user: Visitor; subject: string } | undefined;
  problem: string | undefined;
  /** Ends the page's listeners, and the components. */
  readonly ending = new AbortController();
  #overlay: View | undefined;
  #destination: string | undefined;
  #working = 0;
  #erased = false;
  /** Opening, turns and erasing wait for each other. */
  readonly #inTurn = createQueue();
  readonly #tabs: BroadcastChannel;

  constructor(readonly element: LambkinAgentElement, public settings: Settings, readonly tab: Tab) {
    super();
    const { signal } = this.ending;
    this.#tabs = new BroadcastChannel(databaseOf(settings.name));
    this.#tabs.onmessage = () => this.#wipe();
    // A page that the browser keeps for the Back button must let go of the session.
    addEventListener("pagehide", () => this.chat?.close(), { signal });
    addEventListener("pageshow", ({ persisted }) => persisted && this.reopen(), { signal });
  }

  get labels(): typeof PANEL_LABELS & Settings["labels"] {
    return { ...PANEL_LABELS, ...this.settings.labels };
  }

  get note(): string | undefined {
    if (this.#erased) return this.labels.erased;
    if (this.mode === "search") return this.settings.endpoint && this.labels.resting;
    return this.chat?.options.throwaway ? this.labels.notKept : undefined;
  }

  get view(): View {
    const { content, skills } = this.settings;
    return this.#overlay ??
      (this.mode === "search" || (content || skills) && this.tab.state.view === "search" ? "search" : "ask");
  }

  configure(settings: Settings): void {
    const before = this.settings, forAgent = (from: Settings) => JSON.stringify({ ...from, labels: 0, suggestions: 0 });
    const same = before.functions === settings.functions && before.hooks === settings.hooks;
    this.settings = settings;
    if (!same || forAgent(before) !== forAgent(settings)) this.reopen();
    this.changed();
  }

  /** Opens the conversation as the settings and the mode now are, after the turn in progress. */
  reopen(): Promise<void> {
    return this.#inTurn(() => this.#open());
  }

  async #open(): Promise<void> {
    const { settings, tab, user } = this,
      mode = modeOf(settings, tab.state),
      { content, endpoint, model: name } = settings;
    await this.chat?.close();
    if (this.ending.signal.aborted) return;
    if (content !== this.site?.index) this.site = content ? new Site(content) : undefined;
    const model = mode === "own" ? tab.state.ownModel : { baseUrl: endpoint, name };
    this.problem = undefined;
    this.chat = mode === "search"
      ? undefined
      : await openChat(settings, { ...this.#surroundings(user), model }, tab).catch((error) => void this.report(error));
    this.chat?.session.subscribe((event) => tell(this.element, "lambkin-event", event));
    if (mode !== this.mode) tell(this.element, "lambkin-mode", { mode: this.mode = mode });
    this.changed();
  }

  #surroundings(user: Visitor): Surroundings {
    return { site: this.site, user, navigate: (url) => this.navigate(url) };
  }

  show(view: View | undefined, changes: TabState = {}): void {
    const isMain = view === "ask" || view === "search";
    this.tab.change(isMain ? { view, ...changes } : changes);
    this.#overlay = isMain ? undefined : view;
    this.aside?.runtime.close();
    this.aside = this.problem = undefined;
    this.#erased = false;
    this.changed();
  }

  /** Sends, and shows a failure that came before the turn could begin, as the message box does for its own. */
  async ask(prompt: string): Promise<Result<string>> {
    const result = await this.send(prompt), last = this.chat?.session.path.findLast(({ type }) => type === "stop");
    if (!result.ok && this.chat && (last?.type !== "stop" || last.text !== result.error.message)) {
      this.problem = result.error.message;
      this.changed();
    }
    return result;
  }

  send(prompt: string): Promise<Result<string>> {
    return this.#work(() =>
      this.#inTurn(async () => {
        if (!this.chat) {
          const message = this.problem ?? "There is no model to ask, so the site was searched.";
          if (this.mode === "search") this.show("search", { query: prompt });
          return { ok: false, error: { code: "no_model", message } };
        }
        this.show("ask");
        const result = await this.chat.run(prompt);
        if (result.ok) tell(this.element, "lambkin-answer", { prompt, text: result.value });
        else if (result.error.code !== "cancelled") tell(this.element, "lambkin-error", result.error);
        if (!result.ok && result.error.code === "no_credit" && this.mode === "endpoint") {
          const now = Date.now();
          this.show("search", { query: prompt, restsUntil: now + Math.min(REST_MS, DAY_MS - now % DAY_MS) });
          await this.#open();
        }
        return result;
      })
    );
  }

  async showSkill(name: string): Promise<void> {
    await this.#openAside("skill", name).catch((error) => this.report(error));
  }

  async runSkill(args: unknown[]): Promise<Result> {
    const { runtime, subject: name } = this.aside!;
    const result = await this.#work(() => runtime.call(name, args));
    if (result.ok) tell(this.element, "lambkin-skill", { name, args, value: result.value });
    else if (result.error.code !== "cancelled") tell(this.element, "lambkin-error", result.error);
    return result;
  }

  async play(): Promise<Result<string>> {
    const { recording } = this.settings;
    if (!recording) return { ok: false, error: { code: "usage", message: "Set the attribute `recording` first." } };
    try {
      const [text, { play, recordedModels }] = await Promise.all([
        downloadOnce(recording),
        import("../../core/session/recording.ts"),
      ]);
      const paceMs = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : PACE_MS;
      const runtime = await this.#openAside("recording", recordedModels(text));
      return await this.#work(() => play(runtime, text, { paceMs }));
    } catch (error) {
      return { ok: false, error: this.report(error) };
    }
  }

  async #openAside(view: View, subject: string): Promise<Runtime> {
    const user = new Visitor(), runtime = await openRuntime(this.settings, this.#surroundings(user));
    this.show(view);
    this.aside = { runtime, user, subject };
    this.changed();
    return runtime;
  }

  async useModel(ownModel: ModelSettings | undefined): Promise<void> {
    this.chat?.cancel();
    this.show("ask", { ownModel });
    await this.reopen();
  }

  /** Leaving would end the turn halfway, so it waits. The last destination wins, and Stop forgets it. */
  navigate(url: string): void {
    const href = URL.parse(url, location.href)?.href;
    if (!href || !/^https?:/.test(href)) return;
    if (this.#working) this.#destination = href;
    else if (tell(this.element, "lambkin-navigate", { url: href })) (this.makeWay(), location.assign(href));
  }

  /** On a phone the panel covers the page, so it must not come back over the one that a link leads to. */
  makeWay(): void {
    if (matchMedia("(width < 520px)").matches) this.element.open = false;
  }

  async #work<T>(work: () => Promise<Result<T>>): Promise<Result<T>> {
    this.#working++;
    const result = await work().finally(() => this.#working--), url = this.#destination;
    this.#destination = undefined;
    if (url && (result.ok || result.error.code !== "cancelled")) this.navigate(url);
    return result;
  }

  erase(): Promise<void> {
    this.#tabs.postMessage("erase");
    return this.#wipe();
  }

  #wipe(): Promise<void> {
    this.chat?.cancel();
    return this.#inTurn(async () => {
      await this.chat?.close();
      await eraseChats(this.settings.name);
      const { open, session } = this.tab.state;
      this.show(undefined);
      this.tab.clear();
      Object.assign(this.tab.state, { open, session });
      await this.#open();
      this.#erased = true;
      this.changed();
    });
  }

  report(error: unknown): Failure {
    const failure = failureOf(error);
    this.problem = failure.message;
    tell(this.element, "lambkin-error", failure);
    this.changed();
    return failure;
  }

  /** Tells the page of a failure that a component shows in its own place. */
  readonly rethrow = (error: unknown): never => {
    tell(this.element, "lambkin-error", failureOf(error));
    throw error;
  };

  focus(): void {
    const root = this.element.shadowRoot!;
    (root.querySelector<HTMLElement>(".panel :is(input, textarea)") ?? root.querySelector("button"))?.focus();
  }

  async close(): Promise<void> {
    this.ending.abort();
    this.#tabs.close();
    this.chat?.cancel();
    await Promise.all([this.aside?.runtime.close(), this.reopen()]);
  }
}
