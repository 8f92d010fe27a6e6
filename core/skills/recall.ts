/**
 * The layered memory, as the runtime calls on it (docs/memory.md). A function becomes a skill in save/ and comes back
 * in use/; both read the session's snippets through code/. What parses code is loaded when first needed.
 */
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { Facts } from "../../memory/facts.ts";
import { fingerprint } from "../../memory/hash.ts";
import { Library, type SkillInfo } from "../../memory/skills/library.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { type Skill, skillKey } from "../../memory/skills/skill_file.ts";
import { readText } from "../../memory/store.ts";
import type { Capability } from "../capability.ts";
import type { EvalEntry, Event } from "../../memory/transcript/events.ts";
import type { EvalOptions, Owner, SkillContext } from "./context.ts";
import { recordsOf } from "../../memory/transcript/records.ts";
import { builtInsOf } from "./code/built_ins.ts";
import { learningCapabilities, searchCapability } from "./capabilities.ts";
import type { Saver } from "./save/saver.ts";
import { Loader } from "./use/load.ts";
import { holdsSecret, tellsPassword } from "./detect_secrets.ts";
import { SessionCode } from "./code/session_code.ts";

const BROKEN_REPORTED = 3;
const NUDGE_EVALS = 5;
const NUDGE =
  "That took several steps and left no skill. If it may be asked again, keep what is reusable: define one " +
  "function with a /** doc comment */ and its inputs as parameters, and call it once, unless that would repeat an " +
  "effect; or use skills.note(name, text). Either way, then give your answer again in full.";

export class Recall implements SkillContext {
  readonly capabilities: Capability[];
  readonly library: Library;
  readonly facts: Facts;
  /** The turn in progress has left a skill. */
  learned = false;
  readonly #learning: boolean;
  #sessionCode: SessionCode | undefined;
  #loader: Loader | undefined;
  #saver: Saver | undefined;
  /** The last event that `keep` has seen. */
  #kept: Event | undefined;
  /** A turn starts with `standing` and then `relevant`, which share one look at the library. */
  #listed: SkillInfo[] | undefined;
  readonly #warned = new Set<string>();

  constructor(readonly owner: Owner) {
    this.#learning = owner.options.learn !== false;
    const store = this.#learning ? owner.store : ramStore(owner.store);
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
  async standing(): Promise<string> {
    const skills = this.#listed = await this.#orNone(this.library.list());
    for (const { key, problem } of skills.filter(({ problem }) => problem).slice(0, BROKEN_REPORTED)) {
      this.#warn(`${this.library.store.locate(key)} does not load, and is left out: ${problem}`);
    }
    return skills.length ? (await import("./prompt_index.ts")).standingIndex(skills) : "";
  }

  /** What rides on a turn's user message: the facts and skills that bear on it. */
  async relevant(prompt: string): Promise<string> {
    const skills = this.#listed ?? await this.#orNone(this.library.list());
    this.#listed = undefined;
    this.learned = false;
    const facts = await this.#orNone(this.facts.list());
    if (!skills.length && !facts.length) return "";
    return (await import("./prompt_index.ts")).turnIndex(prompt, this.owner.session.path, skills, facts);
  }

  /** Before an eval: the skills that it names and must load, and the functions to trace. */
  async prepare(code: string): Promise<Pick<EvalEntry, "skills" | "trace">> {
    this.#loader ??= new Loader(this.library, builtInsOf(this.owner));
    const { skills, trace } = await this.#loader.prepare(code, () => this.#follow());
    return { skills, trace: this.#learning ? trace : undefined };
  }

  /** When the model is about to answer: words that send it round once more, if there is reason to. */
  async nudge(turn: Event[]): Promise<string | undefined> {
    const evals = turn.filter(({ type }) => type === "eval").length;
    if (!this.#learning || evals < NUDGE_EVALS) return undefined;
    await this.keep(turn);
    return this.learned ? undefined : NUDGE;
  }

  /** At the end of a turn or a direct eval, given its events: saves what worked, and counts skill calls. */
  async keep(events: Event[]): Promise<void> {
    const fresh = events.slice(events.indexOf(this.#kept!) + 1);
    this.#kept = events.at(-1);
    if (!this.#saver?.waiting && !fresh.some((event) => event.type === "eval" && event.trace)) return;
    await (await this.saver()).keep(this.#follow(), fresh);
  }

  /** Calls a skill without a model, and gives its value. */
  async call(name: string, args: unknown[], options: EvalOptions | undefined): Promise<unknown> {
    const skill = await this.#callable(name), { codeOfCall } = await import("./use/arguments.ts");
    const code = codeOfCall(name, args), events: Event[] = [];
    // By the time that the eval has answered, the next in line may have changed the path.
    const unsubscribe = this.owner.session.subscribe((event) => "id" in event && events.push(event));
    const result = await this.owner.eval(code, options).finally(unsubscribe);
    if (!result.ok) throw new LambkinError(result.error.code, result.error.message);
    if (events.some((event) => event.type === "return" && event.error)) {
      const { unawaitedFailure } = await import("./use/unawaited.ts");
      const record = recordsOf(events).findLast(({ outcome }) => outcome)!;
      const failure = unawaitedFailure(record, skill, this.#follow().loaded);
      if (failure) throw failure;
    }
    return result.value;
  }

  /** A skill's code or a procedure's text by its name; else the index lines that match, or those of the most used. */
  async help(nameOrWords: string | undefined): Promise<string | undefined> {
    const skill = nameOrWords ? await this.library.read(nameOrWords) : undefined;
    if (skill?.kind === "procedure") {
      await this.library.count([{ name: skill.name, hash: fingerprint(skill.code), failed: false }]).catch(() => {});
    }
    if (skill) return skill.code;
    return (await import("./prompt_index.ts")).helpIndex(nameOrWords, await this.library.list()) || undefined;
  }

  async saver(): Promise<Saver> {
    const { Saver } = await import("./save/saver.ts");
    return this.#saver ??= new Saver(this);
  }

  async #callable(name: string): Promise<Skill> {
    const skill = await this.library.get(String(name)), place = this.library.store.locate(skillKey(skill));
    if (skill.kind === "procedure") {
      const remedy = "Ask for it in a prompt.";
      throw new LambkinError("usage", `${name} is a procedure in prose, which only a model can follow. ${remedy}`);
    }
    const { problem } = (await import("../../memory/skills/doc_and_params.ts")).describe(skill);
    if (problem) throw new LambkinError("skill_broken", `${place} does not load: ${problem} Mend it, or revert it.`);
    if (builtInsOf(this.owner).has(name)) {
      throw new LambkinError("name_taken", `${name} is a built-in's name here. Rename ${place}.`);
    }
    return skill;
  }

  #follow(): SessionCode {
    const { path } = this.owner.session;
    if (this.#sessionCode?.path !== path) this.#sessionCode = new SessionCode(path);
    return this.#sessionCode.catchUp();
  }

  /** A part of memory that cannot be read is reported, and the turn goes on without it. */
  #orNone<T>(items: Promise<T[]>): Promise<T[]> {
    return items.catch((error) => {
      this.#warn(messageOf(error));
      return [];
    });
  }

  #warn(text: string): void {
    if (!this.#warned.has(text)) this.owner.session.add({ type: "notice", to: "user", text });
    this.#warned.add(text);
  }
}
