import { LambkinError } from "../../../memory/errors.ts";
import { isRecord, parseJson } from "../../../memory/json.ts";
import { oneLine } from "../../../memory/text.ts";
import { type Endpoint, hostProvider } from "../endpoint.ts";
import { ONLY_EVAL } from "./streamed_reply.ts";

type RequestErrorDetails = Partial<Pick<RequestError, "serverText" | "quote" | "retryAfterMs" | "correction">>;

/** A failed request. Its message is what happened, and then the advice. */
export class RequestError extends LambkinError {
  /** The server's own account, as JSON, from which the client learns what to send instead. */
  readonly serverText: string;
  /** The gist of that account, in brackets, for the user. */
  readonly quote?: string;
  readonly retryAfterMs?: number;
  /** What to tell the model before it is asked again, if the fault was its own. */
  readonly correction?: string;
  /** Whether part of a reply came before the failure. */
  midStream = false;

  constructor(code: string, what: string, advice: string, details: RequestErrorDetails = {}) {
    super(code, `${what} ${advice}`, { what });
    this.serverText = details.serverText ?? "";
    this.quote = details.quote;
    this.retryAfterMs = details.retryAfterMs;
    this.correction = details.correction;
  }
}

/** A server's "no": the body of an error response, or an error event in mid-stream, which has no status. */
interface Refusal {
  body: unknown;
  status?: number;
  retryAfterMs?: number;
}

const QUOTE_CHARS = 200;
const PROBE_MS = 5000;
const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const NO_CREDIT =
  /insufficient.(quota|balance|credit|funds)|credit balance|(more|out of) credits|billing.(hard|not.active)/i;
const WRONG_KEY = /(invalid|incorrect|valid).{0,3}api.?key|api.?key.{0,8}(not valid|invalid|expired)|authentication_e/i;
const OVERFLOW =
  /context.(window|length|size|limit)|(prompt|input).{0,12}too (long|large)|input token count|token limit|too many (input )?tokens|reduce the length|maximum (prompt|model) length/i;
/** One request can be larger than the allowance for a whole minute, and then no wait will help. */
const OVER_ALLOWANCE = /request too large|tokens must be reduced/i;
const FILTERED = /content.(filter|policy)|flagged/i;
const REWORD = "Reword the request, or use another model.";
const UNKNOWN_MODEL =
  /model.{0,80}(not.found|not exist|decommissioned)|(unknown|invalid|no such|not a valid).model|no models? loaded/i;
const MALFORMED_CALL = /tool_use_failed|output_parse_failed|not in request\.tools/;
const NO_TOOLS = /support (tool|function)|(tool|function).{0,20}not supported|enable-auto-tool-choice|--jinja/i;

/** Providers agree on neither statuses nor shapes, so this goes by the words as well. */
export function explainRefusal(endpoint: Endpoint, refusal: Refusal): RequestError {
  const outer = innermost(refusal.body);
  const { error, upstream } = upstreamError(outer);
  // The model's own output, which Groq quotes back, could hold any words.
  const json = JSON.stringify(error, (key, value) => key === "failed_generation" ? "" : value);
  const serverText = hideKey(endpoint, json ?? "");
  const status = refusal.status ?? statusWithin(outer, serverText);
  const quoted = [refusal.status, quoteServer(endpoint, upstream), quoteServer(endpoint, error)];
  const quote = `(${quoted.filter(Boolean).join(": ") || "no reason given"})`;
  const retryAfterMs = refusal.retryAfterMs ?? waitWithin(serverText);
  const { name, model } = endpoint;
  const server = serverName(endpoint);
  const fail = (code: string, what: string, advice: string) =>
    new RequestError(code, what, advice, { serverText, quote, retryAfterMs });

  if (MALFORMED_CALL.test(serverText)) return malformedCall(endpoint, serverText);
  if (status === 402 || NO_CREDIT.test(serverText)) {
    const what = upstream
      ? `The account behind ${server} has no credit left ${quote}.`
      : `The account at ${server} has no credit left.`;
    return fail("no_credit", what, "Add credit, or use another model.");
  }
  if (status === 401 || WRONG_KEY.test(serverText)) {
    if (!upstream) return keyFailure(endpoint);
    const what = `${quoteServer(endpoint, upstream)} refused the key that ${server} holds for it.`;
    return fail("wrong_key", what, `Check that key in your settings at ${server}.`);
  }
  if (status === 429 && !OVER_ALLOWANCE.test(serverText)) {
    const wait = retryAfterMs === DAY_MS
      ? "until tomorrow"
      : retryAfterMs
      ? `${Math.ceil(retryAfterMs / 1000)} s`
      : "a while";
    return fail("rate_limited", `Rate limit reached at ${server} ${quote}.`, `Wait ${wait}, or use another model.`);
  }
  if (status === 413 || status === 429 || OVERFLOW.test(serverText)) {
    return fail("context_overflow", `The request is too long for ${name} ${quote}.`, "Lower the context budget.");
  }
  if (NO_TOOLS.test(serverText) && !/reasoning_effort|responses/i.test(serverText)) {
    return fail("no_tool_calls", `${name} takes no tool calls ${quote}.`, 'Set the tool mode to "blocks".');
  }
  if (status < 500 && FILTERED.test(serverText)) {
    return fail("content_filtered", `A content filter at ${server} refused the request ${quote}.`, REWORD);
  }
  if (status < 500 && (UNKNOWN_MODEL.test(serverText) || (status === 404 && /model|no endpoints/i.test(serverText)))) {
    const pull = endpoint.provider?.id === "ollama" ? `, or run "ollama pull ${model}"` : "";
    return fail("unknown_model", `There is no model "${model ?? ""}" at ${server} ${quote}.`, `Check its name${pull}.`);
  }
  // LM Studio answers a wrong path with a 200.
  if (status === 404 || status === 405 || /unexpected endpoint/i.test(serverText)) return notAnApi(endpoint);
  if (status >= 500 || status === 408 || status === 409) {
    return fail("model_failed", `The request failed at ${server} ${quote}.`, "Try again later, or use another model.");
  }
  const advice = status === 403 ? "Check what the key may use." : "Check the model's settings, or use another model.";
  return fail("model_refused", `The request was refused by ${server} ${quote}.`, advice);
}

/** Never quotes the server, which may repeat part of the key. */
export function keyFailure(endpoint: Endpoint): RequestError {
  const { key, keyVariable } = endpoint;
  const server = serverName(endpoint);
  if (key) {
    const what = `The API key${keyVariable ? ` in ${keyVariable}` : ""} is not valid for ${server}.`;
    return new RequestError("wrong_key", what, "Check it, or make a new one.");
  }
  const advice = keyVariable && !globalThis.location ? `Set ${keyVariable}.` : "Give one in the model's settings.";
  return new RequestError("no_key", `An API key is needed for ${server}.`, advice);
}

export function notAnApi(endpoint: Endpoint): RequestError {
  const what = `There is no OpenAI-compatible API at ${printableAddress(endpoint)}.`;
  return new RequestError("bad_endpoint", what, "Check the base URL, which usually ends in /v1.");
}

export function noResponsesApi(endpoint: Endpoint): RequestError {
  const what = `${endpoint.name} takes tools only through the Responses API, which ${
    serverName(endpoint)
  } does not serve.`;
  return new RequestError(
    "no_tool_calls",
    what,
    'Update that server, use another model, or set the tool mode to "blocks".',
  );
}

export function brokenStream(endpoint: Endpoint): RequestError {
  return new RequestError("model_failed", `The reply from ${serverName(endpoint)} broke off.`, "Try again later.");
}

export function endlessReply({ name }: Endpoint, limit: string): RequestError {
  const what = `The reply of ${name} had not ended after ${limit}, and was stopped.`;
  return new RequestError("endless_reply", what, "Ask for less at once, or use another model.");
}

export function filteredReply(endpoint: Endpoint, reason?: string): RequestError {
  const what = `A content filter at ${serverName(endpoint)} stopped the reply (${quoteServer(endpoint, reason)}).`;
  return new RequestError("content_filtered", what, REWORD);
}

/** Groq and Gemini check a call themselves, and pass on only the fact that it was wrong. */
export function malformedCall({ name }: Endpoint, serverText = ""): RequestError {
  const tool = /call tool '([^']{1,80})'/.exec(serverText)?.[1];
  const correction = `(${
    tool ? `There is no tool "${tool}"` : "Your tool call was malformed"
  }, so nothing ran. ${ONLY_EVAL})`;
  const what = `${name} wrote a malformed tool call.`;
  return new RequestError("model_failed", what, "Try another model.", { serverText, correction });
}

/** A page is not told why a request failed. If one that asks for no CORS gets through, the server is up. */
export async function explainNoResponse(
  endpoint: Endpoint,
  cause: unknown,
  signal: AbortSignal,
): Promise<RequestError> {
  const { provider, url, key } = endpoint;
  const page = globalThis.location?.origin;
  const probe = { mode: "no-cors", signal: AbortSignal.any([signal, AbortSignal.timeout(PROBE_MS)]) } as const;
  if (page && await fetch(url, probe).then(() => true, () => false)) {
    const advice = provider?.browserAdvice ??
      `The server must allow this origin${key ? "; some also answer a wrong key this way, so check the key" : ""}.`;
    return new RequestError(
      "cors_blocked",
      `The browser blocked the request from ${page} to ${url.host} (CORS).`,
      advice,
    );
  }
  const details = cause instanceof Error ? `${cause.message} ${cause.cause}` : "";
  const reason = details.match(/connection (refused|reset|closed)|dns error|invalid peer certificate|timed out/i);
  const advice = (page && provider?.browserAdvice) || "Check the address, the network, and that the server is running.";
  const why = reason ? ` (${reason[0].toLowerCase()})` : "";
  return new RequestError("unreachable", `Cannot reach ${printableAddress(endpoint)}${why}.`, advice);
}

export function serverName(endpoint: Endpoint): string {
  return hostProvider(endpoint)?.label ?? endpoint.url.host;
}

/** Leaves out the query, which may hold a key. */
function printableAddress({ url }: Endpoint): string {
  return url.origin + url.pathname.replace(/\/$/, "");
}

function innermost(body: unknown): unknown {
  if (Array.isArray(body)) return innermost(body[0]);
  return isRecord(body) && body.error && !body.message ? innermost(body.error) : body;
}

/** OpenRouter says only "Provider returned error", and attaches that provider's own body. */
function upstreamError(error: unknown): { error: unknown; upstream?: unknown } {
  const { raw, provider_name: upstream } = isRecord(error) && isRecord(error.metadata) ? error.metadata : {};
  if (!raw) return { error };
  return { error: innermost(typeof raw === "string" && parseJson(raw) || raw), upstream };
}

/** Gemini gives the wait only in the body, and names a short one even when the whole day's quota is spent. */
function waitWithin(serverText: string): number | undefined {
  if (/"quotaId":"\w*PerDay/.test(serverText)) return DAY_MS;
  const wait = /(?:(?:retry|try again) in |"retryDelay":")((?:[\d.]+ ?(?:ms|[hms]))+)/i.exec(serverText)?.[1];
  return wait?.toLowerCase().matchAll(/([\d.]+) ?(ms|[hms])/g)
    .reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit], 0);
}

function statusWithin(error: unknown, serverText: string): number {
  const status = isRecord(error) && [error.code, error.status_code, error.status].map(Number).find((n) => n >= 400);
  if (status) return status;
  if (/rate.limit/i.test(serverText)) return 429;
  return /invalid_(request|prompt)|not_found/.test(serverText) ? 400 : 500;
}

/** Gives the server's words as a short piece of one line. A proxy's HTML page is left out. */
function quoteServer(endpoint: Endpoint, error: unknown): string {
  const words = isRecord(error) ? error.message ?? error.detail ?? error : error ?? "";
  const text = hideKey(endpoint, typeof words === "string" ? words : JSON.stringify(words));
  const line = text.replace(/[\s\p{C}]+/gu, " ").trim().replace(/\.$/, "");
  return line.startsWith("<") ? "" : oneLine(line, QUOTE_CHARS);
}

function hideKey({ key }: Endpoint, text: string): string {
  // A shorter one is a placeholder for a server that needs none, and would match parts of words.
  return key && key.length > 5 ? text.replaceAll(key, "[key]") : text;
}
