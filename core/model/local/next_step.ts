/** What a small model may write at each point of a turn, as a grammar in llama.cpp's GBNF. */
import { sourcesIn } from "../../checks/sources.ts";
import type { Message } from "../model.ts";
import { firstLook, secondLook, type Step } from "./first_look.ts";

/** A `plan` is code after a comment. Without one, the model drops parts of the question, or copies code that has failed. */
const RULES = [
  'code ::= "```js\\n" line+ "```"',
  'plan ::= "```js\\n// " [^\\n]{1,160} "\\n" [^/`\\n] [^\\n]* "\\n" line* "```"',
  'words ::= [^` \\n] ("`"? "`"? [^`])* "`"?',
  'refusal ::= "I cannot " [^`\\n]{1,200}',
  'line ::= ("`"? "`"? [^`\\n] [^\\n]* | "`")? "\\n"',
].join("\n");

const MAX_FAILURES = 3;
/** From the second failure on the model samples, since greedy decoding comes back to the same mistake. */
const RETRY_TEMPERATURE = 0.8;
const NOTHING = /^(0|\[\]|\{\}|null|NaN|-?Infinity|\[ \{ \w+: (0|null) \} \])$/;

export function nextStep([system, ...conversation]: Message[]): Step {
  const asked = conversation.findLastIndex((message) => message.role === "user" && message.ownChars);
  const [question, ...since] = conversation.slice(asked < 0 ? conversation.findLastIndex(isUser) : asked);
  const isOwn = question.role === "user" && question.ownChars && !question.hasOutputs;
  const look = isOwn ? firstLook(ownWords(question), question.tables, system.text) : undefined;
  if (look && !since.length) return look;
  const asPage = look && "code" in look && since.length === 2 && hasFailed(since[1]) && secondLook(ownWords(question));
  if (asPage) return asPage;
  const failures = since.filter((message) => message.role === "tool" && message.failed).length;
  const allowed = failures >= MAX_FAILURES && hasFailed(since.at(-1))
    ? "refusal"
    : allowedAfter(question, since, Boolean(look));
  return {
    grammar: `root ::= ${allowed}\n${RULES}`,
    temperature: failures > 1 && allowed === "plan" ? RETRY_TEMPERATURE : 0,
  };
}

function allowedAfter(question: Message, since: Message[], hasLooked: boolean): string {
  const last = since.at(-1);
  if (!last) {
    // A question with a number or a file in it is one that the model would gladly answer from memory.
    const words = ownWords(question);
    const hasOutputs = question.role === "user" && question.hasOutputs;
    return !hasOutputs && (/\d/.test(words) || sourcesIn(words).length) ? "code" : "code | words";
  }
  // An answer has been sent back, or the user has added something.
  if (last.role !== "tool") return "code | words";
  if (last.failed) return "plan";
  const codes = since.flatMap((message) => "calls" in message ? message.calls : [])
    .map(({ code }) => code.replace(/^\/\/.*\n/, ""));
  // Once it repeats itself it goes on for ever, and had better say where it stands. Finding nothing proves nothing.
  if (new Set(codes).size < codes.length) return hasLooked && NOTHING.test(last.text) ? "refusal" : "words";
  // Code that it was forced to write would make the effect again.
  if (last.hasEffects) return "code | words";
  // It would take the first rows for all of them.
  if (hasLooked && codes.length === 1) return "plan | refusal";
  // A pattern that finds nothing at the first try is more often wrong than right.
  if (hasLooked && codes[0]?.includes("fs.lines(") && NOTHING.test(last.text)) {
    return since.filter(({ role, text }) => role === "tool" && NOTHING.test(text)).length < 2 ? "plan" : "refusal";
  }
  return last.hasRemarks ? "plan | words" : "code | words";
}

const isUser = ({ role }: Message) => role === "user";
const hasFailed = (message?: Message) => message?.role === "tool" && message.failed;

function ownWords(message: Message): string {
  if (message.role !== "user") return "";
  return message.ownChars ? message.text.slice(-message.ownChars) : message.text.split("\n\n").at(-1)!;
}
