import type { Capability } from "../capability.ts";
import type { EvalEntry, Event } from "../events.ts";
import type { Runtime } from "../runtime.ts";

/** The layered memory, as the runtime calls on it. */
export class Recall {
  readonly capabilities: Capability[] = [];

  constructor(_runtime: Runtime) {}

  /** For the system message: the owner's instructions and the index of the most used skills. */
  standing(): Promise<string> {
    return Promise.resolve("");
  }

  /** What rides on a turn's user message: the facts and skills that bear on it. */
  relevant(_prompt: string): Promise<string> {
    return Promise.resolve("");
  }

  /** Before an eval: the skills that it names and must load, and the functions to trace. */
  prepare(_code: string): Promise<Pick<EvalEntry, "skills" | "trace">> {
    return Promise.resolve({});
  }

  /** When the model is about to answer: words that send it round once more, if there is reason to. */
  nudge(_turn: Event[]): Promise<string | undefined> {
    return Promise.resolve(undefined);
  }

  /** At the end of a turn or a direct eval, given its events: saves what worked, and counts skill calls. */
  keep(_events: Event[]): Promise<void> {
    return Promise.resolve();
  }

  /** The code that calls a skill. */
  callCode(name: string, args: unknown[]): Promise<string> {
    return Promise.resolve(`${name}(...${JSON.stringify(args)})`);
  }

  /** The names of the skills and procedures that match, each with what `help` shows of it. */
  help(_nameOrWords: string | undefined): Promise<string | undefined> {
    return Promise.resolve(undefined);
  }
}
