/**
 * The chat front end, as three loops around the stored state. One takes the owner's messages into the inbox, one turns
 * each into replies in the outbox, and one sends those. Each hand-over is a single write.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { Secrets } from "../../core/grants/secrets.ts";
import { failureOf, messageOf } from "../../memory/errors.ts";
import { Library } from "../../memory/skills/library.ts";
import type { Incoming, Message } from "./chat.ts";
import { commandOf, commandsFor } from "./commands.ts";
import { Conversation, type Outcome, type Setting, waitingIn } from "./conversation.ts";
import { fit, own, plain } from "./messages.ts";
import { OpenAgent } from "./open_agent.ts";
import { failureMessages } from "./results.ts";
import { CHAT_FOLDER, type ChatState, type Queued, type Request } from "./state.ts";

/** More than one batch holds. */
const REMEMBERED_IDS = 200;
/** A request during which the process has died this often is given up. */
const MAX_STARTS = 3;
const ALBUM_MS = 1000;
const TYPING_MS = 5000;
const MAX_BACKOFF_MS = 60_000;
/** A question may be answered from a terminal, which frees the requests behind it. */
const LOOK_MS = 5000;

export interface BotOptions extends Setting {
  /** Whoever first sends this becomes the owner, if there is none. */
  pairingCode: string;
  say(text: string): void;
}

export class Bot {
  readonly #agents: OpenAgent;
  readonly #failed = new AbortController();
  readonly #signal: AbortSignal;
  #running: AbortController | undefined;
  #changed = Promise.withResolvers<void>();

  constructor(private readonly setting: BotOptions, signal: AbortSignal) {
    this.#agents = new OpenAgent(setting.options);
    this.#signal = AbortSignal.any([signal, this.#failed.signal]);
    this.#signal.addEventListener("abort", () => this.#wake());
  }

  /** Runs until the signal fires or something fails for good, and throws the reason. */
  async run(): Promise<never> {
    const loops = [() => this.#receive(), () => this.#work(), () => this.#send()].map(async (once) => {
      try {
        while (!this.#signal.aborted) await once();
      } catch (error) {
        this.#failed.abort(error);
      }
    });
    const { owner } = await this.setting.state.read();
    if (owner) await this.#offerCommands(owner);
    await Promise.all(loops);
    await this.#agents.close();
    throw this.#signal.reason;
  }

  async #receive(): Promise<void> {
    const { chat, state } = this.setting;
    for (const incoming of await this.#persist(() => chat.receive(this.#signal))) {
      const { owner, seen } = await state.read();
      if (!owner) await this.#pair(incoming);
      if (incoming.sender !== owner || seen.includes(incoming.id)) continue;
      if (commandOf(incoming.text)?.name === "stop") await this.#stop(incoming);
      else await this.#take(incoming, ({ inbox }) => enqueue(inbox, incoming));
      if (incoming.press) await chat.removeButtons(incoming, this.#signal);
    }
  }

  async #pair(incoming: Incoming): Promise<void> {
    const { pairingCode, say } = this.setting;
    if (incoming.text.replace(/^\/start\s/, "").trim().toLowerCase() !== pairingCode) return;
    await this.#take(incoming, (state) => {
      state.owner = incoming.sender;
      state.outbox.push(own("Paired. Send words, files or photos. /help lists the commands."));
    });
    say(`Paired with user ${incoming.sender}. Nobody else gets a reply.`);
    await this.#offerCommands(incoming.sender);
  }

  /** The requests go in the same write, so that a restart does not resume what was stopped. */
  async #stop(incoming: Incoming): Promise<void> {
    await this.#take(incoming, (state) => {
      state.outbox.push(plain(state.inbox.length ? "Stopped." : "Nothing is running."));
      state.inbox = [];
    });
    this.#running?.abort();
  }

  async #work(): Promise<void> {
    const { state, store } = this.setting;
    const changed = this.#changed.promise;
    const { inbox, session } = await state.read();
    const question = inbox.length ? await waitingIn(store, session).catch(() => undefined) : undefined;
    // What was sent before a question was asked is no answer to it, and would give its work up. It waits until it has one.
    const next = inbox.find(({ receivedAt, starts, press, replyTo }) =>
      !question || receivedAt > question.at || starts || press || replyTo
    );
    if (!next) return await this.#idle(changed, { poll: inbox.length > 0 });
    if (next.album) await sleep(ALBUM_MS, undefined, { signal: this.#signal });
    const { signal } = this.#running = new AbortController();
    const now = await this.#update((state) => {
      const request = state.inbox.find(({ id }) => id === next.id);
      if (request) request.starts++;
      return state;
    });
    const request = now.inbox.find(({ id }) => id === next.id);
    if (!request) return;
    const { replies, ...changes } = await this.#perform(now, request, AbortSignal.any([signal, this.#signal]));
    // A request that was interrupted stays in the inbox, and goes on at the next start.
    if (this.#signal.aborted || signal.aborted) return;
    const queued = await this.#store(request, replies);
    await this.#update((state) => {
      state.inbox = state.inbox.filter(({ id }) => id !== request.id);
      state.outbox.push(...queued);
      state.session = changes.session ?? state.session;
      state.attachments = changes.attachments ?? state.attachments;
    });
  }

  async #perform(now: ChatState, request: Request, signal: AbortSignal): Promise<Outcome> {
    if (request.starts > MAX_STARTS) {
      return { replies: [own(`Lambkin was restarted ${MAX_STARTS} times during that. /resume tries once more.`)] };
    }
    const showTyping = () => this.setting.chat.showTyping(request.sender, signal);
    const typing = setInterval(showTyping, TYPING_MS);
    showTyping();
    try {
      return await new Conversation(this.setting, this.#agents, now, request, signal).perform();
    } catch (error) {
      return { replies: failureMessages(failureOf(error)) };
    } finally {
      clearInterval(typing);
    }
  }

  /** A written file may hold a secret that the model has never seen. */
  async #store({ id }: Request, replies: Message[]): Promise<Queued[]> {
    const { chat, store, options } = this.setting;
    const secrets = await Secrets.open(store, options.secrets);
    const messages = replies.flatMap((reply) => fit(secrets.scrubValue(reply), chat.limits));
    return await Promise.all(messages.map(async (message, index) => {
      if (!("bytes" in message)) return message;
      const key = `${CHAT_FOLDER}/outbox/${id}-${index}`;
      await store.write(key, message.bytes);
      return { name: message.name, picture: message.picture, key };
    }));
  }

  async #send(): Promise<void> {
    const { chat, state, store, say } = this.setting;
    const changed = this.#changed.promise;
    const { owner, outbox: [next] } = await state.read();
    if (!owner || !next) return await this.#idle(changed);
    const message = "key" in next ? { ...next, bytes: await store.read(next.key) ?? new Uint8Array() } : next;
    let apology: Queued[] = [];
    await this.#persist(() => chat.send(owner, message, this.#signal)).catch((error) => {
      if (failureOf(error).code !== "chat_refused") throw error;
      say(`A reply was not sent. ${messageOf(error)}`);
      if ("key" in next) apology = [plain(`A file was not sent. ${messageOf(error)}`)];
    });
    await this.#update(({ outbox }) => outbox.splice(0, 1, ...apology));
    if ("key" in next) await store.remove(next.key);
  }

  /** Tries until the app can be reached, and says once that it cannot. */
  async #persist<T>(call: () => Promise<T>): Promise<T> {
    for (let failures = 0;; failures++) {
      try {
        return await call();
      } catch (error) {
        if (this.#signal.aborted || failureOf(error).code !== "unreachable") throw error;
        if (!failures) this.setting.say(`${messageOf(error)} Trying again.`);
        await sleep(Math.min(250 * 2 ** failures, MAX_BACKOFF_MS), undefined, { signal: this.#signal });
      }
    }
  }

  async #offerCommands(owner: string): Promise<void> {
    const { chat, store } = this.setting;
    await chat.offerCommands(owner, await commandsFor(new Library(store)).catch(() => []), this.#signal);
  }

  #take({ id }: Incoming, change: (state: ChatState) => void): Promise<void> {
    return this.#update((state) => {
      state.seen = [...state.seen, id].slice(-REMEMBERED_IDS);
      change(state);
    });
  }

  async #update<T>(change: (state: ChatState) => T): Promise<T> {
    const result = await this.setting.state.update(change);
    this.#wake();
    return result;
  }

  /** Waits for a change. With `poll`, it also ends after a while, since another process may have made one. */
  async #idle(changed: Promise<void>, { poll = false } = {}): Promise<void> {
    const timer = poll ? setTimeout(() => this.#wake(), LOOK_MS) : undefined;
    await changed;
    clearTimeout(timer);
  }

  #wake(): void {
    this.#changed.resolve();
    this.#changed = Promise.withResolvers();
  }
}

/** The files of an album become one request, unless work on it has begun. */
function enqueue(inbox: Request[], incoming: Incoming): void {
  const first = inbox.find(({ album, starts }) => album && album === incoming.album && !starts);
  if (!first) return void inbox.push({ ...incoming, receivedAt: Date.now(), starts: 0 });
  first.files.push(...incoming.files);
  first.text ||= incoming.text;
}
