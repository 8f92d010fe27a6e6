/** Decides which of a session's functions become skills, and counts how skills fare. */
import { describe } from "../../../memory/skills/doc_and_params.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import { commandLine, signature } from "../../../memory/skills/signature.ts";
import { type Skill, tidy } from "../../../memory/skills/skill_file.ts";
import type { Use } from "../../../memory/skills/usage.ts";
import type { Event, EventOf } from "../../events.ts";
import type { Runtime } from "../../runtime.ts";
import { type EvalRecord, recordsOf } from "../../sandbox/records.ts";
import { isBlameless } from "../use/count_uses.ts";
import { builtInsOf } from "../code/built_ins.ts";
import { examplesIn, grantsIn, traceOf, worked } from "./proof_it_ran.ts";
import { type Extract, extract, isChanged } from "./to_module.ts";
import { weighEdit } from "./hand_edits.ts";
import { holdsSecret } from "../spot_secrets.ts";
import { type Placed, Trail } from "../code/session_code.ts";

const EXHAUSTED = /^(timeout|out_of_memory)$/;

const refusal = (message: string) => new LambkinError("not_saved", message);

export class Keeper {
  /** What `skills.save` asked for before the eval had ended: each name, with the doc that was given. */
  readonly #asked = new Map<string, string | undefined>();
  readonly #builtIns: Set<string>;

  constructor(private readonly runtime: Runtime) {
    this.#builtIns = builtInsOf(runtime);
  }

  /** `skills.save`. The running eval's traces come with its outcome, so a call made in it is judged by `keep`. */
  async save(name: string, doc: string | undefined): Promise<string> {
    const { path } = this.runtime.session;
    const ended = { type: "outcome", status: "ok", digest: "running" } as EventOf<"outcome">;
    const trail = new Trail([...path, ended]).catchUp(), running = trail.runs.length - 1;
    try {
      const definition = await trail.definition(name);
      if (!definition && trail.loaded.has(name)) return `${name} is a skill already.`;
      const lifted = await this.#lift(trail, name, doc), runs = await this.#proof(trail, name, lifted);
      await this.#check(trail, lifted);
      if (runs.length) return await this.#adopt(name, lifted, runs) ?? `${name} is saved already.`;
      const uses = (await trail.outline(running))?.uses ?? [];
      if (!uses.some((use) => use.name === name && use.how !== "saved")) throw unproven();
      this.#asked.set(name, doc);
      return `${name} will be saved when this turn or eval ends, if a call to it has returned.`;
    } catch (error) {
      if (!(error instanceof LambkinError)) throw error;
      throw new LambkinError(error.code, `${name} was not saved. ${error.message}`);
    }
  }

  get waiting(): boolean {
    return this.#asked.size > 0;
  }

  /** Saves the functions that first worked in these events, and counts the uses of skills. */
  async keep(trail: Trail, events: Event[]): Promise<void> {
    const records = recordsOf(events), asked = new Map(this.#asked), uses: Use[] = [];
    const { library } = this.runtime.recall;
    this.#asked.clear();
    for (const name of new Set([...asked.keys(), ...records.flatMap(({ eval: { trace = [] } }) => trace)])) {
      try {
        const definition = await trail.definition(name);
        let code = definition ? undefined : trail.loaded.get(name) ?? loadedIn(records, name);
        if (asked.has(name) || definition?.doc && definition.kind === "function") {
          const lifted = await this.#lift(trail, name, asked.get(name));
          const [first] = await this.#proof(trail, name, lifted, 1);
          // A definition is offered once, so that it cannot come back over a hand edit, a revert or a removal.
          if (asked.has(name) || first?.eval.id >= events[0].id) {
            await this.#check(trail, lifted);
            if (!first) throw unproven();
            await this.#adopt(name, lifted, await this.#proof(trail, name, lifted));
          } else if (first) code = tidy(lifted.code);
        }
        const skill = code && await library.read(name, "function").catch(() => undefined);
        if (skill && skill.code === code) { for (const record of records) uses.push(...await useIn(record, skill)); }
      } catch (error) {
        this.runtime.session.add({ type: "notice", to: "both", text: `${name} was not saved. ${messageOf(error)}` });
      }
    }
    // Counts are not worth failing a call for, as in a home that is read-only.
    if (uses.length) await library.count(uses).catch(() => {});
  }

  async #lift(trail: Trail, name: string, doc: string | undefined): Promise<Extract> {
    const definition = await trail.definition(name);
    if (definition?.kind !== "function") throw refusal("Only a function declared at the top level can be a skill.");
    const words = doc?.replaceAll("*/", "* /") ?? name.replace(/\p{Ll}(?=\p{Lu})/gu, "$& ").toLowerCase();
    const main: Placed = { ...definition, doc: doc || !definition.doc ? `/** ${words} */` : definition.doc };
    return await extract(main, { trail, library: this.runtime.recall.library, builtIns: this.#builtIns });
  }

  /** The first runs in which the function, as it is now, worked. */
  async #proof(trail: Trail, name: string, { since, parts: [main] }: Extract, most = 20): Promise<EvalRecord[]> {
    const runs: EvalRecord[] = [], traced = trail.runs[main.run].eval.trace?.includes(name);
    const candidates = traced ? trail.seen.get(name) ?? [] : trail.runs.keys();
    for (const run of candidates) {
      const finished = trail.runs[run].outcome?.id !== undefined;
      if (run >= since && finished && await worked(trail, run, name) && runs.push(trail.runs[run]) === most) break;
    }
    return runs;
  }

  async #check(trail: Trail, { code, parts, obstacles }: Extract): Promise<void> {
    const [{ name }] = parts, all = new Set(obstacles);
    if (this.#builtIns.has(name)) throw refusal("That is a built-in's name. Choose another.");
    for (const part of parts) {
      if (!await isChanged(trail, part)) continue;
      all.add(
        part.kind === "literal" ? `make \`${part.name}\` a parameter` : `declare \`${part.name}\` again, unchanged`,
      );
    }
    if (all.size) {
      throw refusal(`A skill must work without its session: ${[...all].join(", ")}; then call it again.`);
    }
    if (holdsSecret(this.runtime, code)) throw refusal('Its code holds a key. Use secret("NAME") or a parameter.');
  }

  /** Tells the user, and gives the same words. */
  async #adopt(name: string, { code }: Extract, runs: EvalRecord[]): Promise<string | undefined> {
    const { runtime } = this, { adopt } = await import("./new_version.ts");
    const examples = (await examplesIn(runtime.session, runs, name))
      .filter((example) => !holdsSecret(runtime, JSON.stringify(example)));
    const skill: Skill = { name, kind: "function", code: tidy(code), grants: grantsIn(runs, code), examples };
    const remark = await weighEdit(runtime, skill), version = await adopt(runtime, skill);
    runtime.recall.learned = true;
    if (!version) return undefined;
    const { params } = describe(skill);
    const usage = runtime.platform.env ? commandLine(name, params) : signature(name, params);
    const text = `saved ${name}: ${usage}${version > 1 ? ` (version ${version})` : ""}${remark}`;
    return runtime.session.add({ type: "notice", to: "user", text }).text;
  }
}

const unproven = () => refusal("No call to its current definition has returned yet. Call it first.");

function loadedIn(records: EvalRecord[], name: string): string | undefined {
  return records.flatMap(({ eval: { skills = [] } }) => skills).findLast((skill) => skill.name === name)?.source;
}

async function useIn(record: EvalRecord, skill: Skill): Promise<Use[]> {
  const { name } = skill, hash = fingerprint(skill.code);
  const trace = traceOf(record, name), { code = "", status } = record.outcome ?? {};
  if (trace?.returned || trace?.passed && !trace.threw && status === "ok") return [{ name, hash, failed: false }];
  const failed = trace?.threw || EXHAUSTED.test(code) && record.eval.trace?.join() === name;
  return failed && !await isBlameless(record, skill) ? [{ name, hash, failed: true }] : [];
}
