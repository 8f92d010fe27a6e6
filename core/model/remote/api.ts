import type { Json } from "../../../memory/json.ts";
import type { Draft } from "./reply_draft.ts";
import type { Message } from "../model.ts";
import type { Quirk } from "./server_quirks.ts";

/** A wire format: Chat Completions or Responses. */
export interface Api {
  /** Below the base URL. */
  path: string;
  /** The body of a request for a streamed reply. */
  request(question: Question): object;
  /** Gives the function that adds each event of one reply to its draft. */
  reader(draft: Draft): (event: object) => void;
}

export interface Question {
  model?: string;
  /** They hold only this endpoint's echoes. */
  messages: Message[];
  tool: boolean;
  schema?: Json;
  quirks: ReadonlySet<Quirk>;
}
