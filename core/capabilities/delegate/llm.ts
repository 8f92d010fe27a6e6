import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { isRecord, type Json, parseJson } from "../../../memory/json.ts";
import { askModel } from "../../ask_model.ts";
import type { Budget } from "../../budget.ts";
import type { Picture } from "../../../memory/transcript/events.ts";
import { budgetTokensOf, tokensIn, tokensOf } from "../../context/request.ts";
import type { Message, Reply } from "../../model/model.ts";
import { oneLine } from "../../../memory/text.ts";
import { badArgument, quote } from "../arguments.ts";
import type { Delegator } from "./delegator.ts";

const SYSTEM: Message = { role: "system", text: "A program reads your reply. Give only what is asked for." };
/** Kept free for the words that ask a second time. */
const RETRY_TOKENS = 400;
/** An object with none of these would accept anything, and is more likely an example than a schema. */
const KEYWORDS = ["type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];
const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

type Reading = { value: unknown } | { fault: string };

/** One question without tools. A reply that is empty, cut off or outside the schema is asked for once more. */
export async function llm(
  host: Delegator,
  { prompt, schema, pictures }: { prompt: string; schema: unknown; pictures: Picture[] },
  budget: Budget,
  signal: AbortSignal,
): Promise<unknown> {
  const read = schema === undefined ? (value: string) => ({ value }) : await readerOf(schema);
  const asking = (
    text: string,
  ): Message[] => [SYSTEM, { role: "user", text: host.secrets.scrub(text), ...pictures[0] && { pictures } }];
  const tokens = tokensOf(asking(prompt)) + 2 * tokensIn(schema ?? "");
  const room = budgetTokensOf(host) - RETRY_TOKENS;
  if (tokens > room) {
    throw new LambkinError(
      "context_overflow",
      `This prompt has about ${tokens} tokens, and a request holds ${room}. Split the data and call llm() on each part.`,
    );
  }

  async function attempt(text: string): Promise<Reading> {
    signal.throwIfAborted();
    budget.takeStep(host.turn ? host.turn.spare + 1 : 0);
    const reply: Reply = await askModel(host, asking(text), { tool: false, schema: schema as Json, budget, signal });
    if (reply.cutOff) return { fault: "it was too long and was cut off" };
    return reply.text.trim() ? read(reply.text.trim()) : { fault: "it was empty" };
  }

  const first = await attempt(prompt);
  const last = "fault" in first ? await attempt(`${prompt}\n\nAn earlier reply was refused: ${first.fault}`) : first;
  if ("value" in last) return last.value;
  throw new LambkinError("bad_reply", `llm() got no usable reply in two tries: ${last.fault}`);
}

async function readerOf(schema: unknown): Promise<(text: string) => Reading> {
  const misfit = (why: string) =>
    badArgument(`${why}. Write one like {type: "object", properties: {name: {type: "string"}}, required: ["name"]}.`);
  const typed = (type: unknown) => [type ?? []].flat().every((one) => TYPES.includes(one as string));
  if (!isRecord(schema) || !KEYWORDS.some((keyword) => keyword in schema) || !typed(schema.type)) {
    throw misfit(`${quote(schema)} is not a JSON Schema`);
  }
  const { Validator } = await import("@cfworker/json-schema");
  const faultIn = (value: unknown) => {
    try {
      const error = new Validator(structuredClone(schema), "2019-09").validate(value).errors.at(-1);
      return error && oneLine(`${error.instanceLocation}: ${error.error}`, 120);
    } catch (error) {
      throw misfit(`The schema cannot be used (${oneLine(messageOf(error), 100)})`);
    }
  };
  // A schema that cannot be used shows itself before any request is paid for.
  faultIn(null);
  return (text) => {
    const value = parseJson(text);
    const fault = value === undefined ? `${quote(text)} is not JSON` : faultIn(value);
    if (!fault) return { value };
    // Asked for a string, models often leave out the quotation marks.
    return typeof value !== "object" && typeof value !== "string" && !faultIn(text) ? { value: text } : { fault };
  };
}
