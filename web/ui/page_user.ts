import type { Approval, User, Verdict } from "../../core/capability.ts";
import { Watched } from "./hooks.ts";

export type Question =
  | { approval: Approval; reply(verdict: Verdict): void }
  | { text: string; choices?: string[]; reply(answer: string): void };

/** The person at the page. Hand one to the agent as `user` and to the `Conversation`, which asks in place. */
export class PageUser extends Watched implements User {
  /** Oldest first. */
  questions: Question[] = [];

  approve(approval: Approval, { signal }: { signal: AbortSignal }): Promise<Verdict> {
    return this.#put((reply) => ({ approval, reply }), signal);
  }

  ask(text: string, { choices, signal }: { choices?: string[]; signal: AbortSignal }): Promise<string> {
    return this.#put((reply) => ({ text, choices, reply }), signal);
  }

  async #put<Reply>(make: (reply: (answer: Reply) => void) => Question, signal: AbortSignal): Promise<Reply> {
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<Reply>();
    const question = make(resolve);
    const withdraw = () => reject(signal.reason);
    signal.addEventListener("abort", withdraw);
    this.questions = [...this.questions, question];
    this.changed();
    try {
      return await promise;
    } finally {
      signal.removeEventListener("abort", withdraw);
      this.questions = this.questions.filter((other) => other !== question);
      this.changed();
    }
  }
}
