/**
 * The SDK makes the call and decodes its stream. It goes through our own `fetch`, which leaves out the SDK's headers (they
 * fail preflights), reports to the watchdog, explains refusals, and rewrites the streams that the SDK would misread.
 */
import { OpenAI } from "openai/client";
import { APIError } from "openai/core/error";
import { isRecord, parseJson } from "../../../memory/json.ts";
import { stoppableFetch } from "../../abort.ts";
import { type Endpoint, hostProvider } from "../endpoint.ts";
import {
  brokenStream,
  explainNoResponse,
  explainRefusal,
  keyFailure,
  notAnApi,
  RequestError,
} from "./explain_errors.ts";
import { DONE, LONGEST_EVENT_CHARS, normalizeEvents } from "./event_stream.ts";
import type { SentRequest } from "../model.ts";
import type { Watchdog } from "./watchdog.ts";

interface SendOptions {
  watchdog: Watchdog;
  /** This is called for each request with a body, as it goes out. */
  onRequest?(request: SentRequest): void;
}

/** With a body it is a POST that asks for a stream, and without one a GET. */
interface ApiRequest {
  path: string;
  /** These take the place of the bearer token. */
  headers?: Record<string, string>;
  body?: object;
}

/** The SDK's own address, key, retries and time limit are all out of play. */
const SDK_OPTIONS = {
  apiKey: "added by fetch",
  baseURL: "http://endpoint.invalid",
  maxRetries: 0,
  timeout: 2 ** 31 - 1,
  logLevel: "off",
  dangerouslyAllowBrowser: true,
} as const;

/** Content types are often wrong, so the first character tells what a body is: a stream's fields, or JSON. */
const STREAM_START = /^\s*[:deir]/;
const JSON_START = /^\s*\{/;

/** Makes one request. Yields each JSON event of a stream, or the whole of a plain JSON reply, then `DONE` if sent. */
export async function* send(
  endpoint: Endpoint,
  { path, headers, body }: ApiRequest,
  { watchdog, onRequest }: SendOptions,
): AsyncGenerator<object | typeof DONE> {
  // The SDK wraps or swallows what goes wrong below it, so failures travel as the reason of an abort.
  const controller = new AbortController();
  const signal = AbortSignal.any([watchdog.signal, controller.signal]);

  async function fetchForSdk(_url: unknown, init?: RequestInit): Promise<Response> {
    try {
      const response = await request(endpoint, {
        path,
        headers,
        json: init?.body as string | undefined,
        signal,
        onRequest,
      });
      const reader = (response.body ?? new Blob().stream()).pipeThrough(new TextDecoderStream()).getReader();
      const reply = await readReply(endpoint, response, () => {
        watchdog.sawBytes();
        return reader.read().then(({ value }) => value);
      });
      if (reply instanceof ReadableStream) return new Response(reply);
      return body ? new Response(`data: ${JSON.stringify(reply)}\n\n`) : Response.json(reply);
    } catch (error) {
      if (error instanceof RequestError) controller.abort(error);
      throw error;
    }
  }

  const sdk = new OpenAI({ ...SDK_OPTIONS, fetch: fetchForSdk });
  try {
    const events = body ? await sdk.post<AsyncIterable<unknown>>(path, { body, stream: true }) : [await sdk.get(path)];
    for await (const event of events) {
      if (event === DONE) return yield DONE;
      yield checkEvent(endpoint, event);
    }
    signal.throwIfAborted();
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof APIError && error.error) throw explainRefusal(endpoint, { body: error.error });
    throw error instanceof RequestError ? error : brokenStream(endpoint);
  } finally {
    controller.abort();
  }
}

/** Gives a stream of events, or the one event that a plain JSON reply amounts to. A refusal is thrown. */
async function readReply(
  endpoint: Endpoint,
  { ok, status, headers }: Response,
  read: () => Promise<string | undefined>,
): Promise<ReadableStream<Uint8Array> | object> {
  let text = "";
  for (let more = await read(); more !== undefined; more = await read()) {
    text += more;
    if (text.length > LONGEST_EVENT_CHARS || (ok && STREAM_START.test(text))) break;
    if (ok && text.trim() && !JSON_START.test(text)) throw notAnApi(endpoint);
  }
  if (!ok) {
    throw explainRefusal(endpoint, { status, retryAfterMs: retryAfterMs(headers), body: parseJson(text) ?? text });
  }
  return JSON_START.test(text) ? checkEvent(endpoint, parseJson(text)) : normalizeEvents(text, read);
}

async function request(
  endpoint: Endpoint,
  options: Omit<ApiRequest, "body"> & Pick<SendOptions, "onRequest"> & { json?: string; signal: AbortSignal },
): Promise<Response> {
  const { path, json, signal, onRequest } = options;
  const { key } = endpoint;
  const needsKey = hostProvider(endpoint)?.keyVariables.length;
  if (key ? /[^!-~]/.test(key) : needsKey) throw keyFailure(endpoint);
  const url = new URL(endpoint.url);
  url.pathname = url.pathname.replace(/\/?$/, path);
  const headers = {
    ...(json && { "content-type": "application/json" }),
    ...(options.headers ?? (key && { authorization: `Bearer ${key}` })),
  };
  // Half of a surrogate pair, left where a text was cut, makes servers refuse the whole request.
  const body = json?.replace(/\\(?:\\|(ud[89a-f]..))/g, (escape, half) => half ? "\uFFFD" : escape);
  if (body) onRequest?.({ url: url.origin + url.pathname, body });
  try {
    return await stoppableFetch(url, { method: body ? "POST" : "GET", headers, body, signal });
  } catch (error) {
    throw await explainNoResponse(endpoint, error, signal);
  }
}

function checkEvent(endpoint: Endpoint, event: unknown): object {
  if (!isRecord(event)) throw brokenStream(endpoint);
  const holders = [event, Array.isArray(event.choices) && event.choices[0], event.response];
  const error = holders.filter(isRecord).find(({ error }) => error)?.error;
  if (error || event.type === "error") throw explainRefusal(endpoint, { body: error ?? event });
  return event;
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "none";
  const ms = [Number(headers.get("retry-after-ms") ?? NaN), Number(after) * 1000, Date.parse(after) - Date.now()]
    .find(Number.isFinite);
  return ms && Math.max(0, ms);
}
