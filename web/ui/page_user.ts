import type { Approval, Decision, User } from "../../core/capability.ts";
import { Watched } from "./hooks.ts";

type Asked = { approval: Approval } | { text: string; choices?: string[] };

export type Question = Asked & { reply(answer: string): void };

/** The person at the page. Hand one to the agent as `user` and to the `Conversation`, which asks in place. */
export class PageUser extends Watched implements User {
  /** Oldest first. */
  questions: Question[] = [];

  approve(approval: Approval, { signal }: { signal: AbortSignal }): Promise<Decision> {
    return this.#put({ approval }, signal) as Promise<Decision>;
  }

  ask(text: string, { choices, signal }: { choices?: string[]; signal: AbortSignal }): Promise<string> {
    return this.#put({ text, choices }, signal);
  }

  async #put(asked: Asked, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<string>();
    const question = { ...asked, reply: resolve }, withdraw = () => reject(signal.reason);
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
