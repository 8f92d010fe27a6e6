import type { AgentEvent } from "../../memory/transcript/events.ts";
import type { Failure } from "../../memory/errors.ts";
import type { Mode } from "./tab_state.ts";

/** The element's DOM events, each with the type of its `detail`. They bubble. */
export interface LambkinEvents {
  "lambkin-open": null;
  "lambkin-close": null;
  "lambkin-mode": { mode: Mode };
  /** The visitor has stopped typing a search. */
  "lambkin-search": { query: string; urls: string[] };
  "lambkin-answer": { prompt: string; text: string };
  "lambkin-skill": { name: string; args: unknown[]; value: unknown };
  /** The agent is about to leave the page. Cancel it to route by yourself. */
  "lambkin-navigate": { url: string };
  "lambkin-error": Failure;
  /** Everything that happens in the conversation, as `agent.events` gives it. */
  "lambkin-event": AgentEvent;
}

/** False if a listener cancelled it. */
export function tell<Name extends keyof LambkinEvents>(
  from: Element,
  name: Name,
  detail: LambkinEvents[Name],
): boolean {
  return from.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true, cancelable: true }));
}
