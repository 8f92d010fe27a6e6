/** Telegram as a `Chat`, through the Bot API's long polling. */
import { setTimeout as sleep } from "node:timers/promises";
import type { MessageEntity, Update } from "grammy/types";
import { Api, GrammyError, InputFile } from "grammy/web";
import { LambkinError } from "../../memory/errors.ts";
import { oneLine } from "../../memory/text.ts";
import { type Chat, type FileMessage, type Incoming, PART_BREAK, type TextMessage } from "./chat.ts";

export const API_URL = "https://api.telegram.org";
const POLL_SECONDS = 30;
const REQUEST_SECONDS = 300;
const MAX_RETRY_SECONDS = 60;
const MAX_ATTEMPTS = 4;
const MAX_COMMANDS = 100;
const MAX_ENTITIES = 100;
/** Telegram makes links of these by itself, except in code. */
const COMMAND_OR_MENTION = /(?<![\p{L}\p{N}_/<])[/@]\w+/gu;

/** The types of grammY name a polyfill's signal, though its web build takes the standard one. */
type Signal = Parameters<Api["getMe"]>[0];

export class Telegram implements Chat {
  readonly limits = { messageChars: 4096, downloadBytes: 20 * 2 ** 20, uploadBytes: 50_000_000 };
  readonly #api: Api;
  #offset: number | undefined;

  constructor(private readonly token: string, private readonly apiUrl = API_URL) {
    this.#api = new Api(token, { apiRoot: apiUrl, timeoutSeconds: REQUEST_SECONDS });
  }

  async identify(signal: AbortSignal): Promise<{ id: string; name: string }> {
    const { id, username } = await this.#call((api, signal) => api.getMe(signal), signal);
    return { id: String(id), name: username };
  }

  async receive(outer: AbortSignal): Promise<Incoming[]> {
    const asked = {
      offset: this.#offset,
      timeout: POLL_SECONDS,
      allowed_updates: ["message", "callback_query"] as const,
    };
    // A connection that died while the machine slept would otherwise keep the bot deaf for minutes.
    const signal = AbortSignal.any([outer, AbortSignal.timeout(2000 * POLL_SECONDS)]);
    const updates = await this.#call((api, signal) => api.getUpdates(asked, signal), signal);
    // After a quiet week the ids start anywhere, so an offset is not kept once it has confirmed its batch.
    this.#offset = updates.length ? updates.at(-1)!.update_id + 1 : undefined;
    return updates.flatMap((update) => incomingOf(update) ?? []);
  }

  download({ id }: { id: string }, signal: AbortSignal): Promise<Uint8Array> {
    return this.#call(async (api, apiSignal) => {
      const { file_path } = await api.getFile(id, apiSignal);
      const response = await fetch(`${this.apiUrl}/file/bot${this.token}/${file_path}`, { signal });
      const bytes = await response.bytes();
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return bytes;
    }, signal);
  }

  async send(to: string, message: TextMessage | FileMessage, signal: AbortSignal): Promise<void> {
    if ("bytes" in message) return await this.#sendFile(to, message, signal);
    const keyboard = message.buttons?.map(({ label, data }) => [{ text: label, callback_data: data }]);
    const options = {
      entities: entitiesOf(message),
      // A preview would fetch any address that a model wrote, with whatever it had put in it.
      link_preview_options: { is_disabled: true },
      reply_markup: keyboard && { inline_keyboard: keyboard },
    };
    const text = message.parts.map(({ text }) => text).join(PART_BREAK);
    await this.#call((api, signal) => api.sendMessage(to, text, options, signal), signal);
  }

  async showTyping(to: string, signal: AbortSignal): Promise<void> {
    await this.#api.sendChatAction(to, "typing", {}, signal as Signal).catch(() => {});
  }

  async removeButtons({ sender, press }: Incoming, signal: AbortSignal): Promise<void> {
    await Promise.allSettled([
      press && this.#api.answerCallbackQuery(press.id, {}, signal as Signal),
      press?.message && this.#api.editMessageReplyMarkup(sender, press.message, {}, signal as Signal),
    ]);
  }

  async offerCommands(to: string, all: { name: string; about: string }[], signal: AbortSignal): Promise<void> {
    const commands = all.filter(({ name }) => /^[a-z\d_]{1,32}$/.test(name)).slice(0, MAX_COMMANDS)
      .map(({ name, about }) => ({ command: name, description: oneLine(about, 256) || name }));
    await this.#api.setMyCommands(commands, { scope: { type: "chat", chat_id: to } }, signal as Signal).catch(() => {});
  }

  async #sendFile(to: string, file: FileMessage, signal: AbortSignal): Promise<void> {
    // The library puts the name in a header as it is.
    const input = () => new InputFile(file.bytes, file.name.replace(/[^\p{L}\p{M}\p{N}._-]/gu, "_"));
    if (!file.picture) return void await this.#call((api, signal) => api.sendDocument(to, input(), {}, signal), signal);
    await this.#call((api, signal) => api.sendPhoto(to, input(), {}, signal), signal).catch((error) => {
      if (error.code !== "chat_refused") throw error;
      // A photo has limits of size and shape that a document has not.
      return this.#sendFile(to, { ...file, picture: false }, signal);
    });
  }

  /** Waits out a flood limit. What it throws never quotes the request, whose address holds the token. */
  async #call<T>(request: (api: Api, signal: Signal) => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let attempt = 1;; attempt++) {
      try {
        return await request(this.#api, signal as Signal);
      } catch (error) {
        const seconds = error instanceof GrammyError ? error.parameters.retry_after : undefined;
        if (seconds === undefined || seconds > MAX_RETRY_SECONDS || attempt === MAX_ATTEMPTS) throw failureFor(error);
        await sleep(seconds * 1000, undefined, { signal });
      }
    }
  }
}

function failureFor(error: unknown): LambkinError {
  if (!(error instanceof GrammyError)) return new LambkinError("unreachable", "Telegram cannot be reached.");
  const { error_code: status, description } = error;
  if (status === 429 || status >= 500) return new LambkinError("unreachable", `Telegram is busy: ${description}.`);
  if (status === 401 || status === 404) {
    const remedy = "Get the current one from @BotFather, and give it to `lambkin telegram pair`.";
    return new LambkinError("wrong_key", `Telegram does not know this bot's token. ${remedy}`);
  }
  const remedy = status === 409 ? " Stop the other program that uses this bot, or make another bot." : "";
  return new LambkinError("chat_refused", `Telegram refused: ${description}.${remedy}`);
}

/** Telegram formats a hundred entities at most, so a message that needs more is all code. */
function entitiesOf({ parts }: TextMessage): MessageEntity[] {
  const entities: MessageEntity[] = [];
  let offset = 0;
  for (const { text, style } of parts) {
    if (style === "code") entities.push({ type: "pre", offset, length: text.length });
    for (const { index, 0: found } of style ? [] : text.matchAll(COMMAND_OR_MENTION)) {
      entities.push({ type: "code", offset: offset + index, length: found.length });
    }
    offset += text.length + PART_BREAK.length;
  }
  return entities.length > MAX_ENTITIES ? [{ type: "pre", offset: 0, length: offset - PART_BREAK.length }] : entities;
}

function incomingOf({ update_id, message, callback_query: query }: Update): Incoming | undefined {
  const from = (query ?? message)?.from;
  // A private chat has its person's id. Nothing that happens in a group counts.
  if (!from || (query?.message ?? message)?.chat.id !== from.id) return undefined;
  const origin = { id: String(update_id), sender: String(from.id) };
  if (!message) {
    const press = { data: query!.data ?? "", id: query!.id, message: query!.message?.message_id };
    return { ...origin, text: "", files: [], press };
  }
  const { document, audio, video, voice } = message;
  const photo = message.photo?.at(-1);
  const file = photo ?? document ?? audio ?? video ?? voice;
  const name = (document ?? audio ?? video)?.file_name ?? (photo ? "photo.jpg" : voice ? "voice.ogg" : "file");
  const text = message.text ?? message.caption ?? "";
  const button = message.reply_to_message?.reply_markup?.inline_keyboard[0]?.[0];
  return {
    ...origin,
    // Somebody else's words are never a command.
    text: text && message.forward_origin ? `A forwarded message:\n${text}` : text,
    files: file ? [{ id: file.file_id, name, bytes: file.file_size }] : [],
    album: message.media_group_id,
    replyTo: button && "callback_data" in button ? button.callback_data : undefined,
  };
}
