/** How a function becomes a skill: it is lifted into a module, shown to have run, checked, and saved as a version. */
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { describe } from "../../../memory/skills/doc_and_params.ts";
import { commandLine, signature, splitHumps } from "../../../memory/skills/signature.ts";
import { type Skill, tidy } from "../../../memory/skills/skill_file.ts";
import type { Event, EventOf } from "../../../memory/transcript/events.ts";
import { freeNames } from "../code/free_names.ts";
import type { SkillContext } from "../context.ts";
import { type EvalRecord, recordsOf } from "../../../memory/transcript/records.ts";
import { builtInsOf, YIELDING } from "../code/built_ins.ts";
import { isChanged } from "../code/mutations.ts";
import { SessionCode } from "../code/session_code.ts";
import { holdsSecret, mayHoldCredential } from "../detect_secrets.ts";
import { countUses } from "../use/count_uses.ts";
import { checkHandEdit } from "./hand_edits.ts";
import { examplesIn, grantsIn, importsIn, runsThatWorked, traceOf } from "./evidence.ts";
import { saveVersion } from "./new_version.ts";
import { ExampleRunner } from "./run_examples.ts";
import { type Module, toModule } from "./to_module.ts";

const refusal = (message: string) => new LambkinError("not_saved", message);
const unproven = () => refusal("No call to its current definition has returned yet. Call it first.");

export class Saver {
  /** What `skills.save` asked for before the eval had ended: each name, with the doc that was given. */
  readonly #asked = new Map<string, string | undefined>();
  readonly #builtIns: Set<string>;
  #running: { eval?: Event; code: SessionCode } | undefined;

  constructor(private readonly context: SkillContext) {
    this.#builtIns = builtInsOf(context.owner);
  }

  get waiting(): boolean {
    return this.#asked.size > 0;
  }

  /** `skills.save`. The running eval's traces come with its outcome, so a call made in it is judged by `keep`. */
  async save(name: string, doc: string | undefined): Promise<string> {
    const sessionCode = await this.#withRunningEval();
    try {
      if (!await sessionCode.definition(name) && sessionCode.loaded.has(name)) return `${name} is a skill already.`;
      const module = await this.#lift(sessionCode, name, doc);
      await this.#check(sessionCode, module);
      const runs = await runsThatWorked(sessionCode, module);
      if (runs.length) return await this.#store(name, module, runs) ?? `${name} is saved already.`;
      const running = await sessionCode.outline(sessionCode.runs.length - 1);
      if (!running?.sites.some((site) => site.name === name && site.how !== "saved")) throw unproven();
      this.#asked.set(name, doc);
      if (this.context.owner.options.save === false) return `${name} can be used, but nothing is kept from this run.`;
      return `${name} will be saved when this turn or eval ends, if a call to it has returned.`;
    } catch (error) {
      if (!(error instanceof LambkinError)) throw error;
      throw new LambkinError(error.code, `${name} was not saved. ${error.message}`);
    }
  }

  /** Saves the functions that first worked in these events, and counts the uses of those that were skills already. */
  async keep(events: Event[]): Promise<void> {
    const { session } = this.context.owner;
    const records = recordsOf(events);
    const traced = records.flatMap(({ eval: { trace = [] } }) => trace);
    const asked = new Map(this.#asked);
    const used = new Map<string, string | undefined>();
    const runner = new ExampleRunner(this.context);
    this.#asked.clear();
    this.#running = undefined;
    for (const name of new Set([...asked.keys(), ...traced])) {
      try {
        if (await this.#mayNeedThePast(name, records)) await session.loadUntil(() => false);
        const sessionCode = this.context.sessionCode();
        const definition = await sessionCode.definition(name);
        if (!definition) used.set(name, sessionCode.loaded.get(name) ?? loadedIn(records, name));
        if (!asked.has(name) && !(definition?.doc && definition.kind === "function")) continue;

        const module = await this.#lift(sessionCode, name, asked.get(name));
        const [first] = await runsThatWorked(sessionCode, module, 1);
        // A definition is offered once, so that it cannot come back over a hand edit, a revert or a removal.
        if (asked.has(name) || first?.eval.id >= events[0].id) {
          await this.#check(sessionCode, module);
          if (!first) throw unproven();
          await this.#store(name, module, await runsThatWorked(sessionCode, module), runner);
        } else if (first) used.set(name, tidy(module.code));
      } catch (error) {
        session.add({
          type: "notice",
          to: "both",
          text: `${name} was not saved. ${messageOf(error)}`,
        });
      }
    }
    await runner.close();
    await countUses(this.context.library, records, used);
  }

  /** A function that has just run may have been defined long ago, or may use what was. A loaded skill was not. */
  async #mayNeedThePast(name: string, records: EvalRecord[]): Promise<boolean> {
    if (!this.context.owner.session.hasEarlier) return false;
    const sessionCode = this.context.sessionCode();
    const definition = await sessionCode.definition(name);
    if (!definition) return !sessionCode.loaded.has(name) && records.some((record) => traceOf(record, name));
    return definition.kind === "function" &&
      !freeNames(definition.value!).isSubsetOf(this.#builtIns.union(new Set([name])));
  }

  /** The whole session as if its running eval had ended well. The calls of one eval share it. */
  async #withRunningEval(): Promise<SessionCode> {
    const { session } = this.context.owner;
    await session.loadUntil(() => false);
    const running = session.path.findLast(({ type }) => type === "eval");
    if (!this.#running || this.#running.eval !== running) {
      const ended = { type: "outcome", status: "ok", digest: "running" } as EventOf<"outcome">;
      this.#running = { eval: running, code: new SessionCode([...session.path, ended], session.carried).catchUp() };
    }
    return this.#running.code;
  }

  async #lift(sessionCode: SessionCode, name: string, givenDoc: string | undefined): Promise<Module> {
    const definition = await sessionCode.definition(name);
    if (definition?.kind !== "function") throw refusal("Only a function declared at the top level can be a skill.");
    const comment = (words: string) => `/** ${words.replaceAll("*/", "* /")} */`;
    const doc = givenDoc ? comment(givenDoc) : definition.doc ?? comment(splitHumps(name, " ").toLowerCase());
    const { library } = this.context;
    return await toModule({ ...definition, doc }, { sessionCode, library, builtIns: this.#builtIns });
  }

  async #check(sessionCode: SessionCode, { code, parts, obstacles }: Module): Promise<void> {
    if (this.#builtIns.has(parts[0].name) && !YIELDING.has(parts[0].name)) {
      throw refusal("That is a built-in's name. Choose another.");
    }
    const steps = new Set(obstacles);
    for (const part of parts) {
      if (!await isChanged(sessionCode, part)) continue;
      const { kind, name } = part;
      steps.add(kind === "literal" ? `make \`${name}\` a parameter` : `declare \`${name}\` again, unchanged`);
    }
    if (steps.size) {
      throw refusal(`A skill must work without its session: ${[...steps].join(", ")}; then call it again.`);
    }
    if (holdsSecret(this.context.owner, code)) {
      throw refusal('Its code holds a key. Use secret("NAME") or a parameter.');
    }
  }

  /** A function of the session that has run, as a skill that is not saved yet. Throws why it cannot be one. */
  async toSkill(name: string): Promise<Skill> {
    if (await this.#mayNeedThePast(name, [])) await this.context.owner.session.loadUntil(() => false);
    const sessionCode = this.context.sessionCode();
    const module = await this.#lift(sessionCode, name, undefined);
    await this.#check(sessionCode, module);
    const runs = await runsThatWorked(sessionCode, module);
    if (!runs.length) throw unproven();
    return await this.#skillOf(name, module, runs);
  }

  async #skillOf(name: string, { code }: Module, runs: EvalRecord[]): Promise<Skill> {
    const { owner } = this.context;
    const examples = (await examplesIn(owner.session, runs, name))
      .filter((example) => !mayHoldCredential(owner, example, code));
    const imports = await importsIn(owner.session, this.#running?.code ?? this.context.sessionCode(), code);
    return { name, kind: "function", code: tidy(code), grants: grantsIn(runs, code), examples, imports };
  }

  /** Tells user and model, and gives the same words; or undefined, if the library has this very code. */
  async #store(name: string, module: Module, runs: EvalRecord[], runner?: ExampleRunner): Promise<string | undefined> {
    const { context } = this;
    const skill = await this.#skillOf(name, module, runs);
    const remark = await checkHandEdit(context, skill);
    const version = await saveVersion(context, skill, runner);
    context.learned = true;
    if (!version) return undefined;
    const { params } = describe(skill);
    const usage = context.owner.platform.commandLine ? commandLine(name, params) : signature(name, params);
    const text = context.owner.options.save === false
      ? `${name} would be a skill, but nothing is kept from this run`
      : `saved ${name}: ${usage}${version > 1 ? ` (version ${version})` : ""}${remark}`;
    const saved = context.owner.options.save === false ? undefined : name;
    return context.owner.session.add({ type: "notice", to: "both", text, saved }).text;
  }
}

/** The source that a name was loaded from, even by an eval that was rolled back. */
function loadedIn(records: EvalRecord[], name: string): string | undefined {
  return records.flatMap(({ eval: { skills = [] } }) => skills).findLast((skill) => skill.name === name)?.source;
}
