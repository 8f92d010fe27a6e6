import { LambkinError } from "../../../memory/errors.ts";
import type { Question } from "./api.ts";
import { asBlocks, holdBlocks, readBlocks } from "../code_blocks.ts";
import { chat } from "./chat_api.ts";
import { Draft } from "./reply_draft.ts";
import type { Endpoint } from "../endpoint.ts";
import { brokenStream, RequestError, serverOf } from "./explain_errors.ts";
import type { AskOptions, Message, Model, Reply, SentRequest, ToolCall, Usage } from "../model.ts";
import { knownQuirks, type Quirk, quirkBehind } from "./server_quirks.ts";
import { responses } from "./responses_api.ts";
import { withRetries } from "./retry.ts";
import { callAsText, cutPromptWarning, NOT_A_CALL, windowIn } from "./silent_faults.ts";
import { DONE } from "./mend_stream.ts";
import { send } from "./send.ts";
import { addUsage } from "../usage.ts";

/** How often a model that writes its call as text is asked again. */
const CORRECTIONS = 2;
const IDLE_MS = 120_000;
/** A server on the user's machine may first have to load the model, and read the prompt on a CPU. */
const LOCAL_START_MS = 600_000;
/** After the reply's end only the usage is still to come. */
const USAGE_WAIT_MS = 3000;

/** How a request is put, given what its server has refused so far. */
type Form = Pick<Question, "schema" | "quirks">;

/** One model on an OpenAI-compatible server. It remembers what it learns about that server. */
export class Client implements Model {
  lastRequest: SentRequest | undefined;
  #endpoint: Endpoint;
  #quirks: Set<Quirk>;
  #refusedSchemas = new Set<string>();
  #callIds = new Set<string>();
  #listed = false;
  #warned = false;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#quirks = new Set(knownQuirks(endpoint));
  }

  get name(): string {
    return this.#endpoint.name;
  }

  get contextTokens(): number | undefined {
    return this.#endpoint.contextTokens;
  }

  async ask(messages: Message[], options: AskOptions): Promise<Reply> {
    let spent: Usage | undefined;
    for (let slips = 0;; slips++) {
      const reply = await withRetries(() => this.#askAdapting(messages, options), options);
      spent = spent && reply.usage ? addUsage(spent, reply.usage) : spent ?? reply.usage;
      const slip = options.tool && this.#endpoint.toolMode !== "blocks" && !reply.calls.length &&
        callAsText(reply.text);
      // A call amid words that comes a second time is a quotation.
      if (!slip || (slip === "amid" && slips > 0)) return { ...reply, ...(spent && { usage: spent }) };
      const problem = `${this.name} wrote its tool call as text.`;
      if (slips === CORRECTIONS) throw new LambkinError("no_tool_calls", `${problem} Set the tool mode to "blocks".`);
      options.onProgress?.({ type: "retry", text: `${problem} Asking again.` });
      messages = [...messages, { role: "assistant", text: reply.text, calls: [] }, { role: "user", text: NOT_A_CALL }];
    }
  }

  /** Asks again at once for as long as each refusal teaches something. */
  async #askAdapting(messages: Message[], options: AskOptions): Promise<Reply> {
    // Copies, as other requests may learn the same thing while this one is under way.
    const endpoint = this.#endpoint, quirks = new Set(this.#quirks);
    const schema = this.#refusedSchemas.has(JSON.stringify(options.schema)) ? undefined : options.schema;
    try {
      if (!endpoint.model && !this.#listed) await this.#chooseModel(options.signal);
      return await this.#askOnce(messages, { schema, quirks }, options);
    } catch (error) {
      if (!(error instanceof RequestError) || !this.#learnFrom(error, endpoint, { schema, quirks })) throw error;
      if (error.midStream) options.onProgress?.({ type: "retry", text: `Adjusting the request for ${this.name}.` });
      return await this.#askAdapting(messages, options);
    }
  }

  /** Takes what it can from a failure. True if the next request will differ from this one. */
  #learnFrom({ code, said }: RequestError, { url }: Endpoint, { schema, quirks }: Form): boolean {
    if (code === "context_overflow") {
      this.#endpoint = { ...this.#endpoint, contextTokens: windowIn(said) ?? this.contextTokens };
    }
    // llama.cpp reports its chat template's complaints as its own failure.
    const refused = code === "model_refused" || code === "unknown_model" || /roles must alternate/i.test(said);
    const quirk = refused && quirkBehind(said, quirks);
    if (quirk) this.#quirks.add(quirk);
    else if (schema !== undefined && (code === "model_refused" || /response_format|schema|grammar/i.test(said))) {
      this.#refusedSchemas.add(JSON.stringify(schema));
    } else if (code === "bad_endpoint" && url.pathname === "/") {
      this.#endpoint = { ...this.#endpoint, url: new URL(`/v1${url.search}`, url) };
      this.#listed = false;
    } else return false;
    return true;
  }

  async #askOnce(history: Message[], form: Form, options: AskOptions): Promise<Reply> {
    const { model, url, toolMode } = this.#endpoint;
    const home = `${url.origin}${url.pathname} ${model ?? ""}`;
    const blocks = toolMode === "blocks";
    const own = history.map((message) =>
      message.role === "assistant" && message.echo?.endpoint !== home ? { ...message, echo: undefined } : message
    );
    const messages = withSchemaNote(blocks ? asBlocks(own, options.tool) : own, options);
    const held = blocks && options.tool ? holdBlocks(options.onProgress) : undefined;
    const draft = new Draft((held ?? options).onProgress);
    await this.#fill(draft, { ...form, model, messages, tool: options.tool && !blocks }, options.signal);

    const { cutOff, ...written } = draft.finish();
    const { text, calls } = held && !written.calls.length ? readBlocks(written.text) : written;
    held?.release(text);
    const warning = !this.#warned && cutPromptWarning(this.#endpoint, messages, draft.usage);
    if (warning) {
      this.#warned = true;
      options.onProgress?.({ type: "warning", text: warning });
    }
    return {
      model: this.name,
      text: options.schema === undefined ? text : text.replace(/^\s*```(?:json)?\s*\n([^]*)\n```\s*$/, "$1"),
      calls: options.tool ? this.#withFreshIds(calls, history) : [],
      ...(cutOff && { cutOff }),
      ...(draft.usage && { usage: draft.usage }),
      ...(draft.echo !== undefined && { echo: { endpoint: home, data: draft.echo } }),
    };
  }

  async #fill(draft: Draft, question: Question, signal: AbortSignal): Promise<void> {
    const endpoint = this.#endpoint;
    const api = question.quirks.has("responsesApi") ? responses : chat;
    const read = api.reader(draft);
    const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(endpoint.url.hostname);
    let started = false;
    function patienceMs(): number {
      if (draft.ending) return USAGE_WAIT_MS;
      return endpoint.idleTimeoutMs ?? (isLocal && !started ? LOCAL_START_MS : IDLE_MS);
    }
    const onRequest = (sent: SentRequest) => {
      this.lastRequest = sent;
    };
    const request = { path: api.path, body: api.request(question) };
    try {
      for await (const event of send(endpoint, request, { signal, patienceMs, onRequest })) {
        started = true;
        if (event === DONE) draft.ending ??= "whole";
        else read(event);
      }
    } catch (error) {
      signal.throwIfAborted();
      // Anything else was thrown by reading an event of a shape that no API has.
      if (!(error instanceof RequestError)) throw brokenStream(endpoint);
      // Losing the connection after the reply's end loses only the usage.
      if (!draft.ending || error.said) throw Object.assign(error, { midStream: started });
    }
    if (!draft.ending || draft.ending === "failed") throw brokenStream(endpoint);
  }

  /** Takes the first model that the server lists. One that lists none is asked without a name. */
  async #chooseModel(signal: AbortSignal): Promise<void> {
    const { provider, idleTimeoutMs = IDLE_MS } = this.#endpoint;
    try {
      for await (const list of send(this.#endpoint, { path: "/models" }, { signal, patienceMs: () => idleTimeoutMs })) {
        const { data } = list as { data?: { id?: unknown }[] };
        const ids = Array.isArray(data) ? data.map((entry) => entry?.id) : [];
        const model = ids.find((id): id is string => typeof id === "string" && !/embed|rerank/i.test(id));
        const name = provider ? `${provider.id}:${model}` : model;
        if (name && model) this.#endpoint = { ...this.#endpoint, model, name };
      }
    } catch (error) {
      const unlisted = ["bad_endpoint", "unknown_model", "model_refused", "model_failed"];
      if (!(error instanceof RequestError && unlisted.includes(error.code))) throw error;
    }
    if (!this.#endpoint.model && provider?.id === "ollama") {
      const remedy = 'Fetch one with "ollama pull NAME".';
      throw new LambkinError("unknown_model", `There is no model at ${serverOf(this.#endpoint)}. ${remedy}`);
    }
    this.#listed = true;
  }

  /** Servers send empty ids, or count from zero in every reply. */
  #withFreshIds(calls: ToolCall[], history: Message[]): ToolCall[] {
    for (const message of history) if (message.role === "tool") this.#callIds.add(message.callId);
    return calls.map((call) => {
      const id = call.id && !this.#callIds.has(call.id) ? call.id : randomId();
      this.#callIds.add(id);
      return { ...call, id };
    });
  }
}

/** Nine letters or digits, which every server accepts. */
function randomId(): string {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(36).padStart(9, "0").slice(-9);
}

/** The schema is also put in words, for servers that refuse or ignore it and for those that only enforce it. */
function withSchemaNote(messages: Message[], { schema }: AskOptions): Message[] {
  const last = messages.at(-1);
  if (schema === undefined || !last || last.text.includes(JSON.stringify(schema))) return messages;
  const text = `${last.text}\n\nReply with only JSON that fits this schema: ${JSON.stringify(schema)}`;
  return messages.with(-1, { ...last, text });
}
