/** What the three wire formats (Chat Completions, Responses and Anthropic's Messages) have in common. */
import type { Json } from "../../../memory/json.ts";
import type { Picture, ToolCall } from "../../../memory/transcript/events.ts";
import type { Endpoint } from "../endpoint.ts";
import type { Message } from "../model.ts";
import type { StreamedReply } from "./streamed_reply.ts";

export interface Api {
  /** The path below the base URL. */
  path: string;
  /** Builds the body of a request for a streamed reply. */
  request(input: RequestInput): object;
  /** Builds the headers that carry the key. Without this, the key is a bearer token. */
  headers?(endpoint: Endpoint): Record<string, string>;
  /** Gives the function that adds each event of a stream to `reply`. */
  reader(reply: StreamedReply, endpoint: Endpoint): (event: object) => void;
}

/** The ways in which a request can be changed to suit a server. */
export type Quirk =
  | "responsesApi"
  | "messagesApi"
  | "noStreamOptions"
  | "noCachePoints"
  | "noEncryptedReasoning"
  | "maxTokens"
  | "maxCompletionTokens"
  | "strictSchema"
  | "thinkingBudget"
  | "noThinking"
  | "alwaysReasoning"
  | "noReasoning"
  | "alwaysSignature"
  | "shortIds"
  | "noUserAfterTool";

export interface RequestInput {
  model?: string;
  /** The messages hold only the echoes that this endpoint will accept. */
  messages: Message[];
  /** Whether the request is a step of a turn, which the next step will extend. */
  isStep: boolean;
  /** Whether the eval tool is declared. In blocks mode it is not, even in a step. */
  tool: boolean;
  schema?: Json;
  quirks: ReadonlySet<Quirk>;
  /** The longest reply that the server will grant, if it has named one. */
  maxOutputTokens?: number;
}

/** An item of a reply, as its echo keeps it. A slot marks the place of a call, or of `chars` characters of the text. */
export type EchoItem = { [field: string]: Json } & { slot?: "text" | "call"; chars?: number };

/** Rebuilds a reply in the order in which it came, since reasoning is valid only in its own place. */
export function fillSlots(
  items: EchoItem[],
  { text, calls }: { text: string; calls: ToolCall[] },
  wire: { text(text: string, slot?: EchoItem): Json; call(call: ToolCall): Json },
): Json[] {
  const unplaced = [...calls];
  const lastText = items.findLast(({ slot }) => slot === "text");
  let offset = 0;
  const placed = items.flatMap((item): Json[] => {
    if (!item.slot) return [item];
    if (item.slot === "call") return unplaced.splice(0, 1).map(wire.call);
    const start = offset;
    offset = item === lastText ? text.length : offset + (item.chars ?? 0);
    const piece = text.slice(start, offset);
    return piece.trim() ? [wire.text(piece, item)] : [];
  });
  return [...placed, ...!lastText && text.trim() ? [wire.text(text)] : [], ...unplaced.map(wire.call)];
}

/** Several servers refuse empty content. */
export function nonEmpty(text: string): string {
  return text.trim() ? text : "(empty)";
}

export function dataUrl({ mediaType, bytes }: Picture): string {
  return `data:${mediaType};base64,${bytes.toBase64()}`;
}

/** Gives nine letters or digits, which every server accepts, and the same for an id in every request. */
export function portableId(id: string): string {
  if (/^[a-z0-9]{9}$/i.test(id)) return id;
  let hash = 0n;
  for (const char of id) hash = (hash * 1_000_003n + BigInt(char.charCodeAt(0))) % (36n ** 9n - 1n);
  return hash.toString(36).padStart(9, "0");
}
