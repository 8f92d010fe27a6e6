/** A scripted model behind a real OpenAI-compatible HTTP server on loopback. */

export interface RequestMessage {
  role: string;
  content: string;
  tool_calls?: { id: string; function: { name: string; arguments: string }; [field: string]: unknown }[];
  tool_call_id?: string;
  [field: string]: unknown;
}

export interface RequestBody {
  model: string;
  messages: RequestMessage[];
  tools?: unknown[];
  [field: string]: unknown;
}

export interface ScriptedReply {
  text?: string;
  /** One `eval` call for each. */
  code?: string | string[];
  reasoning?: string;
  /** As on the wire. Left out, it is a token for every four characters. */
  usage?: Record<string, unknown>;
  /** `length` makes a reply that was cut off. */
  finishReason?: string;
  /** Sends the rest of the step, if any, then stays silent until the client leaves. */
  hang?: boolean;
}

/** Words, a reply in parts, or anything raw. */
export type Step = string | ScriptedReply | Response;
export type Script = Step[] | ((body: RequestBody, index: number) => Step | Promise<Step>);

export interface ModelServer extends AsyncDisposable {
  /** Ends in `/v1`. */
  baseUrl: string;
  /** The body, headers and path of each request to the model, in order. */
  requests: RequestBody[];
  headers: Headers[];
  paths: string[];
  close(): Promise<void>;
}

const CORS = { "access-control-allow-origin": "*", "access-control-expose-headers": "retry-after" };

/** `models` is what `GET /v1/models` lists. */
export function serveModel(script: Script, { models = ["scripted"] }: { models?: string[] } = {}): ModelServer {
  const requests: RequestBody[] = [];
  const headers: Headers[] = [];
  const paths: string[] = [];
  const closed = Promise.withResolvers<void>();

  async function respond(request: Request): Promise<Response> {
    const path = new URL(request.url).pathname;
    if (request.method === "OPTIONS") {
      const allowed = request.headers.get("access-control-request-headers") ?? "";
      return new Response(null, { status: 204, headers: { "access-control-allow-headers": allowed } });
    }
    if (path === "/v1/models") return Response.json({ data: models.map((id) => ({ id })) });
    if (path !== "/v1/chat/completions" && path !== "/v1/responses") return new Response("Not found", { status: 404 });
    const body: RequestBody = await request.json();
    const index = requests.push(body) - 1;
    headers.push(request.headers);
    paths.push(path);
    const unpaired = findUnpaired(body.messages ?? []);
    if (unpaired) return refusal(400, unpaired);
    const scripted = typeof script === "function" ? script(body, index) : script[index];
    const step = await Promise.race([scripted, closed.promise]);
    if (step === undefined) return refusal(400, `The script has no step ${index + 1}.`);
    if (step instanceof Response) return step;
    const reply = typeof step === "string" ? { text: step } : step;
    return sse(chunksOf(reply, body, index), { hang: reply.hang });
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const response = await respond(request);
    return new Response(response.body && until(closed.promise, response.body), {
      status: response.status,
      headers: { ...CORS, ...Object.fromEntries(response.headers) },
    });
  });
  const close = () => {
    closed.resolve();
    return server.shutdown();
  };
  const baseUrl = `http://127.0.0.1:${server.addr.port}/v1`;
  return { baseUrl, requests, headers, paths, close, [Symbol.asyncDispose]: close };
}

/** An event stream: an object becomes a `data:` event, and a string is sent as it is. */
export function sse(events: (object | string)[], { hang = false } = {}): Response {
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      for (const event of events) {
        const text = typeof event === "string" ? event : `data: ${JSON.stringify(event)}\n\n`;
        controller.enqueue(new TextEncoder().encode(text));
      }
      if (!hang) controller.close();
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

export function chunk(delta: object, finishReason: string | null = null): object {
  return { object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason: finishReason }] };
}

/** An error as providers send it. It asks for a retry at once, so that tests do not wait out a backoff. */
export function refusal(status: number, message: string, fields: object = {}): Response {
  return Response.json({ error: { message, ...fields } }, { status, headers: { "retry-after": "0" } });
}

function chunksOf(reply: ScriptedReply, body: RequestBody, step: number): (object | string)[] {
  const codes = [reply.code ?? []].flat();
  const deltas = [
    { role: "assistant" },
    ...pieces(reply.reasoning).map((reasoning_content) => ({ reasoning_content })),
    ...pieces(reply.text).map((content) => ({ content })),
    ...codes.flatMap((code, index) => [
      { tool_calls: [{ index, id: `call_${step}_${index}`, type: "function", function: { name: "eval" } }] },
      ...pieces(JSON.stringify({ code })).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ].map((delta) => chunk(delta));
  if (reply.hang) return deltas;
  const usage = reply.usage ?? {
    prompt_tokens: Math.ceil(JSON.stringify(body.messages ?? []).length / 4),
    completion_tokens: Math.ceil(((reply.text ?? "") + codes.join("")).length / 4),
  };
  const finish = chunk({}, reply.finishReason ?? (codes.length ? "tool_calls" : "stop"));
  return [...deltas, finish, { choices: [], usage }, "data: [DONE]\n\n"];
}

function pieces(text = ""): string[] {
  return text.match(new RegExp(`.{1,${Math.max(8, Math.ceil(text.length / 20))}}`, "gsu")) ?? [];
}

function findUnpaired(messages: RequestMessage[]): string | undefined {
  const open = new Set<string | undefined>();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!open.delete(message.tool_call_id)) return `The tool result ${message.tool_call_id} follows no call.`;
    } else if (open.size) break;
    for (const { id } of message.tool_calls ?? []) {
      if (!id || open.has(id)) return `The tool call id "${id}" is empty or used twice.`;
      open.add(id);
    }
  }
  if (open.size) return `These tool calls have no result: ${[...open].join(", ")}.`;
}

/** Ends a body when the server closes, which would otherwise wait for it. */
function until(closed: Promise<void>, body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  closed.then(() => reader.cancel()).catch(() => {});
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => reader.cancel(),
  });
}
