import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { oneLine } from "../../../memory/text.ts";
import { type Endpoint, hostProvider } from "../endpoint.ts";

/** A failed request. `said` is the server's own account, from which the client learns what to send instead. */
export class RequestError extends LambkinError {
  readonly said: string;
  readonly retryAfterMs?: number;
  /** Whether part of a reply came before it. */
  midStream = false;

  constructor(code: string, message: string, { said = "", retryAfterMs }: Partial<RequestError> = {}) {
    super(code, message);
    this.said = said;
    this.retryAfterMs = retryAfterMs;
  }
}

/** A server's "no": the body of an error response, or an error event in mid-stream, which has no status. */
interface Refusal {
  body: unknown;
  status?: number;
  retryAfterMs?: number;
}

const QUOTE_CHARS = 200, PROBE_MS = 5000;
const NO_CREDIT =
  /insufficient.(quota|balance|credit|funds)|credit balance|(more|out of) credits|billing.(hard|not.active)/i;
const WRONG_KEY = /(invalid|incorrect|valid).{0,3}api.?key|api.?key.{0,8}(not valid|invalid|expired)|authentication_e/i;
const OVERFLOW =
  /context.(window|length|size|limit)|(prompt|input).{0,12}too (long|large)|input token count|token limit|too many (input )?tokens|reduce the length|maximum (prompt|model) length/i;
const UNKNOWN_MODEL =
  /model.{0,80}(not.found|not exist|decommissioned)|(unknown|invalid|no such|not a valid).model|no models? loaded/i;
const MODEL_SLIP = /tool_use_failed|output_parse_failed/;
const NO_TOOLS = /support (tool|function)|(tool|function).{0,20}not supported|enable-auto-tool-choice|--jinja/i;

/** Providers agree on neither statuses nor shapes, so this goes by the words as well. */
export function explainRefusal(endpoint: Endpoint, { body, retryAfterMs, ...refusal }: Refusal): RequestError {
  const error = innermost(body);
  // The model's own output, which Groq quotes back, could hold any words.
  const said = hideKey(endpoint, JSON.stringify(error, (key, value) => key === "failed_generation" ? "" : value) ?? "");
  const status = refusal.status ?? statusWithin(error, said);
  const quote = `(${[refusal.status, quoteOf(endpoint, error)].filter(Boolean).join(": ") || "no reason given"})`;
  const { name, model } = endpoint;
  const server = serverOf(endpoint);
  const fail = (code: string, message: string) => new RequestError(code, message, { said, retryAfterMs });

  if (MODEL_SLIP.test(said)) return fail("model_failed", `${name} wrote a malformed tool call. Try another model.`);
  if (status === 402 || NO_CREDIT.test(said)) {
    return fail("no_credit", `The account at ${server} has no credit left. Add credit, or use another model.`);
  }
  if (status === 401 || WRONG_KEY.test(said)) return keyFailure(endpoint);
  if (status === 429) {
    const wait = retryAfterMs ? `${Math.ceil(retryAfterMs / 1000)} s` : "a while";
    return fail("rate_limited", `Rate limit reached at ${server} ${quote}. Wait ${wait}, or use another model.`);
  }
  if (status === 413 || OVERFLOW.test(said)) {
    return fail("context_overflow", `The request is too long for ${name} ${quote}. Lower the context budget.`);
  }
  if (NO_TOOLS.test(said) && !/reasoning_effort|responses/i.test(said)) {
    return fail("no_tool_calls", `${name} takes no tool calls ${quote}. Set the tool mode to "blocks".`);
  }
  if (status < 500 && (UNKNOWN_MODEL.test(said) || (status === 404 && /model|no endpoints/i.test(said)))) {
    const remedy = endpoint.provider?.id === "ollama" ? `, or run "ollama pull ${model}"` : "";
    return fail("unknown_model", `There is no model "${model ?? ""}" at ${server} ${quote}. Check its name${remedy}.`);
  }
  // LM Studio answers a wrong path with a 200.
  if (status === 404 || status === 405 || /unexpected endpoint/i.test(said)) return notAnApi(endpoint);
  if (status >= 500 || status === 408 || status === 409) {
    return fail("model_failed", `The request failed at ${server} ${quote}. Try again later, or use another model.`);
  }
  const remedy = status === 403 ? "Check what the key may use" : "Check the model's settings, or use another model";
  return fail("model_refused", `The request was refused by ${server} ${quote}. ${remedy}.`);
}

/** Never quotes the server, which may repeat part of the key. */
export function keyFailure(endpoint: Endpoint): RequestError {
  const { key, keyVariable } = endpoint;
  const server = serverOf(endpoint);
  if (key) {
    const where = keyVariable ? ` in ${keyVariable}` : "";
    return new RequestError(
      "wrong_key",
      `The API key${where} is not valid for ${server}. Check it, or make a new one.`,
    );
  }
  const remedy = keyVariable && !globalThis.location ? `Set ${keyVariable}` : "Give one in the model's settings";
  return new RequestError("no_key", `An API key is needed for ${server}. ${remedy}.`);
}

export function notAnApi(endpoint: Endpoint): RequestError {
  return new RequestError(
    "bad_endpoint",
    `There is no OpenAI-compatible API at ${addressOf(endpoint)}. Check the base URL, which usually ends in /v1.`,
  );
}

export function brokenStream(endpoint: Endpoint): RequestError {
  return new RequestError("model_failed", `The reply from ${serverOf(endpoint)} broke off. Try again later.`);
}

/** A page is not told why a request failed. If one that asks for no CORS gets through, the server is up. */
export async function explainNoResponse(endpoint: Endpoint, cause: unknown, signal: AbortSignal) {
  const { provider, url, key } = endpoint;
  const page = globalThis.location?.origin;
  const probe = { mode: "no-cors", signal: AbortSignal.any([signal, AbortSignal.timeout(PROBE_MS)]) } as const;
  if (page && await fetch(url, probe).then(() => true, () => false)) {
    const advice = provider?.browserAdvice ??
      `The server must allow this origin${key ? "; some also answer a wrong key this way, so check the key" : ""}.`;
    return new RequestError(
      "cors_blocked",
      `The browser blocked the request from ${page} to ${url.host} (CORS). ${advice}`,
    );
  }
  const details = cause instanceof Error ? `${cause.message} ${cause.cause}` : "";
  const reason = details.match(/connection (refused|reset|closed)|dns error|invalid peer certificate|timed out/i);
  const remedy = (page && provider?.browserAdvice) || "Check the address, the network, and that the server is running.";
  const why = reason ? ` (${reason[0].toLowerCase()})` : "";
  return new RequestError("unreachable", `Cannot reach ${addressOf(endpoint)}${why}. ${remedy}`);
}

export function serverOf(endpoint: Endpoint): string {
  return hostProvider(endpoint)?.label ?? endpoint.url.host;
}

/** Without the query, which may hold a key. */
function addressOf({ url }: Endpoint): string {
  return url.origin + url.pathname.replace(/\/$/, "");
}

function innermost(body: unknown): unknown {
  if (Array.isArray(body)) return innermost(body[0]);
  return isRecord(body) && body.error && !body.message ? innermost(body.error) : body;
}

function statusWithin(error: unknown, said: string): number {
  const status = isRecord(error) && [error.code, error.status_code, error.status].map(Number).find((n) => n >= 400);
  if (status) return status;
  if (/rate.limit/i.test(said)) return 429;
  return /invalid_(request|prompt)|not_found/.test(said) ? 400 : 500;
}

/** The server's words as a short piece of one line. A proxy's HTML page is left out. */
function quoteOf(endpoint: Endpoint, error: unknown): string {
  const words = isRecord(error) ? error.message ?? error.detail ?? error : error ?? "";
  const text = hideKey(endpoint, typeof words === "string" ? words : JSON.stringify(words));
  const line = text.replace(/[\s\p{C}]+/gu, " ").trim().replace(/\.$/, "");
  return line.startsWith("<") ? "" : oneLine(line, QUOTE_CHARS);
}

function hideKey({ key }: Endpoint, text: string): string {
  // A shorter one is a placeholder for a server that needs none, and would match parts of words.
  return key && key.length > 5 ? text.replaceAll(key, "[key]") : text;
}
