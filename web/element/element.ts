import type { Grants } from "../../core/grants/access.ts";
import type { Hooks } from "../../core/hooks.ts";
import type { Limits } from "../../core/limits.ts";
import type { OwnFunction } from "../../core/options.ts";
import type { Failure, Result } from "../../memory/errors.ts";
// @ts-types="../text.d.ts"
import css from "./element.css?inline";
import { tell } from "./events.ts";
import { SHELL_LABELS } from "./labels.ts";
import { focusPanel, type PanelApi } from "./panel_api.ts";
import {
  codedError,
  FLAG_PROPERTIES,
  isPreview,
  PROPERTIES,
  readSettings,
  type Settings,
  TEXT_PROPERTIES,
} from "./settings.ts";
import { make, shell } from "./shell.ts";
import { Tab, titleOf } from "./tab_state.ts";

/** An attribute that matches is checked for a key at once. All are checked when the panel loads. */
const MAY_HOLD_KEY = /key|token|secret|auth|@|(?=\w*\d)\w{12}/i;
const attributeOf = (property: string) => property.replace(/[A-Z]/, "-$&").toLowerCase();

/** `<lambkin-agent>`. Each property has an attribute, which for a list or an object holds JSON. */
export class LambkinAgentElement extends (globalThis.HTMLElement ?? Object) {
  static observedAttributes: string[] = PROPERTIES.map(attributeOf);

  /** Names its storage. Elements of one name share a conversation from page to page. */
  declare name: string | undefined;
  /** The URL of a JSON index, a sitemap or an llms.txt. */
  declare content: string | undefined;
  /** The URL of the owner's proxy. */
  declare endpoint: string | undefined;
  /** The model to ask for, where the endpoint has several. */
  declare model: string | undefined;
  /** The owner's standing instructions to the model. */
  declare instructions: string | undefined;
  /** The URL of a file that `lambkin skills export` wrote. */
  declare skills: string | undefined;
  /** The URL of an exported session, which visitors can play. */
  declare recording: string | undefined;
  /** A copy of `worker.js` on the page's own origin. */
  declare workerUrl: string | undefined;
  /** A button in the corner opens the panel. */
  declare floating: boolean;
  /** Visitors may use their own account or key. */
  declare ownModel: boolean;
  /** The agent may keep skills and facts in the visitor's browser. */
  declare learn: boolean;
  /** With the `page` grant, the agent may also run code in the page, with all the rights of the page. */
  declare pageEval: boolean;
  /** Prompts to start from. */
  declare suggestions: string[] | undefined;
  /** Replacements for the words that it shows. */
  declare labels: Record<string, string> | undefined;
  /** What the sandbox may reach. The host `self` is the page's own. */
  declare grants: Grants | undefined;
  /** Limits on one eval and one turn. */
  declare limits: Partial<Limits> | undefined;
  /** The page's own functions, as async globals in the sandbox. */
  declare functions: Record<string, OwnFunction> | undefined;
  /** Functions that watch the agent and can refuse. */
  declare hooks: Hooks | undefined;

  static {
    for (const property of PROPERTIES) {
      const attribute = attributeOf(property);
      Object.defineProperty(this.prototype, property, {
        get(this: LambkinAgentElement) {
          const text = this.getAttribute(attribute);
          if (FLAG_PROPERTIES.includes(property)) return text !== null && text !== "false";
          if (TEXT_PROPERTIES.includes(property)) return text ?? undefined;
          try {
            return this.#objects[property] ?? (text ? JSON.parse(text) : undefined);
          } catch {
            throw codedError("usage", `The attribute "${attribute}" must be JSON, with double quotes inside.`);
          }
        },
        set(this: LambkinAgentElement, value: unknown) {
          this.#objects[property] = typeof value === "object" ? value : undefined;
          if (typeof value === "string") this.setAttribute(attribute, value);
          else this.toggleAttribute(attribute, value === true);
          this.attributeChangedCallback();
        },
      });
    }
  }

  readonly #objects: Record<string, unknown> = {};
  readonly #launcher = make("button", { class: "launcher primary", part: "launcher" });
  readonly #panel = make("section", { class: "panel", part: "panel", tabindex: "-1" });
  readonly #frame = make("div", { class: "lambkin" }, this.#panel, this.#launcher);
  readonly #urls = new Map<string, string>();
  #settings: Settings | undefined;
  #tab: Tab | undefined;
  #visit: Promise<PanelApi> | undefined;
  #drawing: Promise<void> | undefined;

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    // Unlike a <style>, this passes `style-src 'self'`.
    sheet.replaceSync(css);
    root.adoptedStyleSheets = [sheet];
    root.append(this.#frame);
    this.#launcher.onclick = () => this.open = !this.open;
    this.#panel.onkeydown = this.#panel.onkeypress = this.#panel.onkeyup = (event) => {
      if (event.type === "keydown" && event.key === "Escape" && !event.isComposing) this.open = false;
      // A site's own shortcuts cannot tell that a field in here has the focus.
      if (!event.ctrlKey && !event.metaKey) event.stopPropagation();
    };
  }

  /** Whether the panel is on show. An inline one always is. */
  get open(): boolean {
    return !this.floating || Boolean(this.#tab?.state.open);
  }

  set open(open: boolean) {
    if (!this.#settings) this.#draw();
    if (!this.floating || open === this.open) return;
    this.#tab?.change({ open });
    this.#draw();
    if (open) focusPanel(this);
    else this.#launcher.focus();
    tell(this, open ? "lambkin-open" : "lambkin-close", null);
  }

  /** Opens the panel and asks as the visitor would. Without a model it searches, and fails with `no_model`. */
  ask(prompt: string): Promise<Result<string>> {
    this.open = true;
    return this.#use((visit) => visit.ask(prompt));
  }

  /** Opens the panel and plays the `recording`. */
  play(): Promise<Result<string>> {
    this.open = true;
    return this.#use((visit) => visit.play());
  }

  /** Goes to a URL once the turn in progress has ended. For the page's own functions. */
  async navigate(url: string): Promise<void> {
    await this.#use((visit) => visit.navigate(url));
  }

  /** Removes all that the element keeps in this browser. */
  async erase(): Promise<void> {
    await this.#use((visit) => {
      this.#tab!.eraseOthers();
      return visit.erase();
    });
  }

  connectedCallback(): void {
    // What a script set before the element was defined hides the accessors.
    for (const property of [...PROPERTIES, "open"].filter((property) => Object.hasOwn(this, property))) {
      const value = Reflect.get(this, property);
      Reflect.deleteProperty(this, property);
      Reflect.set(this, property, value);
    }
    addEventListener("pageshow", this.#restore);
    this.attributeChangedCallback();
  }

  disconnectedCallback(): void {
    removeEventListener("pageshow", this.#restore);
    this.attributeChangedCallback();
  }

  attributeChangedCallback(): void {
    this.#drawing ??= Promise.resolve().then(() => {
      this.#drawing = undefined;
      this.#draw();
    });
  }

  /** The Back button brings a page back as it was left, but the tab has moved on since. */
  readonly #restore = ({ persisted }: PageTransitionEvent): void => {
    if (!persisted) return;
    this.#end();
    this.#draw();
  };

  #draw(): void {
    const before = this.#settings;
    this.#settings = undefined;
    if (!this.isConnected) return this.#end();
    const fail = (error: unknown) => void this.#fail(error);
    let settings: Settings;
    try {
      settings = this.#settings = readSettings(this, this.#urls);
    } catch (error) {
      return fail(error);
    }
    if (settings.name !== before?.name) this.#end();
    const erased = () => this.#visit ? this.#use((visit) => visit.erase()) : this.#draw();
    const { state } = this.#tab ??= new Tab(settings.name, erased);
    const { floating, open } = this;
    this.#launcher.textContent = this.#panel.ariaLabel = titleOf(settings, state);
    this.#arrange(open);
    if (this.#visit) {
      this.#visit.then((visit) => Promise.try(() => visit.configure(settings)).catch(fail), () => {});
      return;
    }
    if (open) this.#panel.replaceChildren(shell(settings, state, (action) => this.#use(action)));
    if (floating && open && state.focused) focusPanel(this);
    const wasInUse = floating ? open : state.view;
    if (wasInUse) this.#use();
    else if ([...this.attributes].some(({ name, value }) => MAY_HOLD_KEY.test(name + value))) {
      import("./refuse_keys.ts").then(({ refuseKeys }) => refuseKeys(this), () => {}).catch(fail);
    }
  }

  #arrange(open: boolean): void {
    const { floating } = this;
    this.#frame.classList.toggle("floating", floating);
    this.#panel.role = floating ? "dialog" : null;
    this.#panel.hidden = !open;
    this.#launcher.hidden = !floating || open || !this.#launcher.textContent;
  }

  /** Loads the panel if it is not there yet, and then does something in it. */
  async #use<T>(action?: (visit: PanelApi) => T | Promise<T>): Promise<T | { ok: false; error: Failure }> {
    try {
      // A property that was set just before this call counts for it.
      if (this.#drawing) await this.#drawing;
      if (!this.#tab) this.#draw();
      this.#visit ??= this.#load(this.#settings ?? readSettings(this, this.#urls));
      const visit = await this.#visit;
      return await action?.(visit) as T;
    } catch (error) {
      return { ok: false, error: this.#fail(error) };
    }
  }

  async #load(settings: Settings): Promise<PanelApi> {
    const tab = this.#tab ?? new Tab("", () => {});
    const { mount } = await import("./panel.tsx").catch(() => {
      const remedy = "Check the connection, and that a Content-Security-Policy allows its host in script-src";
      throw codedError("load_failed", `The rest of Lambkin did not load. ${remedy}.`);
    });
    return await mount(this, settings, tab);
  }

  /** An owner who previews the site sees the reason where the element would be. Elsewhere it is in the console. */
  #fail(error: unknown): Failure {
    const { code = "failed", message } = error as Failure;
    const open = isPreview() || this.open;
    this.#visit?.then((visit) => visit.close(), () => {});
    this.#visit = undefined;
    this.#arrange(open);
    const words = isPreview() ? message : (this.#settings?.labels ?? SHELL_LABELS).broken;
    const fault = make("p", { class: "error fault", part: "error", role: "alert" }, words);
    fault.onclick = () => this.open = false;
    this.#panel.replaceChildren(fault);
    console.error(message);
    tell(this, "lambkin-error", { code, message });
    return { code, message };
  }

  #end(): void {
    this.#visit?.then((visit) => visit.close(), () => {});
    this.#tab?.close();
    this.#visit = this.#tab = undefined;
  }
}
