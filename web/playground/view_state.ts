/** What is on show around the conversation: a panel, dialogs and a message. */
import type { ComponentChildren } from "preact";
import type { FailedCall } from "../../core/skills/use/repair.ts";
import { failureOf } from "../../memory/errors.ts";
import { Watched } from "../ui/hooks.ts";
import { advise } from "./advise.ts";

export type PanelName = "files" | "skills" | "heap" | "facts" | "privacy" | "sessions";

/** Something that the user must agree to first. */
export interface Confirmation {
  title: string;
  content: ComponentChildren;
  /** The words on the button that agrees. */
  action: string;
}

type View = Pick<ViewState, "panel" | "modelDialog" | "message" | "skill" | "keeping" | "failedCall">;

export class ViewState extends Watched {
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
  /** It is on show for as long as the session has no later event than `lastId`. */
  failedCall: FailedCall & { lastId: number } | undefined;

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
    this.invalidate();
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

  chooseModel(): void {
    this.set({ modelDialog: Symbol() });
  }

  /** On a narrow screen, a panel covers the conversation. */
  showConversation(): void {
    if (!document.querySelector("main")?.checkVisibility()) this.set({ panel: undefined });
  }

  /** Has every list read again. */
  invalidate(): void {
    this.revision++;
    this.changed();
  }
}
