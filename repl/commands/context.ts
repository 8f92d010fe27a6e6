import { nextRequest } from "../../core/context/request.ts";
import { EVAL_TOOL, type Message } from "../../core/model/model.ts";
import { LambkinError } from "../../memory/errors.ts";
import { tableText } from "../terminal/table.ts";
import { unstyled } from "../terminal/text.ts";
import { type Command, misuse } from "./command.ts";

export const command: Command = {
  usage: [
    ["context", "show the next request to the model, and its tokens by layer"],
    ["context --tokens", "only the tokens"],
    ["context --last", "in the REPL, the last request exactly as it was sent"],
  ],
  flags: { tokens: "boolean", last: "boolean" },
  async run({ words, flags, open, runtime }) {
    if (words.length) throw misuse("context takes no arguments.");
    if (flags.last) {
      const sent = runtime?.model?.lastRequest;
      if (!sent) throw new LambkinError("not_found", "This process has sent no request to a server yet.");
      return { value: sent, text: `POST ${sent.url}\n${sent.body}` };
    }
    const next = await nextRequest(await open({ save: false }));
    const { messages, layers, tokens, budgetTokens } = next;
    const rows = [...layers, { name: "total", tokens }, { name: "budget", tokens: budgetTokens }]
      .map(({ name, tokens }) => [name, tokens.toLocaleString("en")]);
    const request = flags.tokens ? [] : [`── tool\n${JSON.stringify(EVAL_TOOL)}`, ...messages.map(messageText)];
    const table = unstyled(tableText(["layer", "tokens (estimated)"], rows, 80));
    const over = tokens > budgetTokens ? ["This is past the budget, so it will be shortened before it is sent."] : [];
    return { value: { ...next, tool: EVAL_TOOL }, text: [...request, table, ...over].join("\n\n") };
  },
};

function messageText(message: Message): string {
  const title = message.role === "tool" ? `result of ${message.callId}` : message.role;
  const calls = message.role === "assistant" ? message.calls.map(({ id, code }) => `── eval ${id}\n${code}`) : [];
  return [`── ${title}`, message.text, ...calls].filter(Boolean).join("\n");
}
