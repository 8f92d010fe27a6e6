import type { Result } from "../../core/runtime.ts";
import type { LambkinAgentElement } from "./element.ts";
import { tell } from "./events.ts";

/** As in panel.css. */
const PANEL_FILLS_SCREEN = "(width < 520px)";

/** Leaving the page would end a turn halfway, so it waits for the work in progress. The last destination wins. */
export class Departure {
  #destination: string | undefined;
  #working = 0;

  constructor(private readonly element: LambkinAgentElement) {}

  navigate(url: string): void {
    const href = URL.parse(url, location.href)?.href;
    if (!href || !/^https?:/.test(href)) return;
    if (this.#working) this.#destination = href;
    else if (tell(this.element, "lambkin-navigate", { url: href })) {
      this.makeWay();
      location.assign(href);
    }
  }

  /** Does the work, and then goes where it asked to, unless it was stopped. */
  async after<T>(work: () => Promise<Result<T>>): Promise<Result<T>> {
    this.#working++;
    const result = await work().finally(() => this.#working--), url = this.#destination;
    this.#destination = undefined;
    if (url && (result.ok || result.error.code !== "cancelled")) this.navigate(url);
    return result;
  }

  /** On a phone the panel covers the page, so it must not come back over the one that a link leads to. */
  readonly makeWay = (): void => {
    if (matchMedia(PANEL_FILLS_SCREEN).matches) this.element.open = false;
  };
}
