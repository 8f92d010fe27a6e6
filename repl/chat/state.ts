/** What the chat keeps in the home, so that a kill loses no message and repeats no work. */
import { type Document, openDocument } from "../../memory/json_file.ts";
import type { Store } from "../../memory/store.ts";
import type { Incoming, TextMessage } from "./chat.ts";

export interface ChatState {
  /** The bot's id, and the server if it is not the app's own. */
  bot?: string;
  apiUrl?: string;
  owner?: string;
  session: string;
  /** The ids of the latest messages that were taken in. */
  seen: string[];
  /** Files that came without words, and go with the next prompt. */
  attachments: string[];
  inbox: Request[];
  outbox: Queued[];
}

export interface Request extends Incoming {
  receivedAt: number;
  /** How often work on it has begun. More than once means that the process died meanwhile. */
  starts: number;
  work?: Work;
}

/** Where a request's work is found in a transcript. */
export interface Work {
  session: string;
  /** The id of the last event before it. */
  after: number;
  /** It goes on with a step, and does not start one. */
  resumes: boolean;
}

/** A file's bytes are in the store, under `key`. */
export type Queued = TextMessage | { name: string; key: string; picture?: boolean };

export const CHAT_FOLDER = "telegram";
/** The name of the bot's token among the private secrets. */
export const TOKEN = "telegram";

export function emptyState(): ChatState {
  return { session: "telegram", seen: [], attachments: [], inbox: [], outbox: [] };
}

export function openState(store: Store): Document<ChatState> {
  return openDocument(store, `${CHAT_FOLDER}/state.json`, {
    empty: emptyState,
    valid: ({ session, seen, attachments, inbox, outbox }) =>
      typeof session === "string" && [seen, attachments, inbox, outbox].every(Array.isArray),
  });
}
