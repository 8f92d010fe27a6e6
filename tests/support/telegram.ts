/** A stand-in for the Telegram Bot API on loopback, which enforces the documented limits and gives its errors. */
import { Buffer } from "node:buffer";
import { until } from "./basics.ts";

export const TOKEN = "4242:stand-in_token";
export const OWNER = 1001;
export const STRANGER = 2002;
const MB = 2 ** 20;

class Refusal extends Error {
  constructor(status, description, parameters) {
    super(description);
    Object.assign(this, { status, parameters });
  }
}

function need(condition, description) {
  if (!condition) throw new Refusal(400, `Bad Request: ${description}`);
}

/** Bytes survive as Latin-1. The runtime's own parser refuses the unquoted file names that grammY writes. */
async function readMultipart(request, boundary) {
  const fields = {};
  const body = Buffer.from(await request.bytes()).toString("latin1");
  for (const part of body.split(`--${boundary}`).slice(1, -1)) {
    const [, head, content] = /^\r\n(.*?)\r\n\r\n(.*)\r\n$/s.exec(part);
    const bytes = Buffer.from(content, "latin1");
    const name = /filename=(.*)/.exec(Buffer.from(head, "latin1").toString())?.[1];
    fields[/name="(.*?)"/.exec(head)[1]] = name ? { name, bytes } : bytes.toString();
  }
  return fields;
}

/**
 * `sent` holds the bot's messages, `calls` all its requests and `refused` those that broke a rule. `fail(method, …)`
 * makes the next call of a method fail.
 */
export function serveTelegram() {
  const sent = [];
  const calls = [];
  const refused = [];
  const failures = [];
  const files = new Map();
  const known = new Set();
  const queries = new Set();
  const history = [];
  let updates = [];
  let nextId = 500;
  let poll;

  function post(body, fields) {
    need(known.has(Number(body.chat_id)), "chat not found");
    need((body.caption ?? "").length <= 1024, "message caption is too long");
    const buttons = body.reply_markup?.inline_keyboard.flat() ?? [];
    need(buttons.length <= 100, "reply markup is too long");
    for (const { text, callback_data: data } of buttons) {
      need(text && data && Buffer.byteLength(data) <= 64, "BUTTON_DATA_INVALID");
    }
    const chat = { id: Number(body.chat_id), type: "private" };
    const message = { message_id: nextId++, date: 1, chat, reply_markup: body.reply_markup, ...fields };
    sent.push({ ...body, ...message, buttons });
    return message;
  }

  function upload(body, field, limit) {
    const file = body[body[field].replace("attach://", "")];
    need(file?.bytes.length, "file must be non-empty");
    if (file.bytes.length > limit) throw new Refusal(413, "Request Entity Too Large");
    return file;
  }

  const methods = {
    getMe: () => ({ id: 4242, is_bot: true, first_name: "Stand-in", username: "stand_in_bot" }),
    async getUpdates({ offset = 0, timeout = 0, limit = 100 }) {
      poll?.reject(new Refusal(409, "Conflict: terminated by other getUpdates request"));
      updates = updates.filter(({ update_id }) => update_id >= offset);
      if (!updates.length && timeout) await (poll = Promise.withResolvers()).promise;
      return updates.slice(0, limit);
    },
    sendMessage(body) {
      const { text, entities = [] } = body;
      need(text?.trim(), "message text is empty");
      need(text.isWellFormed(), "text must be encoded in UTF-8");
      need(text.length <= 4096, "message is too long");
      need(
        entities.every(({ offset, length }) => length > 0 && offset + length <= text.length),
        "can't parse entities",
      );
      return post(body, { text, entities: entities.slice(0, 100) });
    },
    sendDocument: (body) => post(body, { document: upload(body, "document", 50 * MB) }),
    sendPhoto(body) {
      const photo = upload(body, "photo", 10 * MB);
      need(photo.bytes.toString("latin1", 1, 4) === "PNG", "IMAGE_PROCESS_FAILED");
      const sides = [16, 20].map((at) => photo.bytes.readUInt32BE(at));
      need(sides[0] + sides[1] <= 10_000 && Math.max(...sides) <= 20 * Math.min(...sides), "PHOTO_INVALID_DIMENSIONS");
      return post(body, { photo });
    },
    getFile({ file_id }) {
      need(files.has(file_id), "invalid file_id");
      need(files.get(file_id).size <= 20 * MB, "file is too big");
      return { file_id, file_path: `documents/${file_id}` };
    },
    answerCallbackQuery({ callback_query_id: id, text = "" }) {
      need(queries.delete(id), "query is too old and response timeout expired or query ID is invalid");
      need(text.length <= 200, "MESSAGE_TOO_LONG");
      return true;
    },
    editMessageReplyMarkup({ message_id, reply_markup }) {
      const message = sent.find((message) => message.message_id === message_id);
      need(message, "message to edit not found");
      need(message.reply_markup || reply_markup, "message is not modified");
      message.reply_markup = reply_markup;
      return true;
    },
    setMyCommands({ commands }) {
      need(commands.length <= 100, "BOT_COMMANDS_TOO_MUCH");
      need(commands.every(({ command }) => /^[a-z\d_]{1,32}$/.test(command)), "BOT_COMMAND_INVALID");
      need(commands.every(({ description }) => description && description.length <= 256), "description is invalid");
      return true;
    },
    sendChatAction: ({ chat_id }) => need(known.has(Number(chat_id)), "chat not found") ?? true,
  };

  async function respond(request) {
    const [, isFile, token, method] = /^(\/file)?\/bot([^/]*)\/(.*)$/.exec(new URL(request.url).pathname) ?? [];
    if (token !== TOKEN) throw new Refusal(401, "Unauthorized");
    if (isFile) return new Response(files.get(method.split("/")[1]).bytes);
    if (!Object.hasOwn(methods, method)) throw new Refusal(404, "Not Found");
    const boundary = /boundary=(.*)/.exec(request.headers.get("content-type"))?.[1];
    const body = boundary ? await readMultipart(request, boundary) : await request.json();
    calls.push({ method, ...body });
    const at = failures.findIndex((failure) => failure.method === method);
    if (at >= 0) throw failures.splice(at, 1)[0].refusal;
    try {
      return Response.json({ ok: true, result: await methods[method](body) });
    } catch (error) {
      if (method.startsWith("send") || method.startsWith("set")) refused.push(`${method}: ${error.message}`);
      throw error;
    }
  }

  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) =>
      respond(request).catch(({ status = 500, message: description, parameters }) =>
        Response.json({ ok: false, error_code: status, description, parameters }, { status })
      ),
  );

  function deliver(...batch) {
    updates.push(...batch);
    poll?.resolve();
  }

  function push(fields) {
    history.push({ update_id: nextId++, ...fields });
    deliver(history.at(-1));
  }

  let read = 0;
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    sent,
    calls,
    refused,
    /** A person writes. `fields` are added to the message. */
    write(text, { from = OWNER, ...fields } = {}) {
      known.add(from);
      const chat = { id: from, type: "private" };
      push({ message: { message_id: nextId++, date: 1, from: { id: from }, chat, text, ...fields } });
    },
    /** A file as a message names it. */
    file(file_name, bytes, size = bytes.length) {
      const file_id = `file${nextId++}`;
      files.set(file_id, { bytes, size });
      return { file_id, file_name, file_size: size };
    },
    press({ message_id, chat, buttons }, label, from = OWNER) {
      const id = String(nextId++);
      const data = buttons.find(({ text }) => text === label).callback_data;
      queries.add(id);
      push({ callback_query: { id, from: { id: from }, message: { message_id, chat }, data } });
    },
    /** Delivers every update again, as if no confirmation had ever arrived. */
    repeatUpdates() {
      updates = [];
      deliver(...history);
    },
    fail: (method, status, description, parameters) =>
      failures.push({ method, refusal: new Refusal(status, description, parameters) }),
    /** The bot's next message that has not been looked at. */
    next: async () => await until(() => sent[read], `message ${read + 1} after: ${sent.at(-1)?.text}`) && sent[read++],
    async [Symbol.asyncDispose]() {
      poll?.resolve();
      await server.shutdown();
    },
  };
}
