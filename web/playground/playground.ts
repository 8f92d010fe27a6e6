/** The playground's state: one home, one open session, and the model that the user chose. */
import { readExport } from "../../core/session/exchange.ts";
import { isSame } from "../../core/grants/access.ts";
import type { SecretValues } from "../../core/grants/secrets.ts";
import type { Model } from "../../core/model/model.ts";
import { type Result, Runtime } from "../../core/runtime.ts";
import type { TableOptions } from "../../core/capabilities/table/options.ts";
import { type Failure, failureOf, messageOf } from "../../memory/errors.ts";
import { ramStore } from "../../memory/ram_store.ts";
import type { Store } from "../../memory/store.ts";
import { idbStore } from "../idb_store.ts";
import { webPlatform } from "../platform.ts";
import { Watched } from "../ui/hooks.ts";
import { PageUser } from "../ui/page_user.ts";
import { isWorking } from "../ui/steps.ts";
import { keepFile } from "./files.ts";
import { addressOf, type Choice, modelOf, readSettings, type Settings, writeSettings } from "./models/choice.ts";
import { finishSignIn } from "../ui/sign_in.ts";
import { Outbox } from "./outbox.ts";
import type { PanelName } from "./panels/panels.tsx";
import { fetchSession, freeName, lastSession, rememberSession } from "./sessions.ts";

/** After a reload, the old page's lock may linger. A session is called busy only once it has outlasted that. */
const RETRY_MS = 100, TRIES_BEFORE_BUSY = 8;

/** The files are only what the user added and what the agent was allowed to write. */
const ALL_FILES = { kind: "read", resource: "." } as const;

type View = Pick<Playground, "panel" | "choosingModel" | "message" | "attached">;

export class Playground extends Watched {
  store: Store = idbStore("lambkin");
  settings: Settings = {};
  runtime: Runtime | undefined;
  /** The session that is open or wanted, and why it is not open. */
  name = lastSession();
  obstacle: Failure | undefined;
  /** Where the open session was fetched from. It then has a home of its own, in RAM. */
  hostedAt: string | undefined;
  /** What the user should know about how safe their work is here. */
  storageWarning: string | undefined;
  /** Rises whenever something that the panels list may have changed. */
  revision = 0;

  panel: PanelName | undefined;
  choosingModel = false;
  message: { text: string; error?: boolean } | undefined;
  /** The files that are on show, and that the next prompt will name. */
  attached: string[] = [];

  /** How the user said that a file should be read, where it can be read in two ways. */
  readonly readings = new Map<string, TableOptions>();

  /** Those that are not kept in the home, and so last as long as the page. */
  readonly secrets: SecretValues = {};
  readonly user = new PageUser();
  readonly outbox = new Outbox({
    hide: (text) => this.runtime?.secrets.scrub(text) ?? text,
    needsReview: ({ url, body }) => {
      const working = this.runtime && isWorking(this.runtime.session.path);
      return Boolean(this.settings.review && working && body && this.#modelOrigins.has(new URL(url).origin));
    },
  });
  /** Of earlier choices too, since a request that is being retried outlasts a change of model. */
  readonly #modelOrigins = new Set<string | undefined>();
  readonly #tabs = new BroadcastChannel("lambkin");
  #model: Model | undefined;
  #opening: object | undefined;
  #persisting: Promise<void> | undefined;

  /** The home of the open session. */
  get home(): Store {
    return this.runtime?.store ?? this.store;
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
      this.message = { text: messageOf(error), error: true };
    }
    this.#revise();
  }

  async start(): Promise<void> {
    this.#tabs.onmessage = ({ data }) => data === this.name && this.runtime && !this.hostedAt && this.#yield();
    addEventListener("focus", () => this.#revise());
    await this.attempt(async () => {
      this.settings = await readSettings(this.store).catch((error) => {
        if (failureOf(error).code !== "storage_failed") throw error;
        return this.#withoutStorage(error), {};
      });
      if (!navigator.locks) this.#withoutStorage("Browsers keep sessions for secure pages only: use https.");
      await this.#openModel(this.settings);
      const { key, state } = await finishSignIn<Choice>() ?? {};
      if (state) return await this.choose({ ...state, key }).then(() => "Signed in to OpenRouter.");
    });
    const address = new URLSearchParams(location.search).get("session");
    if (address) await this.attempt(() => this.#openHosted(address));
    if (!this.runtime) await this.open(this.name);
  }

  /** Resolves when the session is open, has failed to, or is no longer the one that is wanted. */
  async open(name: string): Promise<Runtime | undefined> {
    const opening = this.#opening = {};
    await this.#close();
    this.name = name;
    history.replaceState(null, "", location.pathname);
    for (let tries = 0; this.#opening === opening; tries++) {
      try {
        const options = {
          session: name,
          user: this.user,
          secrets: this.secrets,
          grants: { read: [ALL_FILES.resource] },
          warm: true,
        };
        const runtime = await Runtime.open(webPlatform({}, this.store), options);
        if (this.#opening !== opening) return void await runtime.close();
        rememberSession(name);
        return this.#adopt(runtime);
      } catch (error) {
        const obstacle = failureOf(error), busy = obstacle.code === "session_busy";
        if (this.#opening === opening && (!busy || tries === TRIES_BEFORE_BUSY)) this.#blocked(obstacle);
        if (!busy) return;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS * (tries < TRIES_BEFORE_BUSY ? 1 : 3)));
      }
    }
  }

  async openNew(wish: string): Promise<Runtime | undefined> {
    return await this.open(await freeName(this.store, wish));
  }

  /** Asks the tab that has the session to let go of it. */
  async takeOver(): Promise<void> {
    this.#tabs.postMessage(this.name);
    await this.open(this.name);
  }

  /** Into a new session of the user's own. What is no export changes nothing. */
  async import(wish: string, data: unknown): Promise<void> {
    readExport(data);
    await (await this.openNew(wish))?.import(data);
  }

  async choose(choice: Choice | undefined): Promise<void> {
    await this.#openModel({ ...this.settings, choice });
    this.#change({ choice });
    await writeSettings(this.store, { choice });
  }

  async setReview(review: boolean): Promise<void> {
    this.#change({ review });
    if (this.settings.choice?.provider !== "tab") await this.#openModel(this.settings);
    await writeSettings(this.store, { review });
  }

  send(text: string): Promise<Result> {
    const { runtime, attached } = this;
    if (!this.#model) {
      this.set({ choosingModel: true });
      return Promise.resolve({ ok: false, error: { code: "no_model", message: "Choose a model, then send again." } });
    }
    // A recording borrows the runtime, and gives back the model that it found.
    this.#lendModel();
    const names = attached.map((path) => {
      const options = this.readings.get(path);
      return JSON.stringify(path) + (options ? ` (table options: ${JSON.stringify(options)})` : "");
    }).join(", ");
    return runtime!.run(names ? `${text}\n\nFiles: ${names}` : text).finally(() => this.#revise());
  }

  /** Calls a skill, with the conversation in view. */
  call(skill: string, args: unknown[]): Promise<Result> {
    this.showConversation();
    return this.runtime!.call(skill, args, { json: false }).finally(() => this.#revise());
  }

  /** Adding a file is what grants reading it. */
  async addFile(file: File): Promise<string> {
    const path = await keepFile(this.home, file);
    const gate = this.runtime?.gate, all = (await gate?.list())?.some((grant) => isSame(grant, ALL_FILES));
    if (!all) gate?.grant({ kind: "read", resource: path });
    this.#persist();
    this.#revise();
    return path;
  }

  attach(files: File[]): Promise<void> {
    return this.attempt(async () => {
      for (const file of files) this.showFile(await this.addFile(file));
    });
  }

  showFile(path: string): void {
    this.showConversation();
    this.set({ attached: [...new Set([...this.attached, path])] });
  }

  putAway(path: string): void {
    this.set({ attached: this.attached.filter((other) => other !== path) });
  }

  /** On a narrow screen, a panel covers the conversation. */
  showConversation(): void {
    if (!document.querySelector("main")?.checkVisibility()) this.set({ panel: undefined });
  }

  async #openHosted(address: string): Promise<void> {
    const { host, text } = await fetchSession(address);
    const runtime = await Runtime.open(webPlatform({}, ramStore()), { session: "shared", user: this.user });
    await runtime.import(text).catch((error) => runtime.close().then(() => Promise.reject(error)));
    this.name = runtime.session.name;
    this.hostedAt = host;
    this.#adopt(runtime);
  }

  #adopt(runtime: Runtime): Runtime {
    this.runtime = runtime;
    this.obstacle = undefined;
    this.#lendModel();
    runtime.session.subscribe((event) => {
      if (event.type === "prompt" || event.type === "eval" && event.skills?.length) this.attached = [];
      if (event.type === "outcome" || event.type === "stop") this.#persist();
      if (/^(prompt|outcome|stop|rewind|grant)$/.test(event.type)) this.#revise();
    });
    this.#revise();
    return runtime;
  }

  #change(settings: Settings): void {
    this.settings = { ...this.settings, ...settings };
    this.changed();
  }

  async #openModel(settings: Settings): Promise<void> {
    const old = this.#model;
    this.#model = await modelOf(settings);
    this.#modelOrigins.add(settings.choice && addressOf(settings.choice)?.origin);
    this.#lendModel();
    old?.close?.();
  }

  /** A runtime closes its model, but this one outlives a session: loading it again may take a minute. */
  #lendModel(): void {
    if (this.runtime) this.runtime.model = this.#model && Object.create(this.#model, { close: { value: undefined } });
  }

  async #close(): Promise<void> {
    const { runtime } = this;
    this.runtime = this.hostedAt = undefined;
    this.set({ attached: [] });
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

  #withoutStorage(why: unknown): void {
    this.store = ramStore();
    this.#persisting = Promise.resolve();
    this.storageWarning = `Nothing is kept once this page closes, so export what matters. ${messageOf(why)}`;
  }

  /** Some browsers ask the user, so this waits until there is something to keep. */
  #persist(): void {
    if (this.hostedAt) return;
    this.#persisting ??= Promise.try(() => navigator.storage.persist()).catch(() => false).then((granted) => {
      if (!granted) this.storageWarning = "This browser may clear your work. Export what matters.";
      this.changed();
    });
  }

  #revise(): void {
    this.revision++;
    this.changed();
  }
}
