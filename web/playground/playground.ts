/** The playground's state: the one open session, its model and its files. */
import { readExport } from "../../memory/transcript/export.ts";
import { isSame } from "../../core/grants/access.ts";
import type { SecretValues } from "../../core/grants/secrets.ts";
import { Runtime } from "../../core/runtime.ts";
import { type Failure, failureOf, LambkinError, type Result } from "../../memory/errors.ts";
import { ramStore } from "../../memory/ram_store.ts";
import type { Store } from "../../memory/store.ts";
import { removeSession } from "../../memory/transcript/session.ts";
import { isWorking } from "../../memory/transcript/steps.ts";
import { webPlatform } from "../host/platform.ts";
import { PageUser } from "../ui/page_user.ts";
import { advise } from "./advise.ts";
import { Attachments } from "./attachments.ts";
import { keepFiles, type Upload } from "./files.ts";
import { ChosenModel } from "./models/chosen_model.ts";
import { Outbox } from "./outbox.ts";
import { fetchSession, freeName, lastSession, rememberSession } from "./sessions.ts";
import { HomeStorage, watchedStore } from "./storage.ts";
import { Unsent } from "./unsent.ts";
import { ViewState } from "./view_state.ts";

/** After a reload, the old page's lock may linger. A session is called busy only once it has outlasted that. */
const RETRY_MS = 100;
const TRIES_BEFORE_BUSY = 8;
const BUSY_RETRY_MS = 300;

/** The files are only what the user added and what the agent was allowed to write. */
const ALL_FILES = { kind: "read", resource: "." } as const;

/** What a component needs that is drawn only while a session is open. */
export interface PanelProps {
  playground: Playground;
  runtime: Runtime;
}

/** What tabs tell each other. A plain string names a session that the sender wants to take over. */
type TabMessage = string | { changed: true } | { deleted: string };

export class Playground extends ViewState {
  readonly storage = new HomeStorage(() => {
    this.invalidate();
    this.#broadcast({ changed: true });
  });
  readonly model = new ChosenModel(this.storage);
  runtime: Runtime | undefined;
  /** The session that is open or wanted, and why it is not open. */
  name = lastSession();
  obstacle: Failure | undefined;
  /** Where the open session was fetched from. It then has a home of its own, in RAM. */
  hostedAt: string | undefined;
  readonly attachments = new Attachments(() => this.changed());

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

  async start(): Promise<void> {
    this.#tabs.onmessage = ({ data }) => this.#onMessage(data);
    addEventListener("focus", () => this.invalidate());
    this.model.subscribe(() => this.#applyModel());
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
    this.#broadcast(this.name);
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
    this.#broadcast({ deleted: name });
  }

  /** Gives the runtime the chosen model. Without one, it opens the choice and gives false. */
  requireModel(): boolean {
    // A recording borrows the runtime, and gives back the model that it found.
    this.#applyModel();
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
    return runtime.run(prompt, { attach }).finally(() => this.invalidate());
  }

  /** Shows the conversation for work that the user has asked for. The files on show are put away when it begins. */
  handOver(): void {
    this.showConversation();
    this.attachments.handOver();
  }

  /** Adding a file is what grants reading it. */
  async addFiles(uploads: Upload[]): Promise<string[]> {
    const paths = await keepFiles(this.home, uploads);
    const gate = this.runtime?.gate;
    const all = (await gate?.list())?.some((grant) => isSame(grant, ALL_FILES));
    if (!all) { for (const path of paths) gate?.grant({ kind: "read", resource: path.replace(/\/$/, "") }); }
    this.#persist();
    return paths;
  }

  attach(uploads: Upload[] | Promise<Upload[]>): Promise<void> {
    return this.attempt(async () => {
      for (const path of await this.addFiles(await uploads)) this.showFile(path);
    });
  }

  showFile(path: string): void {
    this.showConversation();
    this.attachments.show(path);
  }

  async #openHosted(address: string): Promise<void> {
    const { host, text } = await fetchSession(address);
    const home = watchedStore(ramStore(), () => this.invalidate());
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
    this.#applyModel();
    runtime.session.subscribe(({ type }) => {
      if (type === "prompt" || type === "eval") this.attachments.begun();
      if (type === "eval") queueMicrotask(() => this.#saveProgress());
      if (type === "outcome" || type === "stop") this.#persist();
      if (["prompt", "outcome", "stop", "rewind", "resume", "grant"].includes(type)) this.invalidate();
    });
    this.invalidate();
    return runtime;
  }

  #broadcast(message: TabMessage): void {
    this.#tabs.postMessage(message);
  }

  #onMessage(message: TabMessage): void {
    if (typeof message === "string") {
      if (message === this.name && this.runtime && !this.hostedAt) this.#releaseSession();
    } else if ("deleted" in message) this.unsent.forgetSession(message.deleted);
    else {
      this.model.refresh();
      this.outbox.refresh();
      this.invalidate();
    }
  }

  #applyModel(): void {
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

  async #releaseSession(): Promise<void> {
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
}
