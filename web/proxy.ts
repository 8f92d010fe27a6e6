/**
 * Lets a site's visitors use the owner's model without seeing its key. This one file imports nothing, and runs under
 * `deno serve` or on any host that takes a fetch handler. Its default export reads the settings from the environment.
 */

/** What the proxy allows. In the environment each is named in capitals after `LAMBKIN_`: `LAMBKIN_PER_DAY`. */
export interface ProxySettings {
  /** The provider's OpenAI-compatible API, up to and including `/v1`. */
  baseUrl: string;
  apiKey?: string;
  /** The only model that is ever asked, by the provider's name for it. */
  model: string;
  /** The sites whose pages may call, such as `https://example.com`. */
  origins: string[];
  /** The size of one request; 150,000 by default. */
  maxBytes?: number;
  /** The length of one reply; 2,000 by default. */
  maxOutputTokens?: number;
  /** Requests from one visitor in a minute; 20 by default. */
  visitorPerMinute?: number;
  /** Requests from one visitor in a day (UTC); 100 by default. */
  visitorPerDay?: number;
  /** Requests from everybody in a day (UTC); 1,000 by default. */
  perDay?: number;
  /** The header in which the host in front gives the visitor's address. Without it, the connection's is used. */
  addressHeader?: string;
  /** More fields for every request to the provider, such as `{"reasoning_effort": "none"}`. */
  parameters?: Record<string, unknown>;
  /**
   * Adds one to a count, atomically, and gives its new value. It may be forgotten after `lifeMs`. By default counts are
   * kept in this instance's memory: each instance has its own, and a restart clears them.
   */
  count?(key: string, lifeMs: number): number | Promise<number>;
}

/** A standard fetch handler. `context` is whatever the host passes second: Deno's connection, or a worker's variables. */
export type ProxyHandler = (request: Request, context?: unknown) => Promise<Response>;

type Fields = Record<string, unknown>;
type Count = NonNullable<ProxySettings["count"]>;

interface Checked extends ProxySettings {
  upstream: URL;
  limits: typeof LIMITS;
  count: Count;
  /** The provider has refused a chat with tools, and named its Responses API. */
  toolsNeedResponses?: boolean;
}

const LIMITS = { maxBytes: 150_000, maxOutputTokens: 2000, visitorPerMinute: 20, visitorPerDay: 100, perDay: 1000 };
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const MAX_COUNTS = 100_000;
const RETRY_MS = 500;
/** Told to wait this long, the element stops trying and searches. */
const OUTAGE_SECONDS = 90;
const EVAL_TOOL = {
  name: "eval",
  description: "Run JavaScript and get its result.",
  parameters: { type: "object", properties: { code: { type: "string" } }, required: ["code"] },
};

/** One of the provider's APIs, as the proxy lets it through. */
interface Api {
  path: string;
  /** The field that lists the conversation. */
  list: string;
  /** Whether an item of that list is text alone. An image or a file is a few bytes here and thousands of tokens there. */
  isText(item: Fields): boolean;
  /** The request for the provider. Whatever else the visitor's holds could change its price, and is dropped. */
  request(body: Fields, proxy: Checked): Fields;
}

const CHAT: Api = {
  path: "/chat/completions",
  list: "messages",
  isText: ({ role, content }) => Boolean(role) && isPlainContent(content),
  request: ({ messages, stream, stream_options, response_format, tools }, { upstream, limits, parameters }) => ({
    messages,
    stream,
    stream_options,
    response_format,
    tools: tools ? [{ type: "function", function: EVAL_TOOL }] : undefined,
    [upstream.hostname === "api.openai.com" ? "max_completion_tokens" : "max_tokens"]: limits.maxOutputTokens,
    ...parameters,
  }),
};

/** Some models take tools only here. The client turns to it when the provider's refusal of a chat says so. */
const RESPONSES: Api = {
  path: "/responses",
  list: "input",
  isText: ({ type = "message", content, output }) =>
    /^(message|reasoning|function_call|function_call_output)$/.test(`${type}`) && isPlainContent(content) &&
    isPlainContent(output),
  request(
    { input, stream, text, include, tools },
    { limits, parameters: { reasoning_effort: effort, ...parameters } = {} },
  ) {
    return {
      input,
      stream,
      text: text ? { format: (text as Fields).format } : undefined,
      include: include ? ["reasoning.encrypted_content"] : undefined,
      store: false,
      tools: tools ? [{ type: "function", ...EVAL_TOOL, strict: false }] : undefined,
      max_output_tokens: limits.maxOutputTokens,
      reasoning: effort ? { effort } : undefined,
      ...parameters,
    };
  },
};
const WANTS_RESPONSES = /v1\/responses|responses api/i;

/** Makes a handler. Throws if a setting is missing or wrong. */
export function createProxy(settings: ProxySettings): ProxyHandler {
  const proxy = checked(settings);
  const { model, origins, limits, addressHeader } = proxy;

  async function answer(request: Request, context: unknown): Promise<Response> {
    const route = `${request.method} ${new URL(request.url).pathname}`;
    if (route.startsWith("OPTIONS ")) return new Response(null, { status: 204 });
    if (/^GET .*\/models$/.test(route)) return Response.json({ data: [{ id: model }] });
    const api = [CHAT, RESPONSES].find(({ path }) => route.startsWith("POST ") && route.endsWith(path));
    if (!api) return refusal(404, "Only /chat/completions and /responses are served here.");
    const text = await readUpTo(request, limits.maxBytes);
    if (text === undefined) return refusal(413, `A request may hold ${limits.maxBytes} bytes.`);
    const body = conversationIn(text, api);
    if (!body) return refusal(400, "The body must be JSON with a list of messages that hold text only.");
    // Each page has to learn this anew, so it is told without asking the provider or counting the request.
    if (api === CHAT && body.tools && proxy.toolsNeedResponses) return useResponses();
    const refused = await admit(proxy, visitorOf(request, context, addressHeader));
    return refused ?? await forward(proxy, api, body, request.signal);
  }

  return async (request, context) => {
    // A browser leaves Origin out of a GET to the page's own origin.
    const origin = request.headers.get("origin");
    const isListing = !origin && request.method === "GET";
    if (!isListing && !origins.includes(origin ?? "")) return refusal(403, "This origin is not in LAMBKIN_ORIGINS.");
    const response = await answer(request, context).catch((error) => {
      console.error(error);
      return refusal(503, "The proxy failed. Its owner can see why in its log.");
    });
    const cors = {
      "access-control-allow-origin": origin ?? "",
      "access-control-allow-headers": "content-type",
      "access-control-expose-headers": "retry-after",
      "access-control-max-age": "7200",
      "cache-control": "no-store",
    };
    for (const [name, value] of Object.entries(cors)) response.headers.set(name, value);
    return response;
  };
}

/** A request that one limit refuses is not counted against the wider ones. */
async function admit({ limits, count }: Checked, visitor: string): Promise<Response | undefined> {
  const now = Date.now();
  const isOver = async (who: string, spanMs: number, limit: number) =>
    await count(`${spanMs}/${Math.floor(now / spanMs)}/${who}`, spanMs - now % spanMs) > limit;
  if (await isOver(visitor, MINUTE_MS, limits.visitorPerMinute)) {
    const wait = { "retry-after": `${Math.ceil((MINUTE_MS - now % MINUTE_MS) / 1000)}` };
    return refusal(429, "Too many requests in one minute.", wait);
  }
  if (await isOver(visitor, DAY_MS, limits.visitorPerDay) || await isOver("all", DAY_MS, limits.perDay)) {
    return refusal(402, "Today's allowance is used up. It starts again at midnight UTC.");
  }
}

async function forward(proxy: Checked, api: Api, body: Fields, signal: AbortSignal): Promise<Response> {
  const { upstream, apiKey, model } = proxy;
  const url = new URL(upstream);
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, api.path);
  const send = () =>
    fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...apiKey && { authorization: `Bearer ${apiKey}` } },
      body: JSON.stringify({ ...api.request(body, proxy), model }),
      signal,
    }).catch(() => undefined);
  // The proxy makes the second try itself, so that a question uses one request of the allowance in an outage too.
  let response = await send();
  if (!response || response.status >= 500) {
    await response?.body?.cancel();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    response = await send();
  }
  const outage = { "retry-after": `${OUTAGE_SECONDS}` };
  if (!response) return refusal(502, "The model's provider cannot be reached.", outage);
  const { status, headers } = response;
  const pick = (name: string) => ({ [name]: headers.get(name) ?? "" });
  if (response.ok) return new Response(response.body, { headers: pick("content-type") });
  const said = await response.text().then((text) => apiKey ? text.replaceAll(apiKey, "[key]") : text, () => "");
  console.error(`The provider answered ${status}: ${said.slice(0, 500)}`);
  // The client adapts to what a 400 says. The rest may speak of the owner's key and account.
  if ([401, 402, 403].includes(status) || /api.?key|insufficient.quota|credit balance/i.test(said)) {
    return refusal(402, "The site's model is not available. Its owner can see why in the proxy's log.");
  }
  if (api === CHAT && [400, 404].includes(status) && WANTS_RESPONSES.test(said)) {
    // A refusal may quote the request, whose words must not change what other visitors get.
    proxy.toolsNeedResponses ||= Boolean(body.tools) && !WANTS_RESPONSES.test(JSON.stringify(body));
    return useResponses();
  }
  if ([400, 413, 422].includes(status)) return new Response(said, { status });
  const wait = headers.has("retry-after") ? pick("retry-after") : {};
  const message = `The model's provider answered ${status}.`;
  return status === 429 ? refusal(429, message, wait) : refusal(502, message, outage);
}

const useResponses = () => refusal(400, "Ask this model through /v1/responses.");

function checked(settings: ProxySettings): Checked {
  const wrong = (name: string, form: string) => new Error(`The proxy needs ${name} (${variableOf(name)}): ${form}.`);
  const isWeb = (url: string) => /^https?:\/\//i.test(url) && URL.canParse(url);
  if (!isWeb(settings.baseUrl)) throw wrong("baseUrl", "the provider's API, such as https://api.openai.com/v1");
  if (!settings.model) throw wrong("model", "the provider's name for the model");
  if (!Array.isArray(settings.origins) || !settings.origins.length || !settings.origins.every(isWeb)) {
    throw wrong("origins", "the sites that may call it, such as https://example.com");
  }
  const limits = { ...LIMITS };
  for (const name of Object.keys(LIMITS) as (keyof typeof LIMITS)[]) {
    limits[name] = settings[name] ?? LIMITS[name];
    if (!Number.isInteger(limits[name]) || limits[name] < 0) throw wrong(name, "a whole number");
  }
  const { parameters = {} } = settings;
  if (parameters?.constructor !== Object) throw wrong("parameters", "a JSON object");
  const upstream = new URL(settings.baseUrl);
  const origins = settings.origins.map((origin) => new URL(origin).origin);
  return { ...settings, upstream, origins, limits, count: settings.count ?? memoryCounts() };
}

function refusal(status: number, message: string, headers?: HeadersInit): Response {
  return Response.json({ error: { message } }, { status, headers });
}

async function readUpTo({ body }: Request, maxBytes: number): Promise<string | undefined> {
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    text += decoder.decode(chunk, { stream: true });
  }
  return text;
}

function conversationIn(text: string, { list, isText }: Api): Fields | undefined {
  const body = parseJson(text) as Fields | undefined;
  const items = body?.[list];
  return Array.isArray(items) && items.length && items.every((item) => item && isText(item)) ? body : undefined;
}

function isPlainContent(content: unknown): boolean {
  if (!Array.isArray(content)) return typeof (content ?? "") === "string";
  return content.every((part) => /^((in|out)put_|reasoning_)?text$/.test(part?.type));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** Only the last address in a forwarding header is the host's own word. With IPv6 one visitor has a whole /64. */
function visitorOf({ headers }: Request, context: unknown, header?: string): string {
  const connection = (context as { remoteAddr?: { hostname?: string } } | undefined)?.remoteAddr?.hostname;
  const address = (header && headers.get(header)?.split(",").at(-1)?.trim()) || connection || "unknown";
  if (!address.includes(":") || address.includes(".")) return address.replace(/(?<=\.\d+):\d+$/, "");
  const [head, tail = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  return Array.from({ length: 4 }, (_, at) => head[at] ?? tail[at - 8 + tail.length] ?? "0").join(":");
}

function memoryCounts(): Count {
  const counts = new Map<string, { value: number; endsAt: number }>();
  let sweptAt = 0;
  return (key, lifeMs) => {
    const now = Date.now();
    if (now - sweptAt > MINUTE_MS) {
      sweptAt = now;
      for (const [old, { endsAt }] of counts) if (endsAt <= now) counts.delete(old);
    }
    const entry = counts.get(key) ?? { value: 0, endsAt: now + lifeMs };
    // Past this many visitors new ones are refused, since forgetting old ones would lift the cap.
    if (!counts.has(key) && counts.size >= MAX_COUNTS) return Infinity;
    counts.set(key, entry);
    return ++entry.value;
  };
}

const variableOf = (name: string) => `LAMBKIN_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;

function settingsIn(context: unknown): ProxySettings {
  const { process } = globalThis as { process?: { env: Fields } };
  const read = (name: string) =>
    `${(context as Fields | undefined)?.[variableOf(name)] ?? process?.env[variableOf(name)] ?? ""}`.trim();
  return {
    baseUrl: read("baseUrl"),
    apiKey: read("apiKey"),
    model: read("model"),
    origins: read("origins").split(/[\s,]+/).filter(Boolean),
    addressHeader: read("addressHeader"),
    parameters: parseJson(read("parameters") || "{}") as Fields,
    ...Object.fromEntries(Object.keys(LIMITS).filter(read).map((name) => [name, Number(read(name))])),
  };
}

let handler: ProxyHandler | undefined;

/** The proxy, set up from the environment at its first request. */
const fromEnvironment: { fetch: ProxyHandler } = {
  async fetch(request, context) {
    try {
      handler ??= createProxy(settingsIn(context));
    } catch (error) {
      console.error((error as Error).message);
      return refusal(500, (error as Error).message);
    }
    return await handler(request, context);
  },
};

export default fromEnvironment;
