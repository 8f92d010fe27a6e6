/** What a visitor reads of a failure. Its cause is the owner's matter, who has it in `lambkin-error` and the console. */
import type { Failure } from "../../memory/errors.ts";
import type { AgentEvent, Event } from "../../memory/transcript/events.ts";
import type { Labels } from "./panel_labels.ts";
import { isPreview } from "./settings.ts";
import type { Mode } from "./tab_state.ts";

/** The codes of mistakes in how the element was put on the site. */
const SETUP_CODES = ["usage", "load_failed", "bad_content", "sandbox_failed", "import_failed", "skill_broken"];
/** The codes of what a visitor can mend in their own account or key. */
const ACCOUNT_CODES = [
  "no_credit",
  "no_key",
  "wrong_key",
  "rate_limited",
  "unknown_model",
  "bad_endpoint",
  "unreachable",
  "cors_blocked",
  "model_refused",
  "model_failed",
  "model_timeout",
];

/** An owner who previews the site reads the real message of a mistake in its setup. */
export function visitorMessage({ code, message }: Failure, otherwise: string): string {
  return isPreview() && SETUP_CODES.includes(code) ? message : otherwise;
}

export function turnMessage(failure: Failure, labels: Labels, mode: Mode | undefined): string {
  if (["cancelled", "crashed"].includes(failure.code)) return labels.stopped;
  if (mode === "own" && ACCOUNT_CODES.includes(failure.code)) return failure.message;
  return visitorMessage(failure, labels.unanswered);
}

/** An event as the conversation shows it, or nothing for one that is addressed to the owner. */
export function rewordEvent(
  event: AgentEvent,
  { labels, mode, path }: { labels: Labels; mode: Mode | undefined; path: Event[] },
): AgentEvent | undefined {
  switch (event.type) {
    case "stop": {
      if (event.reason === "answered") return event;
      const text = turnMessage({ code: event.code ?? event.reason, message: event.text }, labels, mode);
      return { ...event, text, what: undefined, remedy: undefined, report: undefined };
    }
    case "retry":
      return mode === "own" ? event : { ...event, text: labels.retrying };
    case "notice": {
      // The one notice for a visitor is that about a reply which the outputs do not bear out.
      const isAboutReply = path.some(({ type, id }) => type === "reply" && event.about?.includes(id));
      return isAboutReply ? { ...event, text: labels.unchecked } : undefined;
    }
    case "warning":
      return undefined;
    default:
      return event;
  }
}
