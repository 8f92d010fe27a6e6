import type { Result } from "../../memory/errors.ts";
import { tell } from "./events.ts";
import type { PanelHost } from "./panel_api.ts";

/** Whether the panel covers the page, as panel.css makes it do on a phone. */
export const fillsScreen = (element: PanelHost): boolean => element.floating && matchMedia("(width < 520px)").matches;

/** Leaving the page would end a turn halfway, so it waits for the work in progress. The last destination wins. */
export class DeferredNavigation {
  #destination: string | undefined;
  #working = 0;

  constructor(private readonly element: PanelHost) {}

  navigate(url: string): void {
    const href = URL.parse(url, location.href)?.href;
    if (!href || !/^https?:/.test(href)) return;
    if (this.#working) this.#destination = href;
    else if (tell(this.element, "lambkin-navigate", { url: href })) {
      this.closeIfFullScreen();
      location.assign(href);
    }
  }

  /** Does the work, and then goes where it asked to, unless it was stopped. */
  async after<T>(work: () => Promise<Result<T>>): Promise<Result<T>> {
    this.#working++;
    const result = await work().finally(() => this.#working--);
    const url = this.#destination;
    this.#destination = undefined;
    if (url && (result.ok || result.error.code !== "cancelled")) this.navigate(url);
    return result;
  }

  /** On a phone the panel covers the page, so it must not come back over the one that a link leads to. */
  readonly closeIfFullScreen = (): void => {
    if (fillsScreen(this.element)) this.element.open = false;
  };
}
