/** What the loaded panel shows and does. The components draw it, and the element's methods call it. */
import type { ModelSettings } from "../../core/model/model.ts";
import type { Runtime } from "../../core/runtime.ts";
import type { CallOptions } from "../../core/skills/context.ts";
import { errorOf, type Failure, failureOf, type Result } from "../../memory/errors.ts";
import { createQueue } from "../../memory/queue.ts";
import { isWorking } from "../../memory/transcript/steps.ts";
import { unfinishedOf } from "../../memory/transcript/unfinished.ts";
import { eraseIdbStore } from "../host/idb_store.ts";
import { Watched } from "../ui/hooks.ts";
import { recordingPaceMs } from "../ui/pace.ts";
import { AskedPages, chatHandedOver, handOverChat, openChat } from "./chat_session.ts";
import { DeferredNavigation } from "./deferred_navigation.ts";
import { tell } from "./events.ts";
import { fetchTextOnce, skillNames } from "./owner_files.ts";
import { focusPanel, type PanelApi, type PanelHost } from "./panel_api.ts";
import { type Labels, PANEL_LABELS } from "./panel_labels.ts";
import { refuseKeys } from "./refuse_keys.ts";
import type { Settings } from "./settings.ts";
import { Site } from "./site.ts";
import { databaseOf, type Mode, modeOf, type Tab, type TabState } from "./tab_state.ts";
import { openRuntime, type RuntimeSetup, Visitor } from "./visitor_runtime.ts";
import { turnMessage, visitorMessage } from "./visitor_words.ts";

type RunTurn = (chat: Runtime) => Promise<Result<string>>;
type View = "ask" | "search" | "model" | "skill" | "recording";

/** The views that the tab remembers. The others lie over them until the visitor goes back. */
export const isMain = (view?: View): view is "ask" | "search" => view === "ask" || view === "search";

const TAKE_FOCUS = ["page.click", "page.type"];
/** Each try at the owner's endpoint uses up some of the day's allowance. */
const ENDPOINT_ATTEMPTS = 2;
const HOUR_MS = 3600_000;
const DAY_MS = 24 * HOUR_MS;

export class Visit extends Watched implements PanelApi {
  readonly user = new Visitor();
  /** Who answers, as it was when the conversation was last opened. */
  mode: Mode | undefined;
  site: Site | undefined;
  /** The owner's skills, or why they cannot be listed. */
  skills: { names: string[]; error?: string } = { names: [] };
  /** It has no model while the endpoint is resting, and then only shows the earlier answers. */
  chat: Runtime | undefined;
  askedPages: AskedPages | undefined;
  /** The visitor has pressed "Erase my data" once. */
  confirmingErase = false;
  /** Changes with each erasure, so that the message box starts afresh. */
  erasures = 0;
  readonly draft = {
    read: (): string => this.tab.state.draft ?? "",
    write: (draft: string): void => {
      if (draft !== this.draft.read()) this.tab.change({ draft });
    },
  };
  /** A skill's form or a recording, which runs apart from the conversation. */
  aside: { runtime: Runtime; user: Visitor; subject: string } | undefined;
  problem: string | undefined;
  /** Ends the page's listeners, and the components. */
  readonly ending = new AbortController();
  readonly navigation: DeferredNavigation;
  /** Why the conversation did not open. Unlike other problems, it stays when the view changes. */
  #openProblem: string | undefined;
  #overlay: View | undefined;
  #erased = false;
  /** Opening, turns and erasing wait for each other. */
  readonly #enqueue = createQueue();
  #openingAside = false;

  constructor(readonly element: PanelHost, public settings: Settings, readonly tab: Tab) {
    super();
    refuseKeys(element);
    this.navigation = new DeferredNavigation(element);
    this.#enqueue(() => chatHandedOver(settings.name));
    addEventListener("pagehide", () => this.#leavePage(), { signal: this.ending.signal });
  }

  /** Notes what the next page must pick up. A page that is kept for the Back button must let go of the session. */
  #leavePage(): void {
    const focused = this.element.shadowRoot!.activeElement !== null;
    const answering = this.chat && isWorking(this.chat.session.path);
    if (this.tab.state.view) this.tab.change({ focused, answering });
    this.chat?.close();
  }

  get labels(): Labels {
    return { ...PANEL_LABELS, ...this.settings.labels };
  }

  /** Whether there is a model to ask. */
  get canAsk(): boolean {
    return this.chat?.model !== undefined;
  }

  get note(): string | undefined {
    if (this.#erased) return this.labels.erased;
    if (!this.canAsk) return this.settings.endpoint && this.labels.resting;
    return this.chat?.options.throwaway ? this.labels.notKept : undefined;
  }

  get view(): View {
    if (this.#overlay) return this.#overlay;
    const { content, skills } = this.settings;
    const chose = (content || skills) && this.tab.state.view === "search";
    return !this.canAsk || chose ? "search" : "ask";
  }

  configure(settings: Settings): void {
    refuseKeys(this.element);
    const before = this.settings;
    this.settings = settings;
    if (!isSameAgent(before, settings)) this.reopen();
    this.changed();
  }

  /** Opens the conversation as the settings and the mode now are, after the turn in progress. */
  reopen(): Promise<void> {
    return this.#enqueue(() => this.#open());
  }

  async #open(): Promise<void> {
    await this.chat?.close();
    if (this.ending.signal.aborted) return;
    const { settings, tab } = this;
    const { content, skills } = settings;
    const mode = modeOf(settings, tab.state);
    if (content !== this.site?.index) this.site = content ? new Site(content) : undefined;
    this.skills = await skillNames(skills)
      .then((names) => ({ names }), (error) => ({ names: [], error: this.report(error) }));
    this.problem = this.#openProblem = undefined;
    this.chat = mode === "search" && !settings.endpoint ? undefined : await this.#openChat(settings, mode);
    if (mode !== this.mode) {
      this.mode = mode;
      tell(this.element, "lambkin-mode", { mode });
    }
    this.changed();
  }

  async #openChat(settings: Settings, mode: Mode): Promise<Runtime | undefined> {
    const endpoint = { baseUrl: settings.endpoint, name: settings.model, maxAttempts: ENDPOINT_ATTEMPTS };
    const model = { own: this.tab.state.ownModel, endpoint, search: undefined }[mode];
    try {
      const chat = await openChat(settings, { ...this.#runtimeSetup(this.user), model }, this.tab);
      this.askedPages = await AskedPages.open(chat).catch(() => undefined);
      chat.session.subscribe((event) => tell(this.element, "lambkin-event", event));
      return chat;
    } catch (error) {
      this.problem = this.#openProblem = this.report(error, "");
    }
  }

  #runtimeSetup(user: Visitor): RuntimeSetup {
    return { site: this.site, user, navigate: (url) => this.navigation.navigate(url) };
  }

  show(view: View | undefined, changes: TabState = {}): void {
    this.tab.change(isMain(view) ? { view, ...changes } : changes);
    this.#overlay = isMain(view) ? undefined : view;
    this.aside?.runtime.close();
    this.aside = undefined;
    this.problem = this.#openProblem;
    this.#erased = false;
    this.changed();
  }

  navigate(url: string): void {
    this.navigation.navigate(url);
  }

  /** For the page's scripts and the suggestions. The result holds the real failure, and the panel the visitor's words. */
  async ask(prompt: string): Promise<Result<string>> {
    const { result, unseen } = await this.#takeTurn(prompt, (chat) => chat.run(prompt));
    if (unseen) this.showProblem(unseen.message);
    return result;
  }

  /** For the message box, which shows a failure that came before the turn could begin. */
  async send(prompt: string): Promise<Result> {
    const { unseen } = await this.#takeTurn(prompt, (chat) => chat.run(prompt));
    return unseen ? { ok: false, error: unseen } : { ok: true, value: undefined };
  }

  /** Goes on with the answer that a link or a reload has cut off. */
  async resumeAnswer(): Promise<void> {
    if (!this.tab.state.answering) return;
    this.tab.change({ answering: undefined });
    const question = this.chat?.session.path.findLast((event) => event.type === "prompt");
    // A visitor cannot tell whether an effect in doubt has happened, so such a turn stays as it ended.
    if (!question || !this.canAsk || unfinishedOf(this.chat!.session)?.doubts.length !== 0) return;
    await this.#takeTurn(question.text, (chat) => chat.resume() as Promise<Result<string>>);
  }

  /** `unseen` is a failure that the panel does not show yet, in the visitor's words. */
  async #takeTurn(prompt: string, run: RunTurn): Promise<{ result: Result<string>; unseen?: Failure }> {
    let unseen: Failure | undefined;
    const result = await this.navigation.after(() =>
      this.#enqueue(async (): Promise<Result<string>> => {
        if (modeOf(this.settings, this.tab.state) !== this.mode) await this.#open();
        const { chat } = this;
        if (!chat || !this.canAsk) {
          this.show("search", { query: prompt });
          return {
            ok: false,
            error: { code: "no_model", message: "There is no model to ask, so the site was searched." },
          };
        }
        this.show("ask");
        const from = chat.session.lastId;
        const result = await this.#runKeepingFocus(chat, run);
        if (result.ok) tell(this.element, "lambkin-answer", { prompt, text: result.value });
        else if (chat.session.since(from).some(({ type }) => type === "stop")) {
          await this.#failed(prompt, result.error);
        } else unseen = this.#failedToStart(prompt, result.error);
        return result;
      })
    );
    return { result, unseen };
  }

  async #failed(prompt: string, failure: Failure): Promise<void> {
    this.report(errorOf(failure));
    if (failure.code !== "no_credit" || this.mode !== "endpoint") return;
    // The proxy's allowance starts again at midnight UTC.
    const now = Date.now();
    this.show("search", { query: prompt, restsUntil: now + Math.min(HOUR_MS, DAY_MS - now % DAY_MS) });
    await this.#open();
  }

  #failedToStart(prompt: string, failure: Failure): Failure {
    const message = turnMessage(failure, this.labels, this.mode);
    this.report(errorOf(failure));
    if (this.site && failure.code !== "cancelled" && prompt?.trim?.()) {
      this.show("search", { query: prompt });
      this.showProblem(message);
    }
    return { code: failure.code, message };
  }

  /** Clicking and typing in the page take the focus there, where the visitor's next words would follow it. */
  async #runKeepingFocus(chat: Runtime, run: RunTurn): Promise<Result<string>> {
    const hadFocus = this.element.shadowRoot!.activeElement !== null;
    const from = chat.session.lastId;
    const result = await run(chat);
    const acted = chat.session.since(from).some((event) => event.type === "call" && TAKE_FOCUS.includes(event.name));
    if (hadFocus && acted) focusPanel(this.element);
    return result;
  }

  async showSkill(name: string): Promise<void> {
    // A double click must not open it twice, since opening it may run it.
    if (this.#openingAside) return;
    this.#openingAside = true;
    try {
      const { FILE_GRANTS, filesPlatform } = await import("./skill_files.ts");
      await this.#openAside("skill", name, { platform: filesPlatform(), grants: FILE_GRANTS });
    } catch (error) {
      this.showProblem(this.report(error));
    }
    this.#openingAside = false;
  }

  async runSkill(args: unknown[], options: CallOptions): Promise<Result> {
    const { runtime, subject: name } = this.aside!;
    const result = await this.navigation.after(() => runtime.call(name, args, options));
    if (result.ok) tell(this.element, "lambkin-skill", { name, args, value: result.value });
    else this.report(errorOf(result.error));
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
      return await this.navigation.after(() => play(runtime, text, { paceMs: recordingPaceMs() }));
    } catch (error) {
      this.showProblem(this.report(error));
      return { ok: false, error: failureOf(error) };
    }
  }

  async #openAside(view: View, subject: string, files?: RuntimeSetup["files"]): Promise<Runtime> {
    const user = new Visitor();
    const runtime = await openRuntime(this.settings, { ...this.#runtimeSetup(user), files });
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

  confirmErase(confirming = true): void {
    this.confirmingErase = confirming;
    this.changed();
  }

  erase(): Promise<void> {
    this.confirmingErase = false;
    this.chat?.cancel();
    return this.#enqueue(async () => {
      await this.chat?.close();
      await eraseIdbStore(databaseOf(this.settings.name));
      this.show(undefined);
      this.tab.forget();
      await this.#open();
      this.#erased = true;
      this.erasures++;
      this.changed();
    });
  }

  /** Shows words at the top of the panel. */
  showProblem(words: string | undefined): void {
    this.problem = words;
    this.changed();
  }

  /** Tells the owner of a failure, by an event and in the console, and gives the words for the visitor. */
  report(error: unknown, words = this.labels.broken): string {
    const failure = failureOf(error);
    if (failure.code !== "cancelled") {
      console.error(failure.message);
      tell(this.element, "lambkin-error", { code: failure.code, message: failure.message });
    }
    return visitorMessage(failure, words);
  }

  close(): void {
    this.ending.abort();
    this.chat?.cancel();
    this.aside?.runtime.close();
    handOverChat(this.settings.name, this.#enqueue(() => this.chat?.close()));
  }
}

/** Whether two settings differ at most in words that are only shown. */
function isSameAgent(a: Settings, b: Settings): boolean {
  const text = (settings: Settings) => JSON.stringify({ ...settings, labels: undefined, suggestions: undefined });
  return a.functions === b.functions && a.hooks === b.hooks && text(a) === text(b);
}
