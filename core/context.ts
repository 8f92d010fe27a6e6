import type { Event, EventOf } from "./events.ts";
import { EVAL_TOOL, type Message } from "./model/model.ts";
import { estimateTokens } from "./model/tokens.ts";
import { systemMessage } from "./prompt.ts";
import type { Runtime } from "./runtime.ts";

export interface NextRequest {
  messages: Message[];
  /** Where the tokens go. All counts are estimates that err on the high side. */
  layers: { name: string; tokens: number }[];
  tokens: number;
  /** A request of more tokens than this is compacted before it is sent. */
  budgetTokens: number;
}

/** What the model would be sent next, before any new prompt. It changes nothing. */
export async function nextRequest(runtime: Runtime): Promise<NextRequest> {
  const messages = messagesOf(runtime.session.path);
  messages[0].text ||= await systemMessage(runtime);
  const layers = Object.entries({ system: messages[0], tool: EVAL_TOOL, conversation: messages.slice(1) })
    .map(([name, part]) => ({ name, tokens: estimateTokens(JSON.stringify(part)) }));
  const tokens = layers.reduce((sum, layer) => sum + layer.tokens, 0);
  return { messages, layers, tokens, budgetTokens: runtime.limits.contextTokens };
}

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
