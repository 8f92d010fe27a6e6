// How a small model is made to call eval. Asked for a tool call, it answers from memory or mangles the JSON. So it sees
// the conversation as plain turns, after a few examples, and a grammar leaves it only a code block or an answer.

import { LambkinError } from "../../memory/errors.ts";
import type { Json } from "../../memory/json.ts";
import type { AskOptions, Message, Progress, Reply, Usage } from "./model.ts";
import { EXAMPLES, INSTRUCTIONS } from "./primer.ts";

export interface Turn {
  role: "system" | "user" | "assistant";
  content: string;
}

/** What a runtime is asked to continue. `grammar` is in llama.cpp's GBNF. */
export interface Prompt {
  turns: Turn[];
  /** How many of the first turns are the same in every conversation. */
  primerTurns?: number;
  grammar?: string;
  schema?: Json;
  temperature: number;
  maxTokens: number;
}

export interface Completion {
  text: string;
  cutOff: boolean;
  usage: Usage;
}

export type Complete = (prompt: Prompt, onText: (text: string) => void) => Promise<Completion>;

/** The window that a runtime opens. More costs memory, and small models make little use of it. */
export const WINDOW_TOKENS = 8192;
const REPLY_TOKENS = 1024;
/** What the window leaves for the conversation, after the reply and the examples. */
export const CONTEXT_TOKENS = WINDOW_TOKENS - 2 * REPLY_TOKENS;

const OPEN = "```js\n";
const CLOSE = "\n```";

const RULES = [
  'code ::= "```js\\n" line+ "```"',
  'words ::= [^` \\n] ("`"? "`"? [^`])* "`"?',
  'line ::= ("`"? "`"? [^`\\n] [^\\n]* | "`")? "\\n"',
].join("\n");

export function reading(tokens: number, total: number): Progress {
  return { type: "status", text: `Reading the conversation, ${Math.floor(100 * tokens / total)}%` };
}

export function overflow(): LambkinError {
  return new LambkinError("context_overflow", "The conversation does not fit the local model. Start a new session.");
}

export async function askConstrained(
  complete: Complete,
  messages: Message[],
  { tool, schema, onProgress }: AskOptions,
): Promise<Omit<Reply, "model">> {
  const prompt = tool ? toolPrompt(messages) : { turns: joined(messages.map(turnOf)), schema, temperature: 0 };
  let written = "";
  let shown = 0;
  const { text, cutOff, usage } = await complete({ ...prompt, maxTokens: REPLY_TOKENS }, (more) => {
    written += more;
    const code = tool ? codeIn(written) : undefined;
    const fresh = (code ?? written).slice(shown);
    shown += fresh.length;
    if (fresh) onProgress?.({ type: "delta", part: code === undefined ? "text" : "code", text: fresh });
  });
  if (!tool || !text.startsWith("`")) return { text: text.trim(), calls: [], cutOff, usage };
  const call = { id: crypto.randomUUID(), code: codeIn(text) ?? "" };
  const fault = "Your code was too long and was cut off, so it did not run. Write less at once.";
  return { text: "", calls: [cutOff ? { ...call, fault } : call], cutOff, usage };
}

/** The code in a block that may still be growing, without what could be the start of its closing fence. */
function codeIn(text: string): string | undefined {
  return text.startsWith("`") ? text.slice(OPEN.length).replace(/\n`{0,3}\s*$/, "") : undefined;
}

function toolPrompt(messages: Message[]): Omit<Prompt, "maxTokens"> {
  const [, ...conversation] = messages;
  const root = messages.at(-1)?.role === "user" ? "code" : "code | words";
  return {
    turns: joined([{ role: "system", content: INSTRUCTIONS }, ...[...EXAMPLES, ...conversation].map(turnOf)]),
    primerTurns: 1 + EXAMPLES.length,
    grammar: `root ::= ${root}\n${RULES}`,
    temperature: 0,
  };
}

function turnOf(message: Message): Turn {
  if (message.role === "tool") return { role: "user", content: `Result: ${message.text}` };
  if (message.role !== "assistant") return { role: message.role, content: message.text };
  return {
    role: "assistant",
    content: message.calls.map(({ code }) => OPEN + code + CLOSE).join("\n") || message.text,
  };
}

/** Many chat templates insist that roles alternate. */
function joined(turns: Turn[]): Turn[] {
  const result: Turn[] = [];
  for (const turn of turns) {
    const last = result.at(-1);
    if (last?.role === turn.role) last.content += `\n\n${turn.content}`;
    else result.push({ ...turn });
  }
  return result;
}
