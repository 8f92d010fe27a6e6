import type { Event } from "../../../memory/transcript/events.ts";
import { type EvalRecord, recordsOf } from "../../../memory/transcript/records.ts";
import type { Session } from "../../../memory/transcript/session.ts";
import type { Definition, Outline } from "./snippet_outline.ts";

/** A definition with the place in `SessionCode.runs` of the eval that made it. */
export interface SessionDefinition extends Definition {
  run: number;
}

/** The definitions and skills that a session has in its heap. It reads each event once, and parses only when asked. */
export class SessionCode {
  /** The evals that were not rolled back. */
  readonly runs: EvalRecord[] = [];
  /** Every name that has been traced. */
  readonly traced: Set<string>;
  /** The source of each skill in the heap. */
  readonly loaded: Map<string, string>;
  /** For each traced name, the runs in which it was called or handed on. */
  readonly seen = new Map<string, number[]>();
  readonly #outlines = new Map<number, Promise<Outline | undefined>>();
  readonly #found = new Map<string, { through: number; definition?: SessionDefinition }>();
  #read = 0;

  /** `carried` tells of the events before the path. */
  constructor(readonly path: Event[], carried: Session["carried"]) {
    this.traced = new Set(carried.traced);
    this.loaded = new Map(Object.entries(carried.skills));
  }

  /** Takes in what has been added to the path, up to an eval that is still running. */
  catchUp(): this {
    const fresh = this.path.slice(this.#read);
    const running = fresh.findLastIndex(({ type }) => type === "eval");
    if (running > fresh.findLastIndex(({ type }) => type === "outcome")) fresh.length = running;
    this.#read += fresh.length;
    const departed = new Set(fresh.flatMap((event) => event.type === "notice" ? event.about ?? [] : []));
    // An eval that could not be replayed may not have loaded its skills, and loading one twice is harmless.
    if (departed.size) this.loaded.clear();
    for (const record of recordsOf(fresh)) {
      const { eval: { id, trace = [], skills = [] }, outcome } = record;
      if (!outcome?.digest) continue;
      for (const name of trace) this.traced.add(name);
      for (const { name, source, override } of departed.has(id) ? [] : skills) {
        this.loaded.set(name, source);
        if (override) this.#found.set(name, { through: this.runs.length });
      }
      for (const name of Object.keys(outcome.traces ?? {})) {
        if (!this.seen.has(name)) this.seen.set(name, []);
        this.seen.get(name)!.push(this.runs.length);
      }
      this.runs.push(record);
    }
    return this;
  }

  outline(run: number): Promise<Outline | undefined> {
    if (!this.#outlines.has(run)) {
      this.#outlines.set(
        run,
        import("./snippet_outline.ts").then(({ outlineOf }) => outlineOf(this.runs[run].eval.code)),
      );
    }
    return this.#outlines.get(run)!;
  }

  /** The session's newest top-level definition of a name, unless a skill has taken its place since. */
  async definition(name: string): Promise<SessionDefinition | undefined> {
    let { through = 0, definition } = this.#found.get(name) ?? {};
    // Most evals that mention a name only call it or take a member, and those need no parsing.
    const word = name.replaceAll("$", "\\$");
    const { length } = this.runs;
    const declared = new RegExp(`function[\\s*]+${word}|${word}(?![\\w$]| *[(.[])`);
    const candidates: SessionDefinition[] = [];
    for (let run = length - 1; run >= through && !candidates.at(-1)?.certain; run--) {
      const { eval: { code }, outcome } = this.runs[run];
      if (!declared.test(code) || !/\b(function|class|const|let|var|import)\b/.test(code)) continue;
      const found = (await this.outline(run))?.definitions.findLast((definition) => definition.name === name);
      if (found) candidates.push({ ...found, run, certain: found.certain || outcome?.status === "ok" });
    }
    // After a throw, a declaration may not have run. With no older one, whatever has the name can only have come from it.
    const [newest, older = definition] = candidates;
    if (newest) definition = { ...newest, certain: newest.certain || !older };
    this.#found.set(name, { through: length, definition });
    return definition;
  }
}
