/** The playground's state: the one open session, and what is on show around it. */
import type { ComponentChildren } from "preact";
import type { FailedCall } from "../../core/skills/use/repair.ts";
import { readExport } from "../../memory/transcript/export.ts";
import { isSame } from "../../core/grants/access.ts";
import type { SecretValues } from "../../core/grants/secrets.ts";
import { Runtime } from "../../core/runtime.ts";
import { type Failure, failureOf, LambkinError, type Result } from "../../memory/errors.ts";
import { ramStore } from "../../memory/ram_store.ts";
import type { Store } from "../../memory/store.ts";
import { type Event } from "../../memory/transcript/events.ts";
import { removeSession } from "../../memory/transcript/session.ts";
import { effectsOf, isWorking, lastSteps } from "../../memory/transcript/steps.ts";
import { webPlatform } from "../host/platform.ts";
import { Watched } from "../ui/hooks.ts";
import { PageUser } from "../ui/page_user.ts";
import { advise } from "./advise.ts";
import { Attachments } from "./attachments.ts";
import { type Arrival, keepFiles } from "./files.ts";
import { ChosenModel } from "./models/chosen_model.ts";
import { Outbox } from "./outbox.ts";
import { fetchSession, freeName, lastSession, rememberSession } from "./sessions.ts";
import { HomeStorage, watchedStore } from "./storage.ts";
import { Unsent } from "./unsent.ts";

/** After a reload, the old page's lock may linger. A session is called busy only once it has outlasted that. */
const RETRY_MS = 100;
const TRIES_BEFORE_BUSY = 8;
const BUSY_RETRY_MS = 300;

/** The files are only what the user added and what the agent was allowed to write. */
const ALL_FILES = { kind: "read", resource: "." } as const;

export type PanelName = "files" | "skills" | "heap" | "facts" | "privacy" | "sessions";

/** What a component needs that is drawn only while a session is open. */
export interface PanelProps {
  playground: Playground;
  runtime: Runtime;
}

/** Something that the user must agree to first. */
export interface Confirmation {
  title: string;
  content: ComponentChildren;
  /** The words on the button that agrees. */
  action: string;
}

type View = Pick<Playground, "panel" | "modelDialog" | "message" | "skill" | "keeping" | "failedCall">;
/** What tabs tell each other. The released build sends the name of a session that it wants, as a plain string. */
type TabNews = string | { changed: true } | { deleted: string };

export class Playground extends Watched {
  readonly storage = new HomeStorage(() => {
    this.revise();
    this.#tell({ changed: true });
  });
  readonly model = new ChosenModel(this.storage);
  runtime: Runtime | undefined;
  /** The session that is open or wanted, and why it is not open. */
  name = lastSession();
  obstacle: Failure | undefined;
  /** Where the open session was fetched from. It then has a home of its own, in RAM. */
  hostedAt: string | undefined;
  /** Rises whenever something that the panels list may have changed. */
  revision = 0;

  panel: PanelName | undefined;
  /** New at each opening, since a dialog tells of its closing late, perhaps after the next one was asked for. */
  modelDialog: symbol | undefined;
  confirmation: Confirmation & { answer(yes: boolean): void } | undefined;
  /** The dialog that keeps the last turn is open. */
  keeping = false;
  /** The skill that the Skills panel has open. */
  skill: string | undefined;
  message: { text: string; error?: boolean } | undefined;
  readonly attachments = new Attachments(() => this.changed());

  /** It is on show for as long as the session has no later event than `lastId`. */
  failedCall: FailedCall & { lastId: number } | undefined;
  /** Words that were refused at their review, on their way back into the message box. */
  returned: { text: string } | undefined;
  readonly unsent = new Unsent((text) => this.runtime?.secrets.scrub(text) ?? text);

  /** Those that are not kept in the home, and so last as long as the page. */
  readonly secrets: SecretValues = {};
  readonly user = new PageUser();
  readonly outbox = new Outbox({
    store: () => this.storage.store,
    hide: (value) => this.runtime ? this.runtime.secrets.scrubValue(value) : value,
    workingSession: () => this.working && !this.hostedAt ? this.name : undefined,
    needsReview: async ({ url, bytes }) => bytes > 0 && this.working && await this.model.needsReview(url),
  });
  /** Fires when the open session closes, for what waits outside any step. */
  closing = new AbortController();
  readonly #tabs = new BroadcastChannel("lambkin");
  /** Stands for the latest call of `open`. */
  #opening: symbol | undefined;

  /** The home of the open session. */
  get home(): Store {
    return this.runtime?.store ?? this.storage.store;
  }

  get working(): boolean {
    return this.runtime !== undefined && isWorking(this.runtime.session.path);
  }

  set(view: Partial<View>): void {
    Object.assign(this, view);
    this.changed();
  }

  /** Does what the user asked for, and tells them if it failed, or what it has to say. */
  async attempt(work: () => Promise<unknown>): Promise<void> {
    this.set({ message: undefined });
    try {
      const text = await work();
      if (typeof text === "string") this.message = { text };
    } catch (error) {
      this.message = { text: failureOf(error, advise).message, error: true };
    }
    this.revise();
  }

  async confirm(confirmation: Confirmation): Promise<boolean> {
    const { promise, resolve } = Promise.withResolvers<boolean>();
    this.confirmation?.answer(false);
    const asked = this.confirmation = { ...confirmation, answer: resolve };
    this.changed();
    const yes = await promise;
    if (this.confirmation === asked) this.confirmation = undefined;
    this.changed();
    return yes;
  }

  async start(): Promise<void> {
    this.#tabs.onmessage = ({ data }) => this.#hear(data);
    addEventListener("focus", () => this.revise());
    this.model.subscribe(() => this.#lendModel());
    this.user.subscribe(() => this.#saveProgress());
    await this.storage.check();
    await this.outbox.refresh();
    await this.attempt(async () => await this.model.start() && "Signed in to OpenRouter.");
    const address = new URLSearchParams(location.search).get("session");
    if (address) await this.attempt(() => this.#openHosted(address));
    if (!this.runtime) await this.open(this.name);
  }

  /** Resolves when the session is open, has failed to, or is no longer the one that is wanted. */
  async open(name: string): Promise<Runtime | undefined> {
    const content = `Leaving “${this.name}” stops it. What it has done so far is kept.`;
    if (this.working && !await this.confirm({ title: "Work is under way", content, action: "Stop it and leave" })) {
      return;
    }
    const opening = Symbol();
    const isWanted = () => this.#opening === opening;
    this.#opening = opening;
    this.name = name;
    history.replaceState(null, "", location.pathname);
    await this.#close();
    const { user, secrets } = this;
    const grants = { read: [ALL_FILES.resource] };
    for (let tries = 0; isWanted(); tries++) {
      try {
        const platform = { ...webPlatform({}, this.storage.store), advise };
        const runtime = await Runtime.open(platform, { session: name, user, secrets, grants, warm: true });
        if (!isWanted()) return void await runtime.close();
        rememberSession(name);
        return this.#adopt(runtime);
      } catch (error) {
        const obstacle = failureOf(error);
        const busy = obstacle.code === "session_busy";
        if (isWanted() && (!busy || tries === TRIES_BEFORE_BUSY)) this.#blocked(obstacle);
        if (!busy) return;
        await new Promise((resolve) => setTimeout(resolve, tries < TRIES_BEFORE_BUSY ? RETRY_MS : BUSY_RETRY_MS));
      }
    }
  }

  async openNew(wish: string): Promise<Runtime | undefined> {
    return await this.open(await freeName(this.storage.store, wish));
  }

  /** Asks the tab that has the session to let go of it. */
  async takeOver(): Promise<void> {
    this.#tell(this.name);
    await this.open(this.name);
  }

  /** Into a new session of the user's own. What is no export changes nothing. */
  async import(wish: string, data: unknown): Promise<void> {
    readExport(data);
    await (await this.openNew(wish))?.history.import(data);
  }

  async deleteSession(name: string): Promise<void> {
    if (name === this.name && !this.hostedAt && !await this.openNew("session")) return;
    await removeSession(this.storage.store, name);
    await this.outbox.forget(name);
    this.unsent.forgetSession(name);
    this.#tell({ deleted: name });
  }

  /** Stops the work whose request waits for review, and takes it back, so that no later request carries it. */
  async refuse(): Promise<string> {
    const runtime = this.runtime!;
    const [events] = lastSteps(runtime.session.path, 1).steps;
    const words = events.flatMap(typedIn);
    // Words that were added while the request waited are logged only as the turn ends.
    const unsubscribe = runtime.session.subscribe((event) => event.type === "steer" && words.push(event.text));
    runtime.cancel();
    await runtime.history.rewind().finally(unsubscribe);
    if (words[0]) words[0] = this.attachments.takeBack(words[0]);
    this.returned = { text: words.join("\n") };
    const stays = effectsOf(events).length ? " What it had changed or sent before stays so." : "";
    return `Not sent. That turn was taken out of the conversation, so no later message carries it.${stays}`;
  }

  chooseModel(): void {
    this.set({ modelDialog: Symbol() });
  }

  /** Gives the runtime the chosen model. Without one, it opens the choice and gives false. */
  requireModel(): boolean {
    // A recording borrows the runtime, and gives back the model that it found.
    this.#lendModel();
    if (!this.runtime?.model) this.chooseModel();
    return Boolean(this.runtime?.model);
  }

  send(text: string): Promise<Result> {
    const { runtime } = this;
    if (!runtime || !this.requireModel()) {
      return Promise.resolve({ ok: false, error: { code: "no_model", message: "Choose a model, then send again." } });
    }
    this.handOver();
    const { prompt, attach } = this.attachments.promptWith(text);
    return runtime.run(prompt, { attach }).finally(() => this.revise());
  }

  /** Shows the conversation for work that the user has asked for. The files on show are put away when it begins. */
  handOver(): void {
    this.showConversation();
    this.attachments.handOver();
  }

  /** Adding a file is what grants reading it. */
  async addFiles(arrivals: Arrival[]): Promise<string[]> {
    const paths = await keepFiles(this.home, arrivals);
    const gate = this.runtime?.gate;
    const all = (await gate?.list())?.some((grant) => isSame(grant, ALL_FILES));
    if (!all) { for (const path of paths) gate?.grant({ kind: "read", resource: path.replace(/\/$/, "") }); }
    this.#persist();
    return paths;
  }

  attach(arrivals: Arrival[] | Promise<Arrival[]>): Promise<void> {
    return this.attempt(async () => {
      for (const path of await this.addFiles(await arrivals)) this.showFile(path);
    });
  }

  showFile(path: string): void {
    this.showConversation();
    this.attachments.show(path);
  }

  /** On a narrow screen, a panel covers the conversation. */
  showConversation(): void {
    if (!document.querySelector("main")?.checkVisibility()) this.set({ panel: undefined });
  }

  async #openHosted(address: string): Promise<void> {
    const { host, text } = await fetchSession(address);
    const home = watchedStore(ramStore(), () => this.revise());
    const runtime = await Runtime.open({ ...webPlatform({}, home), advise }, { session: "shared", user: this.user });
    await runtime.history.import(text).catch(async (error) => {
      await runtime.close();
      throw error;
    });
    this.name = runtime.session.name;
    this.hostedAt = host;
    this.#adopt(runtime);
  }

  #adopt(runtime: Runtime): Runtime {
    this.runtime = runtime;
    this.obstacle = undefined;
    this.#lendModel();
    runtime.session.subscribe(({ type }) => {
      if (type === "prompt" || type === "eval") this.attachments.begun();
      if (type === "eval") queueMicrotask(() => this.#saveProgress());
      if (type === "outcome" || type === "stop") this.#persist();
      if (["prompt", "outcome", "stop", "rewind", "resume", "grant"].includes(type)) this.revise();
    });
    this.revise();
    return runtime;
  }

  #tell(news: TabNews): void {
    this.#tabs.postMessage(news);
  }

  #hear(news: TabNews): void {
    if (typeof news === "string") {
      if (news === this.name && this.runtime && !this.hostedAt) this.#yield();
    } else if ("deleted" in news) this.unsent.forgetSession(news.deleted);
    else {
      this.model.refresh();
      this.outbox.refresh();
      this.revise();
    }
  }

  #lendModel(): void {
    if (this.runtime) this.runtime.model = this.model.lend();
  }

  async #close(): Promise<void> {
    const { runtime } = this;
    this.closing.abort(new LambkinError("cancelled", "Stopped, since the session was closed."));
    this.closing = new AbortController();
    this.runtime = this.hostedAt = this.returned = undefined;
    this.attachments.paths = [];
    this.set({ keeping: false, failedCall: undefined });
    await runtime?.close();
  }

  async #yield(): Promise<void> {
    await this.#close();
    this.#blocked({ code: "session_busy", message: "" });
  }

  #blocked(obstacle: Failure): void {
    this.obstacle = obstacle;
    this.changed();
  }

  /** A reload resumes only what is stored, and the runtime stores by itself just before an effect. */
  #saveProgress(): void {
    // If storage refuses this, it refuses the step's end too, and that is reported.
    this.runtime?.session.flush().catch(() => {});
  }

  #persist(): void {
    if (!this.hostedAt) this.storage.persist();
  }

  /** Has every list read again. */
  revise(): void {
    this.revision++;
    this.changed();
  }
}

function typedIn(event: Event): string[] {
  return event.type === "steer" || event.type === "prompt" && event.source === "user" ? [event.text] : [];
}
