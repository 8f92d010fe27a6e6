/** What the loaded panel shows and does. The components draw it, and the element's methods call it. */
import type { ModelSettings } from "../../core/model/model.ts";
import type { Result, Runtime } from "../../core/runtime.ts";
import { type Failure, failureOf } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import { eraseIdbStore } from "../host/idb_store.ts";
import { Watched } from "../ui/hooks.ts";
import { recordingPaceMs } from "../ui/pace.ts";
import { isShown } from "../ui/steps.ts";
import { chatHandedOver, handOverChat, openChat } from "./chat.ts";
import { Departure } from "./departure.ts";
import type { LambkinAgentElement } from "./element.ts";
import { tell } from "./events.ts";
import { fetchTextOnce, skillNames } from "./owner_files.ts";
import { PANEL_LABELS } from "./panel_labels.ts";
import type { Settings } from "./settings.ts";
import { Site } from "./site.ts";
import { type Mode, modeOf, restingUntil, type Tab, type TabState } from "./tab_state.ts";
import { databaseOf, openRuntime, type Surroundings, Visitor } from "./visitor_runtime.ts";

type View = "ask" | "search" | "model" | "skill" | "recording";

/** The views that the tab remembers. The others lie over them until the visitor goes back. */
export const isMain = (view?: View): view is "ask" | "search" => view === "ask" || view === "search";

const TAKE_FOCUS = ["page.click", "page.type"];

export class Visit extends Watched {
  readonly user = new Visitor();
  /** Who answers, as it was when the conversation was last opened. */
  mode: Mode | undefined;
  site: Site | undefined;
  /** The owner's skills, or why they cannot be listed. */
  skills: { names: string[]; error?: string } = { names: [] };
  chat: Runtime | undefined;
  /** A skill's form or a recording, which runs apart from the conversation. */
  aside: { runtime: Runtime; user: Visitor; subject: string } | undefined;
  problem: string | undefined;
  /** Ends the page's listeners, and the components. */
  readonly ending = new AbortController();
  readonly departure: Departure;
  #overlay: View | undefined;
  #erased = false;
  /** Opening, turns and erasing wait for each other. */
  readonly #inTurn = createQueue();
  readonly #tabs: BroadcastChannel;

  constructor(readonly element: LambkinAgentElement, public settings: Settings, readonly tab: Tab) {
    super();
    const { signal } = this.ending;
    this.departure = new Departure(element);
    this.#inTurn(() => chatHandedOver(settings.name));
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
    if (this.#overlay) return this.#overlay;
    const { content, skills } = this.settings, chose = (content || skills) && this.tab.state.view === "search";
    return this.mode === "search" || chose ? "search" : "ask";
  }

  configure(settings: Settings): void {
    const before = this.settings;
    this.settings = settings;
    if (!isSameAgent(before, settings)) this.reopen();
    this.changed();
  }

  /** Opens the conversation as the settings and the mode now are, after the turn in progress. */
  reopen(): Promise<void> {
    return this.#inTurn(() => this.#open());
  }

  async #open(): Promise<void> {
    await this.chat?.close();
    if (this.ending.signal.aborted) return;
    const { settings, tab } = this, { content, skills } = settings, mode = modeOf(settings, tab.state);
    if (content !== this.site?.index) this.site = content ? new Site(content) : undefined;
    this.skills = await skillNames(skills)
      .then((names) => ({ names }), (error) => ({ names: [], error: this.tellError(failureOf(error)).message }));
    this.problem = undefined;
    this.chat = mode === "search" ? undefined : await this.#openChat(settings, mode);
    if (mode !== this.mode) {
      this.mode = mode;
      tell(this.element, "lambkin-mode", { mode });
    }
    this.changed();
  }

  async #openChat(settings: Settings, mode: Mode): Promise<Runtime | undefined> {
    const model = mode === "own" ? this.tab.state.ownModel : { baseUrl: settings.endpoint, name: settings.model };
    try {
      const chat = await openChat(settings, { ...this.#surroundings(this.user), model }, this.tab);
      chat.session.subscribe((event) => tell(this.element, "lambkin-event", event));
      return chat;
    } catch (error) {
      this.report(error);
    }
  }

  #surroundings(user: Visitor): Surroundings {
    return { site: this.site, user, navigate: (url) => this.departure.navigate(url) };
  }

  show(view: View | undefined, changes: TabState = {}): void {
    this.tab.change(isMain(view) ? { view, ...changes } : changes);
    this.#overlay = isMain(view) ? undefined : view;
    this.aside?.runtime.close();
    this.aside = this.problem = undefined;
    this.#erased = false;
    this.changed();
  }

  /** Sends, and shows a failure that came before the turn could begin, as the message box does for its own. */
  async ask(prompt: string): Promise<Result<string>> {
    const result = await this.send(prompt);
    if (!result.ok && this.chat && !isShown(this.chat.session.path, result.error)) {
      this.problem = result.error.message;
      this.changed();
    }
    return result;
  }

  send(prompt: string): Promise<Result<string>> {
    return this.departure.after(() => this.#inTurn(() => this.#answer(prompt)));
  }

  async #answer(prompt: string): Promise<Result<string>> {
    if (!this.chat) {
      const message = this.problem ?? "There is no model to ask, so the site was searched.";
      if (this.mode === "search") this.show("search", { query: prompt });
      return { ok: false, error: { code: "no_model", message } };
    }
    this.show("ask");
    const result = await this.#runKeepingFocus(this.chat, prompt);
    if (result.ok) tell(this.element, "lambkin-answer", { prompt, text: result.value });
    else this.tellError(result.error);
    if (!result.ok && result.error.code === "no_credit" && this.mode === "endpoint") {
      this.show("search", { query: prompt, restsUntil: restingUntil() });
      await this.#open();
    }
    return result;
  }

  /** Clicking and typing in the page take the focus there, where the visitor's next words would follow it. */
  async #runKeepingFocus(chat: Runtime, prompt: string): Promise<Result<string>> {
    const hadFocus = this.element.shadowRoot!.activeElement !== null, from = chat.session.path.length;
    const result = await chat.run(prompt);
    const acted = chat.session.path.slice(from).some((event) =>
      event.type === "call" && TAKE_FOCUS.includes(event.name)
    );
    if (hadFocus && acted) this.focus();
    return result;
  }

  async showSkill(name: string): Promise<void> {
    await this.#openAside("skill", name).catch((error) => this.report(error));
  }

  async runSkill(args: unknown[]): Promise<Result> {
    const { runtime, subject: name } = this.aside!;
    const result = await this.departure.after(() => runtime.call(name, args));
    if (result.ok) tell(this.element, "lambkin-skill", { name, args, value: result.value });
    else this.tellError(result.error);
    return result;
  }

  async play(): Promise<Result<string>> {
    const { recording } = this.settings;
    if (!recording) return { ok: false, error: { code: "usage", message: "Set the attribute `recording` first." } };
    try {
      const [text, { play, recordedModels }] = await Promise.all([
        fetchTextOnce(recording),
        import("../../core/demo/recording.ts"),
      ]);
      const runtime = await this.#openAside("recording", recordedModels(text));
      return await this.departure.after(() => play(runtime, text, { paceMs: recordingPaceMs() }));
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

  erase(): Promise<void> {
    this.#tabs.postMessage("erase");
    return this.#wipe();
  }

  #wipe(): Promise<void> {
    this.chat?.cancel();
    return this.#inTurn(async () => {
      await this.chat?.close();
      await eraseIdbStore(databaseOf(this.settings.name));
      this.show(undefined);
      this.tab.erase();
      await this.#open();
      this.#erased = true;
      this.changed();
    });
  }

  /** Shows a failure at the top of the panel, and tells the page. */
  report(error: unknown): Failure {
    const failure = this.tellError(failureOf(error));
    this.problem = failure.message;
    this.changed();
    return failure;
  }

  /** Tells the page of a failure that has its own place in the panel. Being stopped is none. */
  tellError(failure: Failure): Failure {
    if (failure.code !== "cancelled") tell(this.element, "lambkin-error", failure);
    return failure;
  }

  focus(): void {
    const root = this.element.shadowRoot!;
    (root.querySelector<HTMLElement>(".panel :is(input, textarea)") ?? root.querySelector("button"))?.focus();
  }

  close(): void {
    this.ending.abort();
    this.#tabs.close();
    this.chat?.cancel();
    this.aside?.runtime.close();
    handOverChat(this.settings.name, this.#inTurn(() => this.chat?.close()));
  }
}

/** Whether two settings differ at most in words that are only shown. */
function isSameAgent(a: Settings, b: Settings): boolean {
  const text = (settings: Settings) => JSON.stringify({ ...settings, labels: undefined, suggestions: undefined });
  return a.functions === b.functions && a.hooks === b.hooks && text(a) === text(b);
}
