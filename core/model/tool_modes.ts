/** The ways in which a model is told to run code: by a tool call, or by a fenced block whose result is a user message. */
import type { Message } from "./model.ts";
import { picturesIn } from "./pictures.ts";

/** Without this, a small model takes the sandbox's functions for tools and calls them by name. */
export const CALL_EXAMPLE = "\nFor example, to look at a.csv, call " +
  `{"name": "eval", "arguments": {"code": "const rows = await fs.table('a.csv'); rows.slice(0, 3);"}}`;
const BLOCKS_RULE =
  "\n\nTo call eval, write the code in a ```js block and end your reply: the result comes in the next message." +
  " Every ```js block is run. To show code without running it, use ```text. A reply with no ```js block is your answer.";

/** Prepares a conversation for a model with tool calls. The example is given only where its function exists. */
export function asToolCalls(messages: Message[], tool: boolean): Message[] {
  return messages.map((message) =>
    tool && message.role === "system" && message.text.includes("fs.table(") ? instruct(message, CALL_EXAMPLE) : message
  );
}

/** Prepares one for a model without. Neighbours of one role are joined, since many chat templates insist on that. */
export function asBlocks(messages: Message[], tool: boolean): Message[] {
  const plain: Message[] = [];
  for (const message of messages.map((message) => plainMessage(message, tool))) {
    const last = plain.at(-1);
    if (last?.role !== message.role) plain.push(message);
    else {
      const pictures = [last, message].flatMap(picturesIn);
      plain[plain.length - 1] = { ...last, text: `${last.text}\n\n${message.text}`, ...pictures[0] && { pictures } };
    }
  }
  return plain;
}

function plainMessage(message: Message, tool: boolean): Message {
  if (message.role === "tool") return { role: "user", text: `Result:\n${message.text}`, pictures: message.pictures };
  if (message.role === "assistant") {
    const blocks = message.calls.map(({ code }) => {
      const fence = (code.match(/`{3,}/g) ?? []).reduce((fence, run) => run < fence ? fence : `${run}\``, "```");
      return `${fence}js\n${code}\n${fence}`;
    });
    return { ...message, text: [message.text, ...blocks].filter(Boolean).join("\n\n"), calls: [] };
  }
  return message.role === "user" ? message : instruct(message, tool ? BLOCKS_RULE : "");
}

/** A system message in a transcript of format 1 holds the example itself, whatever the mode. */
function instruct({ text }: Message, instruction: string): Message {
  return { role: "system", text: text.replace(CALL_EXAMPLE, "") + instruction };
}
