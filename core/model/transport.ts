// Only the SDK's stream decoder is used. Its client is many times the size, sends headers that fail preflights and
// whatever OPENAI_CUSTOM_HEADERS holds, and hides both `[DONE]` and the ways in which a stream can break.
import { _iterSSEMessages as decodeEvents } from "openai/core/streaming";
import { isRecord } from "../../memory/json.ts";
import type { Endpoint } from "./endpoint.ts";
import {
  brokenStream,
  explainNoResponse,
  explainRefusal,
  keyFailure,
  notAnApi,
  RequestError,
  serverOf,
} from "./failures.ts";

export interface SendOptions {
  /** Without one, the request is a GET. */
  body?: object;
  signal: AbortSignal;
  /** How long the next bytes may take. It is asked again before each wait. */
  patienceMs(): number;
}

/** Makes one request. Yields each JSON event of a stream, or the whole of a plain JSON reply, then `done` if sent. */
export async function* send(endpoint: Endpoint, path: string, options: SendOptions): AsyncGenerator<object | "done"> {
  const controller = new AbortController();
  const signal = AbortSignal.any([options.signal, controller.signal]);

  async function watch<T>(work: Promise<T>): Promise<T> {
    const ms = options.patienceMs();
    const silence = `Nothing came from ${serverOf(endpoint)} for ${ms / 1000} s. Try again, or use another model.`;
    const timer = setTimeout(() => controller.abort(new RequestError("model_timeout", silence)), ms);
    try {
      return await work;
    } finally {
      clearTimeout(timer);
    }
  }

  try {
    const response = await watch(request(endpoint, path, options.body, signal));
    const { first, body } = await peek(response, watch);
    if (!response.ok) {
      const refusal = { status: response.status, retryAfterMs: retryAfterMs(response.headers) };
      const text = await body.text();
      throw explainRefusal(endpoint, { ...refusal, body: parseJson(text) ?? text });
    }
    // Content types are often wrong, so the first character decides what this is.
    if (first === "{") yield eventOf(endpoint, await body.text());
    else if (!/^[:deir]?$/.test(first)) throw notAnApi(endpoint);
    else {
      for await (const { event, data } of decodeEvents(body, new AbortController())) {
        if (event === "error") throw explainRefusal(endpoint, { body: parseJson(data) ?? data });
        if (data.trim() === "[DONE]") return yield "done";
        if (data.trim() && event !== "ping") yield eventOf(endpoint, data);
      }
    }
    signal.throwIfAborted();
  } catch (error) {
    signal.throwIfAborted();
    throw error instanceof RequestError ? error : brokenStream(endpoint);
  } finally {
    controller.abort();
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function request(endpoint: Endpoint, path: string, body: object | undefined, signal: AbortSignal) {
  const { key, provider } = endpoint;
  const needsKey = provider?.keyVariables.length && provider.baseUrl.startsWith(`${endpoint.url.origin}/`);
  if (key ? /[^!-~]/.test(key) : needsKey) throw keyFailure(endpoint);
  const url = new URL(endpoint.url);
  url.pathname = url.pathname.replace(/\/?$/, path);
  const headers = {
    ...(body && { "content-type": "application/json" }),
    ...(key && { authorization: `Bearer ${key}` }),
    ...(provider?.id === "anthropic" && { "anthropic-dangerous-direct-browser-access": "true" }),
  };
  // Half of a surrogate pair, left where a text was cut, makes servers refuse the whole request.
  const json = JSON.stringify(body, (_, value) => typeof value === "string" ? value.toWellFormed() : value);
  try {
    return await fetch(url, { method: body ? "POST" : "GET", headers, body: json, signal });
  } catch (error) {
    throw await explainNoResponse(endpoint, error, signal);
  }
}

/** The first character that is not blank, and the whole body, with every wait for its bytes watched. */
async function peek(response: Response, watch: <T>(work: Promise<T>) => Promise<T>) {
  const reader = (response.body ?? new Blob().stream()).getReader();
  const decoder = new TextDecoder();
  const held: Uint8Array[] = [];
  let first = "";
  while (!first) {
    const { value } = await watch(reader.read());
    if (!value) break;
    held.push(value);
    first = decoder.decode(value, { stream: true }).trimStart().charAt(0);
  }
  const stream = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const value = held.shift() ?? (await watch(reader.read())).value;
      if (value) controller.enqueue(value);
      else controller.close();
    },
  }, { highWaterMark: 0 });
  return { first, body: new Response(stream) };
}

function eventOf(endpoint: Endpoint, data: string): object {
  const event = parseJson(data);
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
