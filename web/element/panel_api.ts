/** What the idle element and its loaded panel know of each other. */
import type { Result } from "../../memory/errors.ts";
import type { Settings } from "./settings.ts";

export interface PanelHost extends HTMLElement {
  open: boolean;
  floating: boolean;
  erase(): Promise<void>;
}

export interface PanelApi {
  /** Throws if the settings are refused. */
  configure(settings: Settings): void;
  ask(prompt: string): Promise<Result<string>>;
  play(): Promise<Result<string>>;
  showSkill(name: string): Promise<void>;
  show(view: "model"): void;
  navigate(url: string): void;
  /** Asks the visitor whether to erase. */
  confirmErase(): void;
  /** Erases what this tab and the database hold. */
  erase(): Promise<void>;
  close(): void;
}

/** Moves the focus to the panel's first field, or failing that into the panel. */
export function focusPanel({ shadowRoot }: PanelHost): void {
  const find = (selector: string) => shadowRoot!.querySelector<HTMLElement>(selector);
  (find(".panel :is(input:not([hidden]), textarea)") ?? find(".panel"))!.focus();
}
