/** The two requests that a server gets: for a reply, and for its list of models. Each is made once, under a watchdog. */
import type { Endpoint } from "../endpoint.ts";
import type { AskOptions, SentRequest } from "../model.ts";
import type { Api, Quirk, RequestInput } from "./api.ts";
import { chat } from "./chat_api.ts";
import { DONE } from "./event_stream.ts";
import {
  brokenStream,
  endlessReply,
  filteredReply,
  malformedCall,
  noResponsesApi,
  notAnApi,
  RequestError,
} from "./explain_errors.ts";
import { responses } from "./responses_api.ts";
import { send } from "./send.ts";
import { knownQuirks } from "./server_quirks.ts";
import type { StreamedReply } from "./streamed_reply.ts";
import { Watchdog } from "./watchdog.ts";

/** No model writes this much in earnest: it is some 100,000 tokens. */
const LONGEST_REPLY_CHARS = 400_000;
const CHARS_PER_TOKEN = 4;
const NOT_FOR_CHAT = /embed|rerank|whisper|\btts\b|dall-e|moderation|transcribe/i;

/** Fills `reply` from the server's stream, or throws a `RequestError`. */
export async function streamReply(
  endpoint: Endpoint,
  input: RequestInput,
  reply: StreamedReply,
  options: AskOptions & { onRequest(request: SentRequest): void },
): Promise<void> {
  const api = await loadApi(input.quirks);
  const read = api.reader(reply, endpoint);
  const request = { path: api.path, headers: api.headers?.(endpoint), body: api.request(input) };
  const watchdog = new Watchdog(endpoint, options);
  let started = false;
  try {
    for await (const event of send(endpoint, request, { watchdog, onRequest: options.onRequest })) {
      started = true;
      const before = reply.chars;
      if (event === DONE) reply.ending ??= "whole";
      else if (api !== chat && "choices" in event) throw notAnApi(endpoint);
      else read(event);
      if (reply.chars > LONGEST_REPLY_CHARS) throw endlessReply(endpoint, "400,000 characters");
      if (reply.ending) watchdog.sawEnd();
      else if (reply.chars > before) watchdog.sawContent();
      if (!reply.ending && reply.chars > (options.maxTokens ?? Infinity) * CHARS_PER_TOKEN) {
        reply.end("cut");
        // The server has not counted this reply, so the caller must estimate it.
        reply.usage = undefined;
        break;
      }
    }
  } catch (error) {
    options.signal.throwIfAborted();
    // Anything else was thrown by reading an event of a shape that no API has.
    if (!(error instanceof RequestError)) throw brokenStream(endpoint);
    if (api === responses && error.code === "bad_endpoint") throw noResponsesApi(endpoint);
    // Losing the connection after the reply's end loses only the usage.
    const lostOnlyUsage = reply.ending && !error.serverText && error.code !== "endless_reply";
    if (!lostOnlyUsage) throw Object.assign(error, { midStream: started });
  } finally {
    watchdog.stop();
  }
  if (reply.ending === "filtered") throw filteredReply(endpoint, reply.finishReason);
  if (reply.ending === "malformedCall") throw malformedCall(endpoint);
  if (!reply.ending || reply.ending === "failed") throw brokenStream(endpoint);
}

/** Gives the names of the chat models that the server lists, in its order. */
export async function listModels(
  endpoint: Endpoint,
  options: Pick<AskOptions, "signal" | "onProgress">,
): Promise<string[]> {
  const headers = (await loadApi(knownQuirks(endpoint))).headers?.(endpoint);
  const watchdog = new Watchdog(endpoint, options);
  const [list] = await Array.fromAsync(send(endpoint, { path: "/models", headers }, { watchdog }))
    .finally(() => watchdog.stop());
  const { data } = list as { data?: { id?: unknown }[] };
  const ids = Array.isArray(data) ? data.map((entry) => entry?.id) : [];
  return ids.filter((id): id is string => typeof id === "string" && !NOT_FOR_CHAT.test(id));
}

async function loadApi(quirks: ReadonlySet<Quirk>): Promise<Api> {
  if (quirks.has("responsesApi")) return responses;
  return quirks.has("messagesApi") ? (await import("./messages_api.ts")).messagesApi : chat;
}
