/**
 * The layered memory, as the runtime calls on it (docs/memory.md). A function becomes a skill in save/ and comes back
 * in use/; both read the session's snippets through code/. What parses code is loaded when first needed.
 */
import { Drafts } from "../../memory/drafts.ts";
import { LambkinError, messageOf, unwrap } from "../../memory/errors.ts";
import { Facts } from "../../memory/facts.ts";
import { fingerprint } from "../../memory/hash.ts";
import type { SkillIndex } from "../../memory/skills/index.ts";
import { Library } from "../../memory/skills/library.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { readText } from "../../memory/store.ts";
import { oneLine, paragraphs } from "../../memory/text.ts";
import type { Capability } from "../capability.ts";
import type { Entry, EvalEntry, Event } from "../../memory/transcript/events.ts";
import type { CallOptions, KeepOptions, Kept, Owner, SkillContext } from "./context.ts";
import { learningCapabilities, searchCapability } from "./capabilities.ts";
import type { Keeping } from "./drafts/keep.ts";
import type { TurnDrafts } from "./drafts/turn_drafts.ts";
import type { Question } from "./inputs/named_inputs.ts";
import { type Watch, watchCapabilities } from "./inputs/watcher.ts";
import type { Saver } from "./save/saver.ts";
import type { InputCheck } from "./use/input_check.ts";
import { Loader } from "./use/load.ts";
import { holdsSecret, tellsPassword } from "./detect_secrets.ts";
import { SessionCode } from "./code/session_code.ts";

/** The source of the prompt of a turn that keeps a job. */
const KEEP = "keep";
const NO_SKILLS: SkillIndex = { entries: [], broken: [] };
const BROKEN_REPORTED = 3;

interface Recalled {
  context: string;
  /** The tables that the context describes. */
  tables?: string[];
  reuse?: Entry;
}

export class Recall implements SkillContext {
  readonly capabilities: Capability[];
  readonly library: Library;
  readonly facts: Facts;
  readonly drafts: Drafts;
  readonly checks = new Map<string, InputCheck>();
  readonly lastChecks = new Map<string, InputCheck>();
  /** The turn in progress has left a skill. */
  learned = false;
  readonly #learning: boolean;
  readonly #makesDrafts: boolean;
  #turn: TurnDrafts | undefined;
  #keeping: Keeping | undefined;
  #sessionCode: SessionCode | undefined;
  #loader: Loader | undefined;
  #saver: Saver | undefined;
  /** A turn starts with `skillIndexText` and then `beginTurn`, which share one look at the library. */
  #listed: SkillIndex | undefined;
  readonly #warned = new Set<string>();

  constructor(readonly owner: Owner) {
    this.#learning = owner.options.learn !== false;
    const store = this.#learning ? owner.store : ramStore(owner.store);
    const { save, throwaway, scratch } = owner.options;
    this.#makesDrafts = this.#learning && save !== false && !throwaway && !scratch;
    this.drafts = new Drafts(store);
    this.library = new Library(store);
    this.facts = new Facts(store, (text) => holdsSecret(owner, text) || tellsPassword(text));
    this.capabilities = [
      searchCapability(this),
      ...this.#learning ? learningCapabilities(this, () => this.saver()) : [],
    ];
  }

  /** The owner's standing instructions: the home's file, then the option. */
  async instructions(): Promise<string> {
    const file = await readText(this.owner.store, "instructions.md");
    const parts = [file?.replaceAll("\r\n", "\n"), this.owner.options.instructions];
    return parts.map((part) => part?.trim()).filter(Boolean).join("\n");
  }

  /** For the system message: the index of the most used skills. */
  async skillIndexText(): Promise<string> {
    const skills = this.#listed = await this.#skillIndex();
    for (const { key, problem } of skills.broken.slice(0, BROKEN_REPORTED)) {
      this.#warn(`${this.library.store.locate(key)} does not load, and is left out: ${problem}`);
    }
    return skills.entries.length ? (await import("./prompt_index.ts")).standingIndex(skills) : "";
  }

  /** Whether the library had every skill of an earlier index when `skillIndexText` last looked. */
  async hasSkillsOf(index: string): Promise<boolean> {
    return (await import("./prompt_index.ts")).hasSkillsOf(index, this.#listed ?? await this.#skillIndex());
  }

  /** The facts and skills that bear on a prompt, less those that the model has been told in `path`. */
  async relevant(
    prompt: string,
    { offered = "", needsSkills = true, path = this.owner.session.path as Entry[] } = {},
  ): Promise<string> {
    const skills = needsSkills ? this.#listed ?? await this.#skillIndex() : NO_SKILLS;
    this.#listed = undefined;
    const facts = await this.#orElse(this.facts.list(), []);
    if (!skills.entries.length && !facts.length) return "";
    return (await import("./prompt_index.ts")).turnIndex(prompt, { path, skills, facts, offered });
  }

  /** Before a turn's prompt is logged: all that rides on it, and the event that is to follow it if work is reused. */
  async beginTurn(question: Question & { source: string }): Promise<Recalled> {
    this.#turn = undefined;
    this.learned = false;
    if (question.source === KEEP && this.#keeping) return { context: this.#keeping.prompt };
    if (question.source === "repair") return { context: await this.relevant(question.prompt) };
    const turn = this.#turn = await this.#newTurn();
    const offered = await turn.begin(question).catch((error) => {
      question.signal.throwIfAborted();
      this.#warn(`Earlier work could not be looked up: ${messageOf(error)}`);
      return "";
    });
    const { draft, run, hasWarnings } = turn.reuse ?? {};
    const clean = !!run && !run.failure && !hasWarnings;
    const context = paragraphs(await this.relevant(question.prompt, { offered, needsSkills: !clean }), offered);
    const { tables } = turn;
    if (!draft) return { context, tables };
    const { session, at, prompt } = draft;
    return {
      context,
      tables,
      reuse: { type: "reuse", session, from: at, prompt: oneLine(prompt, 200), ran: !!run, clean },
    };
  }

  /** Before a turn's stop is logged, given its events from its prompt on: saves what worked, and its draft. */
  async endTurn(events: Event[], { answered }: { answered: boolean }): Promise<void> {
    const turn = this.#turn;
    this.#turn = undefined;
    const source = events[0]?.type === "prompt" ? events[0].source : undefined;
    if (source === KEEP) return;
    await this.saveSkills(events);
    if (!answered || !this.#makesDrafts || source === "repair") return;
    await (turn ?? await this.#newTurn()).end(events)
      .catch((error) => this.#warn(`This turn left no draft: ${messageOf(error)}`));
  }

  /** Before an eval: the skills that it names and must load, and the functions to trace. */
  async prepare(code: string): Promise<Pick<EvalEntry, "skills" | "trace">> {
    this.#loader ??= new Loader(this);
    const { skills, trace } = await this.#loader.prepare(code);
    return { skills, trace: this.#learning ? trace : undefined };
  }

  /** When the model is about to end a turn that keeps a job: why its function would be refused, if it would. */
  async objection(turn: Event[]): Promise<string | undefined> {
    const { reasons = [] } = await this.#keeping?.judge(turn) ?? {};
    if (reasons.length) return `It cannot be kept yet. ${reasons.join(" ")} Define it again, and call it once.`;
  }

  /** At the end of a turn or a direct eval, given its events: saves what worked, and counts skill calls. */
  async saveSkills(events: Event[]): Promise<void> {
    if (!this.#saver?.waiting && !events.some((event) => event.type === "eval" && event.trace)) return;
    await (await this.saver()).keep(events);
  }

  /** Calls a skill without a model, and gives its value. */
  async call(name: string, args: unknown[], options?: CallOptions): Promise<unknown> {
    return await (await import("./use/call.ts")).callSkill(this, name, args, options);
  }

  /** Has the model rewrite the last answered turn as a skill, in a turn of its own. */
  async keepLastTurn(name: string, options: KeepOptions = {}): Promise<Kept> {
    const { keepLastTurn } = await import("./drafts/keep_last_turn.ts");
    const rehearse = async (keeping: Keeping) => {
      this.#keeping = keeping;
      const turn = this.owner.run(`Keep this as ${name}.`, { signal: options.signal, source: KEEP });
      unwrap(await turn.finally(() => this.#keeping = undefined));
    };
    return await keepLastTurn(this, name, { ...options, rehearse });
  }

  /** Before a rewind to the event `to` is logged: the drafts of the turns that it takes back go with them. */
  rewind(to: number): Promise<void> {
    return new Drafts(this.owner.store).removeAfter(this.owner.session.name, to);
  }

  /** Once the owner has all its capabilities: lets drafts and kept skills see what they read. */
  watch(capabilities: Map<string, Capability>): void {
    watchCapabilities(capabilities, () => this.#watches());
  }

  /** A skill's code or a procedure's text by its name; else the index lines that match, or those of the most used. */
  async help(nameOrWords: string | undefined): Promise<string | undefined> {
    const reference = nameOrWords && await this.library.reference(nameOrWords);
    if (reference) return reference;
    const skill = nameOrWords ? await this.library.read(nameOrWords) : undefined;
    if (skill?.kind === "procedure") {
      await this.library.count([{ name: skill.name, hash: fingerprint(skill.code), failed: false }]).catch(() => {});
    }
    const references = skill?.kind === "procedure" ? Object.keys(await this.library.references(skill.name)) : [];
    const listed = references.length > 0 &&
      `Its other files, for help("${skill!.name}/FILE"): ${references.join(", ")}`;
    if (skill) return listed ? `${listed}\n\n${skill.code}` : skill.code;
    const { indexOf } = await import("../../memory/skills/index.ts");
    return (await import("./prompt_index.ts")).helpIndex(nameOrWords, indexOf(await this.library.list())) || undefined;
  }

  async saver(): Promise<Saver> {
    const { Saver } = await import("./save/saver.ts");
    return this.#saver ??= new Saver(this);
  }

  /** They are derived from the transcript, so that an eval which was resumed is watched too. */
  async #watches(): Promise<Watch[]> {
    const { path } = this.owner.session;
    const running = path.findLast(({ type }) => type === "eval" || type === "outcome");
    if (running?.type !== "eval") return [];
    const { code, callId, trace = [], skills = [] } = running;
    if (callId && path.findLast((event) => event.type === "prompt")?.source === KEEP) {
      if (this.#keeping) return [this.#keeping];
      throw new LambkinError("refused", "Keeping was interrupted, and has to be started again.");
    }
    const watches: Watch[] = callId && this.#turn && this.#makesDrafts ? [this.#turn] : [];
    const called = callId ? undefined : /^([^\s(]+)\(.*\)$/s.exec(code)?.[1];
    const check = called ? this.checks.get(code) : undefined;
    if (check) watches.push(check);
    const named = new Set([...called ? [called] : trace, ...skills.map(({ name }) => name)]);
    for (const name of named) {
      const skill = await this.library.read(name, "function").catch(() => undefined);
      const isLoaded = skills.some((one) => one.name === name) || this.sessionCode().loaded.has(name);
      if (skill && isLoaded && /\bimport\b/.test(skill.code)) {
        watches.push((await import("./use/imports.ts")).keptImports(this.library.store, skill, code));
      }
      if (!skill?.expects || check) continue;
      const { InputCheck } = await import("./use/input_check.ts");
      this.lastChecks.set(
        name,
        new InputCheck({ ...skill, expects: skill.expects }, name === called ? "fail" : "note"),
      );
      watches.push(this.lastChecks.get(name)!);
    }
    return watches;
  }

  async #newTurn(): Promise<TurnDrafts> {
    return new (await import("./drafts/turn_drafts.ts")).TurnDrafts(this);
  }

  sessionCode(): SessionCode {
    const { session } = this.owner;
    if (this.#sessionCode?.path !== session.path) this.#sessionCode = new SessionCode(session.path, session.carried);
    return this.#sessionCode.catchUp();
  }

  async #skillIndex(): Promise<SkillIndex> {
    const { readIndex } = await import("../../memory/skills/index.ts");
    return await this.#orElse(readIndex(this.library), NO_SKILLS);
  }

  /** A part of memory that cannot be read is reported, and the turn goes on without it. */
  #orElse<T>(part: Promise<T>, none: T): Promise<T> {
    return part.catch((error) => {
      this.#warn(messageOf(error));
      return none;
    });
  }

  #warn(text: string): void {
    if (!this.#warned.has(text)) this.owner.session.add({ type: "notice", to: "user", text });
    this.#warned.add(text);
  }
}
