import type { Event, EventOf } from "./events.ts";
import type { Message } from "./model/model.ts";

/** An eval's outcome, as the model reads it. */
export function outputOf({ status, logs, text, notes = [] }: EventOf<"outcome">): string {
  return [logs, status === "ok" && logs && text === "undefined" ? "" : text, ...notes].filter(Boolean).join("\n");
}

/** The conversation that a path amounts to. Every call gets a result, whatever cut its turn short. */
export function messagesOf(path: Event[]): Message[] {
  const messages: Message[] = [{ role: "system", text: path.findLast((event) => event.type === "system")?.text ?? "" }];
  const results = new Map<string, Message>();
  let running: EventOf<"eval"> | undefined;
  for (const event of path) {
    if (event.type === "prompt") {
      messages.push({ role: "user", text: [event.context, event.text].filter(Boolean).join("\n\n") });
    }
    if (event.type === "steer" || event.type === "notice" && event.to !== "user") {
      messages.push({ role: "user", text: event.text });
    }
    if (event.type === "eval") running = event;
    if (event.type === "reply") {
      messages.push({ role: "assistant", text: event.text, calls: event.calls, echo: event.echo });
      for (const { id, fault } of event.calls) {
        results.set(id, { role: "tool", callId: id, text: fault ?? "Not run: the turn was stopped first." });
        messages.push(results.get(id)!);
      }
    }
    if (event.type === "outcome" && running) {
      const result = results.get(running.callId ?? "");
      if (result) result.text = outputOf(event);
      else messages.push({ role: "user", text: `I evaluated:\n${running.code}\n=> ${outputOf(event)}` });
    }
  }
  return messages;
}
