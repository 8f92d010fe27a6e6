import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { paragraphs } from "../../../memory/text.ts";
import type { Endpoint } from "../endpoint.ts";
import type { AskOptions, Message, Model, Reply, SentRequest, ToolCall, Usage } from "../model.ts";
import { hidePictures, pictureKey } from "../pictures.ts";
import { asBlocks, asToolCalls } from "../tool_modes.ts";
import { addUsage } from "../usage.ts";
import type { RequestInput } from "./api.ts";
import { keepValidEchoes } from "./echoes.ts";
import { RequestError, serverName } from "./explain_errors.ts";
import { callAsText, cutPromptWarning, NOT_A_CALL } from "./reply_checks.ts";
import { listModels, streamReply } from "./requests.ts";
import { withRetries } from "./retry.ts";
import { learnFromRefusal, type ServerProfile, startingProfile } from "./server_quirks.ts";
import { StreamedReply } from "./streamed_reply.ts";

/** How often a model that makes its call wrongly is told so and asked again. */
const CORRECTIONS = 2;

/** One model on one server. It remembers what it learns about that server. */
export class Client implements Model {
  lastRequest: SentRequest | undefined;
  #profile: ServerProfile;
  #callIds = new Set<string>();
  #listedAt: URL | undefined;
  #warned = false;

  constructor(endpoint: Endpoint) {
    this.#profile = startingProfile(endpoint);
  }

  get name(): string {
    return this.#profile.endpoint.name;
  }

  get contextTokens(): number | undefined {
    return this.#profile.endpoint.contextTokens;
  }

  async ask(messages: Message[], options: AskOptions): Promise<Reply> {
    const { toolMode, maxAttempts } = this.#profile.endpoint;
    let spent: Usage | undefined;
    for (let corrections = 0;; corrections++) {
      const isLastTry = corrections === CORRECTIONS;
      let reply: Reply;
      try {
        reply = await withRetries(() => this.#askAdapting(messages, options), { ...options, maxAttempts });
      } catch (error) {
        if (!(error instanceof RequestError && error.correction) || isLastTry) throw error;
        options.onProgress?.({ type: "retry", text: `${error.what} Asking again.` });
        messages = appendToLast(messages, options.tool ? error.correction : "There are no tools. Answer in words.");
        continue;
      }
      spent = spent && reply.usage ? addUsage(spent, reply.usage) : spent ?? reply.usage;
      const written = options.tool && toolMode !== "blocks" && !reply.calls.length && callAsText(reply.text);
      // A call amid words that comes a second time is a quotation.
      if (!written || (written === "amid" && corrections > 0)) return { ...reply, ...(spent && { usage: spent }) };
      const what = `${this.name} wrote its tool call as text.`;
      if (isLastTry) throw new RequestError("no_tool_calls", what, 'Set the tool mode to "blocks".');
      options.onProgress?.({ type: "retry", text: `${what} Asking again.` });
      messages = [...messages, { role: "assistant", text: reply.text, calls: [] }, { role: "user", text: NOT_A_CALL }];
    }
  }

  /** Asks again at once for as long as each refusal teaches something. */
  async #askAdapting(history: Message[], options: AskOptions): Promise<Reply> {
    const profile = this.#profile;
    // These are copied, as other requests may learn the same thing while this one is under way.
    const { url } = profile.endpoint;
    let input: RequestInput = { messages: [], isStep: false, tool: false, quirks: new Set(profile.quirks) };
    try {
      if (!profile.endpoint.model && this.#listedAt !== url) await this.#chooseModel(options);
      const { messages, prefix } = this.#prepare(history, options);
      input = {
        quirks: input.quirks,
        model: profile.endpoint.model,
        messages,
        isStep: options.tool,
        tool: options.tool && profile.endpoint.toolMode !== "blocks",
        schema: profile.refusedSchemas.has(JSON.stringify(options.schema)) ? undefined : options.schema,
        maxOutputTokens: profile.maxOutputTokens,
      };
      const reply = await this.#askOnce(input, prefix, options);
      return { ...reply, calls: options.tool ? this.#withFreshIds(reply.calls, history) : [] };
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      const warn = (text: string) => options.onProgress?.({ type: "warning", text });
      if (!learnFromRefusal(profile, error, { ...input, url, warn })) throw error;
      if (error.midStream) options.onProgress?.({ type: "retry", text: `Adjusting the request for ${this.name}.` });
      return await this.#askAdapting(history, options);
    }
  }

  #prepare(history: Message[], { tool, schema }: AskOptions): ReturnType<typeof keepValidEchoes> {
    const { endpoint, refusedPictures, refusedEchoes } = this.#profile;
    const visible = hidePictures(history, (picture) => refusedPictures.has(pictureKey(picture)));
    const messages = (endpoint.toolMode === "blocks" ? asBlocks : asToolCalls)(visible, tool);
    // The schema is also put in words, for servers that refuse or ignore it and for those that only enforce it.
    const needsNote = schema !== undefined && messages.at(-1)?.text.includes(JSON.stringify(schema)) === false;
    const note = `Reply with only JSON that fits this schema: ${JSON.stringify(schema)}`;
    return keepValidEchoes(needsNote ? appendToLast(messages, note) : messages, echoOrigin(endpoint), refusedEchoes);
  }

  async #askOnce(input: RequestInput, prefix: string, options: AskOptions): Promise<Reply> {
    const { endpoint } = this.#profile;
    const blocks = input.isStep && !input.tool ? await import("./read_blocks.ts") : undefined;
    const held = blocks?.holdBlocks(options.onProgress);
    const streamed = new StreamedReply((held ?? options).onProgress);
    await streamReply(endpoint, input, streamed, { ...options, onRequest: (sent) => this.lastRequest = sent });

    const { cutOff, ...written } = streamed.finish();
    const { text, calls } = blocks && !written.calls.length ? blocks.readBlocks(written.text) : written;
    held?.release(text);
    const { usage, echo, echoIsSigned } = streamed;
    const warning = !this.#warned && cutPromptWarning(endpoint, input.messages, usage);
    if (warning) {
      this.#warned = true;
      options.onProgress?.({ type: "warning", text: warning });
    }
    const data = echoIsSigned && isRecord(echo) ? { ...echo, prefix } : echo;
    return {
      model: this.name,
      text: options.schema === undefined ? text : text.replace(/^\s*```(?:json)?\s*\n([^]*)\n```\s*$/, "$1"),
      calls,
      ...(cutOff && { cutOff }),
      ...(usage && { usage }),
      ...(data !== undefined && { echo: { endpoint: echoOrigin(endpoint), data } }),
    };
  }

  /** Takes the first model that the server lists. One that lists none is asked without a name. */
  async #chooseModel(options: AskOptions): Promise<void> {
    const { endpoint } = this.#profile;
    const { provider, url } = endpoint;
    const [model] = await listModels(endpoint, options).catch((error) => {
      const unlisted = ["bad_endpoint", "unknown_model", "model_refused", "model_failed"];
      if (error instanceof RequestError && unlisted.includes(error.code)) return [];
      throw error;
    });
    if (model) this.#profile.endpoint = { ...endpoint, model, name: provider ? `${provider.id}:${model}` : model };
    else if (provider?.id === "ollama") {
      const message = `There is no model at ${serverName(endpoint)}. Fetch one with "ollama pull NAME".`;
      throw new LambkinError("unknown_model", message);
    }
    this.#listedAt = url;
  }

  /** Servers send empty ids, or count from zero in every reply. */
  #withFreshIds(calls: ToolCall[], history: Message[]): ToolCall[] {
    for (const message of history) if (message.role === "tool") this.#callIds.add(message.callId);
    return calls.map((call) => {
      const id = call.id && !this.#callIds.has(call.id) ? call.id : randomCallId();
      this.#callIds.add(id);
      return { ...call, id };
    });
  }
}

function echoOrigin({ url, model }: Endpoint): string {
  return `${url.origin}${url.pathname} ${model ?? ""}`;
}

/** Gives nine letters or digits, which every server accepts. */
function randomCallId(): string {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(36).padStart(9, "0").slice(-9);
}

function appendToLast(messages: Message[], note: string): Message[] {
  const last = messages.at(-1)!;
  return messages.with(-1, { ...last, text: paragraphs(last.text, note) });
}
