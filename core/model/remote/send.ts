// The SDK makes the call and decodes its stream. It goes through our own `fetch`, which leaves out the SDK's headers (they
// fail preflights), watches for silence, explains refusals, and mends the streams that the SDK would misread.
import { OpenAI } from "openai/client";
import { APIError } from "openai/core/error";
import { isRecord, parseJson } from "../../../memory/json.ts";
import type { Endpoint } from "../endpoint.ts";
import {
  brokenStream,
  explainNoResponse,
  explainRefusal,
  keyFailure,
  notAnApi,
  RequestError,
  serverOf,
} from "./explain_errors.ts";
import { DONE, mendEvents } from "./mend_stream.ts";
import type { SentRequest } from "../model.ts";

export interface SendOptions {
  signal: AbortSignal;
  /** How long the next bytes may take. It is asked again before each wait. */
  patienceMs(): number;
  /** Hears of each request with a body, as it goes out. */
  onRequest?(request: SentRequest): void;
}

/** One call of the SDK. */
export type SdkCall = (sdk: OpenAI) => Promise<AsyncIterable<unknown> | unknown[]>;

/** The SDK's base URL, which stands for the endpoint's. */
const BASE = "http://endpoint.invalid";

/** Makes one request. Yields each JSON event of a stream, or the whole of a plain JSON reply, then `done` if sent. */
export async function* send(endpoint: Endpoint, call: SdkCall, options: SendOptions): AsyncGenerator<object | "done"> {
  // The SDK wraps or swallows what goes wrong below it, so failures travel as the reason of an abort.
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

  async function respond(path: string, json: string | undefined): Promise<Response> {
    const response = await watch(request(endpoint, path, json, { ...options, signal }));
    const reader = (response.body ?? new Blob().stream()).pipeThrough(new TextDecoderStream()).getReader();
    const read = async () => (await watch(reader.read())).value;
    // Content types are often wrong, so the first character decides whether this is a stream.
    let text = "";
    for (let more; !(response.ok && /^\s*[:deir]/.test(text)) && (more = await read()) !== undefined;) {
      if (/^\s*[^\s:deir{]/.test(text += more) && response.ok) throw notAnApi(endpoint);
    }
    if (!response.ok) {
      const refusal = { status: response.status, retryAfterMs: retryAfterMs(response.headers) };
      throw explainRefusal(endpoint, { ...refusal, body: parseJson(text) ?? text });
    }
    if (!/^\s*\{/.test(text)) return new Response(mendEvents(text, read));
    const whole = eventOf(endpoint, parseJson(text));
    return json ? new Response(`data: ${JSON.stringify(whole)}\n\n`) : Response.json(whole);
  }

  const sdk = new OpenAI({
    apiKey: "added by fetch",
    baseURL: BASE,
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    logLevel: "off",
    dangerouslyAllowBrowser: true,
    fetch: (url, init) =>
      respond(String(url).slice(BASE.length), init?.body as string | undefined).catch((error) => {
        if (error instanceof RequestError) controller.abort(error);
        throw error;
      }),
  });
  try {
    for await (const event of await call(sdk)) {
      if (event === DONE) return yield "done";
      yield eventOf(endpoint, event);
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

async function request(endpoint: Endpoint, path: string, json: string | undefined, { signal, onRequest }: SendOptions) {
  const { key, provider } = endpoint;
  const needsKey = provider?.keyVariables.length && provider.baseUrl.startsWith(`${endpoint.url.origin}/`);
  if (key ? /[^!-~]/.test(key) : needsKey) throw keyFailure(endpoint);
  const url = new URL(endpoint.url);
  url.pathname = url.pathname.replace(/\/?$/, path);
  const headers = {
    ...(json && { "content-type": "application/json" }),
    ...(key && { authorization: `Bearer ${key}` }),
    ...(provider?.id === "anthropic" && { "anthropic-dangerous-direct-browser-access": "true" }),
  };
  // Half of a surrogate pair, left where a text was cut, makes servers refuse the whole request.
  const body = json?.replace(/\\(?:\\|(ud[89a-f]..))/g, (escape, half) => half ? "\uFFFD" : escape);
  if (body) onRequest?.({ url: url.origin + url.pathname, body });
  try {
    return await fetch(url, { method: body ? "POST" : "GET", headers, body, signal });
  } catch (error) {
    throw await explainNoResponse(endpoint, error, signal);
  }
}

function eventOf(endpoint: Endpoint, event: unknown): object {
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
