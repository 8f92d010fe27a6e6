import type { AskOptions, Message, Model, ModelSettings, Progress, Reply } from "../../../core/model/model.ts";
import { openModel } from "../../../core/model/open_model.ts";
import { chunk, type Script, serveModel, sse } from "../../support/model_server.ts";

export const QUESTION: Message[] = [{ role: "system", text: "Be brief." }, { role: "user", text: "Go." }];
export const DONE = "data: [DONE]\n\n";

/** A model on a scripted server, with a record of what it reported. */
export function scripted(script: Script, settings: ModelSettings = {}) {
  const server = serveModel(script);
  const model = openModel({ name: "m", baseUrl: server.baseUrl, ...settings });
  return { ...server, ...asker(model) };
}

export function asker(model: Model) {
  const progress: Progress[] = [];
  return {
    model,
    progress,
    ask: (messages = QUESTION, options: Partial<AskOptions> = {}) =>
      model.ask(messages, {
        tool: true,
        signal: new AbortController().signal,
        onProgress: (event) => progress.push(event),
        ...options,
      }),
    /** What a front end would have on screen. */
    shown: (part: string) =>
      progress.slice(progress.findLastIndex(({ type }) => type === "retry") + 1)
        .map((event) => event.type === "delta" && event.part === part ? event.text : "").join(""),
  };
}

/** The history that the loop would send after this reply. */
export function after(reply: Reply, history = QUESTION): Message[] {
  const results = reply.calls.map(({ id }): Message => ({ role: "tool", callId: id, text: "1" }));
  return [...history, { role: "assistant", text: reply.text, calls: reply.calls, echo: reply.echo }, ...results];
}

export function stream(deltas: object[], finishReason = "stop"): Response {
  return sse([...deltas.map((delta) => chunk(delta)), chunk({}, finishReason), DONE]);
}

export function call(fields: object, args: unknown, name: string | null = "eval"): object {
  return { tool_calls: [{ ...fields, function: { name, arguments: args } }] };
}
