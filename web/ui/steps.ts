import type { Failure } from "../../memory/errors.ts";
import type { Event } from "../../memory/transcript/events.ts";

export { lastSteps } from "../../memory/transcript/steps.ts";

/** Whether the conversation shows a failure already, as the end of its last turn. */
export function isShown(path: Event[], { message }: Failure): boolean {
  return path.findLast((event) => event.type === "stop")?.text === message;
}
