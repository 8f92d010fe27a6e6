/** Carries out one request of the chat's owner with an agent, and gives the replies. */
import { join } from "node:path";
import type { Agent } from "../../core/agent.ts";
import type { AgentOptions } from "../../core/options.ts";
import { decisionOf } from "../../core/sandbox/parking.ts";
import { readArguments } from "../../core/skills/use/arguments.ts";
import { LambkinError, type Result, systemCause, unwrap } from "../../memory/errors.ts";
import type { Document } from "../../memory/json_file.ts";
import { Library } from "../../memory/skills/library.ts";
import type { Store } from "../../memory/store.ts";
import type { Event } from "../../memory/transcript/events.ts";
import { Session } from "../../memory/transcript/session.ts";
import { isWorking, startsStep } from "../../memory/transcript/steps.ts";
import { listPending, type Pending, unfinishedOf } from "../../memory/transcript/unfinished.ts";
import type { Chat, Message } from "./chat.ts";
import { acceptSkill, commandOf, commandsFor, findSkill, helpMessage, offerSkill, wordsOf } from "./commands.ts";
import { choicesOf, own, plain, questionMessage } from "./messages.ts";
import { FILES, type OpenAgent } from "./open_agent.ts";
import { goOnElsewhere } from "./other_sessions.ts";
import { failureMessages, fileMessages, shownMessages, undoMessage, valueMessages } from "./results.ts";
import type { ChatState, Request, Work } from "./state.ts";

export interface Setting {
  chat: Chat;
  store: Store;
  state: Document<ChatState>;
  options: AgentOptions & { home: string };
}

/** What a request leaves behind. It is saved in one write with the request's removal. */
export interface Outcome extends Partial<Pick<ChatState, "session" | "attachments">> {
  replies: Message[];
}

type Step = (agent: Agent) => Promise<Result>;

export class Conversation {
  readonly #library: Library;

  /** `now` is the state as it was when this request's turn came. */
  constructor(
    private readonly setting: Setting,
    private readonly agents: OpenAgent,
    private readonly now: ChatState,
    private readonly request: Request,
    private readonly signal: AbortSignal,
  ) {
    this.#library = new Library(setting.store);
  }

  async perform(): Promise<Outcome> {
    const { press, replyTo, text, files } = this.request;
    const recovered = await this.#recover();
    if (recovered) return { replies: recovered, attachments: press || replyTo ? undefined : [] };
    if (press) return { replies: await this.#press(press.data) };
    const command = commandOf(text);
    if (command) return await this.#command(command.name, command.rest);
    if (!text.trim() && !files.length) return { replies: [plain("I can read text, files and photos.")] };
    const waiting = await waitingIn(this.setting.store, this.now.session);
    const asked = replyTo?.split(" ")[0] ?? waiting?.id;
    if (asked && !files.length) return { replies: await this.#answer(asked, text) };
    const attach = await this.#download();
    if (!text.trim()) return { attachments: attach, replies: [plain("Got it. What shall I do with it?")] };
    const replies = await this.#step((agent) => agent.run(text, { signal: this.signal, source: "chat", attach }));
    return { replies, attachments: [] };
  }

  /** After a kill, work that the request had begun goes on, and is never begun again. */
  async #recover(): Promise<Message[] | undefined> {
    const { work, text } = this.request;
    if (!work) return undefined;
    if (/^(undo|keep)$/.test(commandOf(text)?.name ?? "")) {
      return [plain(`Lambkin was restarted during “${text}”, which may or may not have taken effect.`)];
    }
    const { session, events } = await this.#read(work);
    // An answer or a resumption takes back the events that had closed the work, and may have added none yet.
    const hasBegun = work.resumes
      ? session.lastId > work.after && (isWorking(session.path) || events.some(({ type }) => type !== "stubs"))
      : events.some(startsStep);
    if (!hasBegun) return undefined;
    if (work.session !== this.now.session) return await this.#elsewhere(work.session);
    return await this.#step(async (agent) => {
      const result = await agent.resume({ signal: this.signal });
      return !result.ok && result.error.code === "nothing_to_resume" ? recordedResult(events) ?? result : result;
    });
  }

  async #press(data: string): Promise<Message[]> {
    const [subject, number, name] = data.split(" ");
    if (subject !== "keep") return await this.#answer(subject, Number(number));
    const accepted = await acceptSkill(this.#library, name, Number(number));
    await this.#offerCommands();
    return [accepted];
  }

  /** `given` is typed words, or the number of a button. */
  async #answer(id: string, given: string | number): Promise<Message[]> {
    const question = (await listPending(this.setting.store)).find((pending) => pending.id === id);
    const text = typeof given === "string" ? given : question && choicesOf(question)[given]?.answer;
    if (!question || text === undefined) return [plain("That question is no longer waiting.")];
    const answer = { id, text };
    // A typed "yes" could be meant for another question than the one that it would reach.
    if (
      question.access && typeof given === "string" &&
      decisionOf({ question: { ...question, calls: [] }, text }).decision !== "no"
    ) {
      return [questionMessage(question, "Only a button can allow a call.")];
    }
    if (question.session !== this.now.session) return await this.#elsewhere(question.session, answer);
    return await this.#step((agent) => agent.answer(id, text, { signal: this.signal }), { resumes: true });
  }

  async #elsewhere(session: string, answer?: { id: string; text: string }): Promise<Message[]> {
    const { store, options: { home } } = this.setting;
    const work = await this.#begin(session, { resumes: true });
    const result = await goOnElsewhere(store, { home, session, answer }, this.signal);
    if (!result) return [];
    const isOver = !result.ok && result.error.code === "nothing_to_resume";
    return await this.#report(work, isOver && recordedResult((await this.#read(work)).events) || result);
  }

  async #command(name: string, rest: string): Promise<Outcome> {
    const { signal } = this;
    switch (name) {
      case "start":
      case "help":
        await this.#offerCommands();
        return { replies: [await helpMessage(this.#library)] };
      case "new": {
        // What waits in the old session is answered by another process, which needs its lock.
        await this.agents.close();
        const session = `telegram-${new Date().toISOString().replace(/\D/g, "")}`;
        return { session, attachments: [], replies: [plain("This is a new conversation. Skills and facts stay.")] };
      }
      case "pending": {
        const questions = await listPending(this.setting.store);
        const replies = questions.map((question) => questionMessage(question, `In ${question.session}:`));
        return { replies: replies.length ? replies : [plain("Nothing is waiting.")] };
      }
      case "resume":
      case "retry":
      case "skip": {
        const how = { signal, retry: name === "retry", skip: name === "skip" };
        return { replies: await this.#step((agent) => agent.resume(how), { resumes: true }) };
      }
      case "undo": {
        if (rest) return { replies: [own("/undo takes back one step, and takes no words.")] };
        const agent = await this.agents.get(this.now.session);
        await this.#begin(this.now.session);
        return { replies: [undoMessage(await agent.undo())] };
      }
      case "keep":
        return { replies: await this.#keep(rest) };
      default:
        return await this.#callSkill(name, rest);
    }
  }

  async #keep(name: string): Promise<Message[]> {
    if (!name) return [own("Name the skill, as in: /keep weeklyReport")];
    const agent = await this.agents.get(this.now.session);
    await this.#begin(this.now.session);
    const result = await agent.keep(name, { signal: this.signal });
    if (!result.ok && result.error.code === "not_approved") return [await offerSkill(this.#library, name)];
    unwrap(result);
    await this.#offerCommands();
    return [await helpMessage(this.#library, name)];
  }

  async #callSkill(command: string, rest: string): Promise<Outcome> {
    const skill = await findSkill(this.#library, command);
    if (!skill) return { replies: [plain(`There is no /${command}.`), own("/help lists the commands.")] };
    const args = readArguments([...await this.#download(), ...wordsOf(rest)], skill.params);
    const replies = await this.#step(async (agent) => {
      // `call` takes no signal, and closing the agent stops it.
      const stop = () => this.agents.close();
      this.signal.addEventListener("abort", stop);
      return await agent.call(skill.name, ...args).finally(() => this.signal.removeEventListener("abort", stop));
    });
    return { replies, attachments: [] };
  }

  async #offerCommands(): Promise<void> {
    await this.setting.chat.offerCommands(this.request.sender, await commandsFor(this.#library), this.signal);
  }

  /** Gives the paths of the request's files, after those that were waiting for words. */
  async #download(): Promise<string[]> {
    const { chat } = this.setting;
    const paths = [...this.now.attachments];
    for (const [index, file] of this.request.files.entries()) {
      if ((file.bytes ?? 0) > chat.limits.downloadBytes) {
        const megabytes = chat.limits.downloadBytes / 2 ** 20;
        throw new LambkinError("limit", `${file.name} is over the ${megabytes} MB that a bot may fetch. Zip it.`);
      }
      const folder = join(FILES, `${this.request.id}-${index}`);
      const path = join(folder, [...file.name.replace(/[\\/:*?"<>|\p{Cc}]|^\.+/gu, "_")].slice(-60).join(""));
      const bytes = await chat.download(file, this.signal);
      await Deno.mkdir(folder, { recursive: true }).then(() => Deno.writeFile(path, bytes)).catch((error) => {
        throw new LambkinError("file_failed", `Cannot write ${path}: ${systemCause(error)}.`);
      });
      paths.push(path);
    }
    return paths;
  }

  async #step(step: Step, { resumes = false } = {}): Promise<Message[]> {
    const agent = await this.agents.get(this.now.session);
    const work = await this.#begin(this.now.session, { resumes });
    this.signal.throwIfAborted();
    const result = await step(agent);
    const replies = await this.#report(work, result);
    const files = !result.ok
      ? []
      : await agent.diff().then((changes) => fileMessages(changes, this.setting.chat.limits.uploadBytes))
        .catch((error) => [plain(`The files could not be sent: ${systemCause(error)}`)]);
    // What was allowed for this step is granted for as long as the agent is open.
    if (work.resumes && (result.ok || result.error.code !== "waiting")) await this.agents.close();
    return [...replies, ...files];
  }

  /** Notes durably where the request's work starts. */
  async #begin(session: string, { resumes = false } = {}): Promise<Work> {
    const { store, state } = this.setting;
    const work = this.request.work ?? { session, resumes, after: (await Session.read(store, session)).lastId };
    await state.update(({ inbox }) => Object.assign(inbox.find(({ id }) => id === this.request.id) ?? {}, { work }));
    return work;
  }

  async #read(work: Work): Promise<{ session: Session; events: Event[] }> {
    const session = await Session.read(this.setting.store, work.session);
    await session.loadUntil(([first]) => first && first.id <= work.after);
    return { session, events: session.since(work.after) };
  }

  async #report(work: Work, result: Result): Promise<Message[]> {
    const { session, events } = await this.#read(work);
    const shown = await shownMessages(session, events);
    const question = unfinishedOf(session)?.question;
    if (!result.ok) {
      // An answer that could not be given has used up its buttons, so the question is put again.
      const asked = question ? [questionMessage(question)] : [];
      return [...shown, ...question && result.error.code === "waiting" ? [] : failureMessages(result.error), ...asked];
    }
    const stop = events.findLast((event) => event.type === "stop");
    const logs = stop ? undefined : events.findLast((event) => event.type === "outcome")?.logs;
    const answer = await valueMessages(result.value ?? logs);
    return [...shown, ...answer.length ? answer : [plain("Done.")], plain(stop?.unsupported ?? "")];
  }
}

export async function waitingIn(store: Store, session: string): Promise<Pending | undefined> {
  return unfinishedOf(await Session.read(store, session))?.question;
}

/** The result of work that had ended when the process died. */
function recordedResult(events: Event[]): Result | undefined {
  const end = events.findLast((event) => event.type === "stop") ?? events.findLast((event) => event.type === "outcome");
  if (!end) return undefined;
  const isOk = end.type === "stop" ? end.reason === "answered" : end.status === "ok";
  if (isOk) return { ok: true, value: end.text };
  return { ok: false, error: { code: end.code ?? "failed", message: end.text, what: end.what } };
}
