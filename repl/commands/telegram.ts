import { Secrets } from "../../core/grants/secrets.ts";
import { LambkinError } from "../../memory/errors.ts";
import { CHAT_FOLDER, emptyState, openState, TOKEN } from "../chat/state.ts";
import { requireSaving } from "./checks.ts";
import { type Command, type Invocation, misuse, type Output } from "./command.ts";

const TOKEN_VARIABLE = "TELEGRAM_BOT_TOKEN";
const CODE_BYTES = 6;

export const command: Command = {
  usage: [
    ["telegram", "answer your Telegram bot's chat, with the grants and the model given here"],
    ["telegram pair [--api-url URL]", "the same, after asking for a token and pairing anew"],
    ["telegram forget", "delete the token and the pairing"],
  ],
  flags: { "api-url": "string" },
  fits: (words) => /^(pair|forget)?$/.test(words.join(" ")),
  async run(invocation) {
    const { words, options, runtime, platform: { store } } = invocation;
    if (!command.fits!(words)) throw misuse("The forms are: telegram, telegram pair, and telegram forget.");
    if (runtime) throw misuse("Use `lambkin telegram` from a shell.");
    requireSaving(options, "telegram");
    const unlock = await store.lock(CHAT_FOLDER);
    if (!unlock) throw new LambkinError("chat_busy", "`lambkin telegram` is running for this home. Stop it first.");
    try {
      return await (words[0] === "forget" ? forget : serve)(invocation);
    } finally {
      await unlock();
    }
  },
};

async function forget({ platform: { store } }: Invocation): Promise<Output> {
  await (await Secrets.open(store)).setPrivate(TOKEN, undefined);
  await store.remove(CHAT_FOLDER);
  return { value: { forgotten: true }, text: "Deleted the bot's token and the pairing. Its sessions stay." };
}

/** The stored one comes first, since the variable may be there for another program's bot. */
async function readToken({ readSecret }: Invocation, stored: string | undefined): Promise<string> {
  const token = stored || Deno.env.get(TOKEN_VARIABLE)?.trim() ||
    (await readSecret("Make a bot with @BotFather in Telegram, and paste its token: ")).trim();
  if (/^\d+:[\w-]+$/.test(token)) return token;
  throw misuse(
    `A bot's token looks like 123456:ABC-def. Get one from @BotFather, and paste it or set ${TOKEN_VARIABLE}.`,
  );
}

async function serve(invocation: Invocation): Promise<Output> {
  const { words: [verb], flags, options, platform: { store }, say, signal } = invocation;
  const [{ Telegram }, { Bot }] = await Promise.all([import("../chat/telegram.ts"), import("../chat/bot.ts")]);
  const secrets = await Secrets.open(store);
  const state = openState(store);
  const isAnew = verb === "pair";
  const before = await state.read();
  const apiUrl = flags["api-url"] ? String(flags["api-url"]).replace(/\/+$/, "") : before.apiUrl;
  if (apiUrl && !/^https?:$/.test(URL.parse(apiUrl)?.protocol ?? "")) throw misuse("--api-url takes an http(s) URL.");
  const stored = secrets.privateValue(TOKEN);
  const token = await readToken(invocation, isAnew ? undefined : stored);
  const chat = new Telegram(token, apiUrl);
  // A paired bot that starts before the network is up has nothing to check, and waits for it.
  const isKnown = !isAnew && before.owner && token === stored && apiUrl === before.apiUrl;
  const bot = isKnown ? undefined : await chat.identify(signal);
  if (token !== stored) await secrets.setPrivate(TOKEN, token);
  const { owner, session } = await state.update((state) => {
    if (bot && (isAnew || state.bot !== bot.id)) Object.assign(state, emptyState(), { owner: undefined, bot: bot.id });
    return Object.assign(state, { apiUrl, session: options.session ?? state.session });
  });
  const pairingCode = crypto.getRandomValues(new Uint8Array(CODE_BYTES)).toHex();
  if (!owner) {
    say(`To pair, send ${pairingCode} to @${bot!.name}, or open https://t.me/${bot!.name}?start=${pairingCode}`);
  }
  say(`Answering in the session ${session}. Ctrl-C stops.`);
  const { home, model, grants, limits, readOnly, mcpConfig, describeTables } = options;
  const forAgent = {
    home: home!,
    model,
    grants,
    limits,
    readOnly,
    mcpConfig,
    describeTables,
    secrets: options.secrets,
  };
  return await new Bot({ chat, store, state, options: forAgent, pairingCode, say }, signal).run();
}
