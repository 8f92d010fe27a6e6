/** The playground's state: the one open session, and what is on show around it. */
import { readExport } from "../../memory/transcript/export.ts";
import { isSame } from "../../core/grants/access.ts";
import type { SecretValues } from "../../core/grants/secrets.ts";
import { type Result, Runtime } from "../../core/runtime.ts";
import type { TableOptions } from "../../core/capabilities/table/options.ts";
import { type Failure, failureOf, messageOf } from "../../memory/errors.ts";
import { ramStore } from "../../memory/ram_store.ts";
import type { Store } from "../../memory/store.ts";
import { webPlatform } from "../host/platform.ts";
import { Watched } from "../ui/hooks.ts";
import { PageUser } from "../ui/page_user.ts";
import { isWorking } from "../ui/steps.ts";
import { keepFile } from "./files.ts";
import { ChosenModel } from "./models/chosen_model.ts";
import { Outbox } from "./outbox.ts";
import type { PanelName } from "./panels/panels.tsx";
import { fetchSession, freeName, lastSession, rememberSession } from "./sessions.ts";
import { HomeStorage } from "./storage.ts";

/** After a reload, the old page's lock may linger. A session is called busy only once it has outlasted that. */
const RETRY_MS = 100, TRIES_BEFORE_BUSY = 8, BUSY_RETRY_MS = 300;

/** The files are only what the user added and what the agent was allowed to write. */
const ALL_FILES = { kind: "read", resource: "." } as const;

type View = Pick<Playground, "panel" | "modelDialog" | "message" | "attached">;

export class Playground extends Watched {
  readonly storage = new HomeStorage();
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
      return Boolean(body && this.runtime && isWorking(this.runtime.session.path) && this.model.needsReview(url));
    },
  });
  readonly #tabs = new BroadcastChannel("lambkin");
  /** Stands for the latest call of `open`. */
  #opening: symbol | undefined;
  /** The files that were on show when a prompt or a call was asked for. They are put away when it begins. */
  #handedOver: string[] = [];

  /** The home of the open session. */
  get home(): Store {
    return this.runtime?.store ?? this.storage.store;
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
    this.#tabs.onmessage = ({ data: wanted }) => {
      if (wanted === this.name && this.runtime && !this.hostedAt) this.#yield();
    };
    addEventListener("focus", () => this.#revise());
    this.model.subscribe(() => this.#lendModel());
    await this.storage.check();
    await this.attempt(async () => await this.model.start() && "Signed in to OpenRouter.");
    const address = new URLSearchParams(location.search).get("session");
    if (address) await this.attempt(() => this.#openHosted(address));
    if (!this.runtime) await this.open(this.name);
  }

  /** Resolves when the session is open, has failed to, or is no longer the one that is wanted. */
  async open(name: string): Promise<Runtime | undefined> {
    const opening = Symbol(), isWanted = () => this.#opening === opening;
    this.#opening = opening;
    this.name = name;
    history.replaceState(null, "", location.pathname);
    await this.#close();
    const { user, secrets } = this, grants = { read: [ALL_FILES.resource] };
    for (let tries = 0; isWanted(); tries++) {
      try {
        const platform = webPlatform({}, this.storage.store);
        const runtime = await Runtime.open(platform, { session: name, user, secrets, grants, warm: true });
        if (!isWanted()) return void await runtime.close();
        rememberSession(name);
        return this.#adopt(runtime);
      } catch (error) {
        const obstacle = failureOf(error), busy = obstacle.code === "session_busy";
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
    this.#tabs.postMessage(this.name);
    await this.open(this.name);
  }

  /** Into a new session of the user's own. What is no export changes nothing. */
  async import(wish: string, data: unknown): Promise<void> {
    readExport(data);
    await (await this.openNew(wish))?.import(data);
  }

  chooseModel(): void {
    this.set({ modelDialog: Symbol() });
  }

  send(text: string): Promise<Result> {
    const { runtime, attached } = this;
    const model = this.model.lend();
    if (!runtime || !model) {
      this.chooseModel();
      return Promise.resolve({ ok: false, error: { code: "no_model", message: "Choose a model, then send again." } });
    }
    // A recording borrows the runtime, and gives back the model that it found.
    runtime.model = model;
    this.#handedOver = [...attached];
    const names = attached.map((path) => {
      const options = this.readings.get(path);
      return JSON.stringify(path) + (options ? ` (table options: ${JSON.stringify(options)})` : "");
    }).join(", ");
    return runtime.run(names ? `${text}\n\nFiles: ${names}` : text).finally(() => this.#revise());
  }

  /** Calls a skill, with the conversation in view. */
  call(skill: string, args: unknown[]): Promise<Result> {
    this.showConversation();
    this.#handedOver = [...this.attached];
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

  putAway(...paths: string[]): void {
    this.set({ attached: this.attached.filter((path) => !paths.includes(path)) });
  }

  /** On a narrow screen, a panel covers the conversation. */
  showConversation(): void {
    if (!document.querySelector("main")?.checkVisibility()) this.set({ panel: undefined });
  }

  async #openHosted(address: string): Promise<void> {
    const { host, text } = await fetchSession(address);
    const runtime = await Runtime.open(webPlatform({}, ramStore()), { session: "shared", user: this.user });
    await runtime.import(text).catch(async (error) => {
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
      if (type === "prompt" || type === "eval") this.putAway(...this.#handedOver.splice(0));
      if (type === "outcome" || type === "stop") this.#persist();
      if (["prompt", "outcome", "stop", "rewind", "grant"].includes(type)) this.#revise();
    });
    this.#revise();
    return runtime;
  }

  #lendModel(): void {
    if (this.runtime) this.runtime.model = this.model.lend();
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

  #persist(): void {
    if (!this.hostedAt) this.storage.persist();
  }

  #revise(): void {
    this.revision++;
    this.changed();
  }
}
