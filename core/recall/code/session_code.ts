import type { Event } from "../../events.ts";
import { type EvalRecord, recordsOf } from "../../sandbox/records.ts";
import type { Definition, Outline } from "./snippet.ts";

/** A definition with the place in `Trail.runs` of the eval that made it. */
export interface Placed extends Definition {
  run: number;
}

/** What a path has left in the heap, as far as skills go. It reads each event once, and parses only when asked. */
export class Trail {
  /** The evals that were not rolled back. */
  readonly runs: EvalRecord[] = [];
  /** Every name that has been traced. */
  readonly traced = new Set<string>();
  /** The source of each skill in the heap. */
  readonly loaded = new Map<string, string>();
  /** For each traced name, the runs in which it was called or handed on. */
  readonly seen = new Map<string, number[]>();
  readonly #outlines = new Map<number, Promise<Outline | undefined>>();
  readonly #found = new Map<string, { through: number; definition?: Placed }>();
  #read = 0;

  constructor(readonly path: Event[]) {}

  /** Takes in what has been added to the path, up to an eval that is still running. */
  catchUp(): this {
    const fresh = this.path.slice(this.#read);
    const running = fresh.findLastIndex(({ type }) => type === "eval");
    if (running > fresh.findLastIndex(({ type }) => type === "outcome")) fresh.length = running;
    this.#read += fresh.length;
    const departed = new Set(fresh.flatMap((event) => event.type === "notice" && event.about || []));
    // An eval that could not be replayed may not have loaded its skills, and loading one twice is harmless.
    if (departed.size) this.loaded.clear();
    for (const record of recordsOf(fresh)) {
      const { eval: { id, trace = [], skills = [] }, outcome } = record;
      if (!outcome?.digest) continue;
      for (const name of trace) this.traced.add(name);
      for (const { name, source } of departed.has(id) ? [] : skills) this.loaded.set(name, source);
      for (const name of Object.keys(outcome.traces ?? {})) {
        if (!this.seen.get(name)?.push(this.runs.length)) this.seen.set(name, [this.runs.length]);
      }
      this.runs.push(record);
    }
    return this;
  }

  outline(run: number): Promise<Outline | undefined> {
    if (!this.#outlines.has(run)) {
      this.#outlines.set(run, import("./snippet.ts").then(({ outlineOf }) => outlineOf(this.runs[run].eval.code)));
    }
    return this.#outlines.get(run)!;
  }

  /** The session's newest top-level definition of a name. */
  async definition(name: string): Promise<Placed | undefined> {
    let { through = 0, definition } = this.#found.get(name) ?? {};
    // Most evals that mention a name only call it or take a member, and those need no parsing.
    const word = name.replaceAll("$", "\\$"), { length } = this.runs;
    const declared = new RegExp(`function[\\s*]+${word}|${word}(?![\\w$]| *[(.[])`);
    const candidates: Placed[] = [];
    for (let run = length - 1; run >= through && !candidates.at(-1)?.certain; run--) {
      const { eval: { code }, outcome } = this.runs[run];
      if (!declared.test(code) || !/\b(function|class|const|let|var|import)\b/.test(code)) continue;
      const found = (await this.outline(run))?.definitions.findLast((definition) => definition.name === name);
      if (found) candidates.push({ ...found, run, certain: found.certain || outcome?.status === "ok" });
    }
    // After a throw, a declaration may not have run. With no older one, whatever has the name can only have come from it.
    if (candidates.length) {
      definition = { ...candidates[0], certain: candidates[0].certain || !definition && !candidates[1] };
    }
    this.#found.set(name, { through: length, definition });
    return definition;
  }
}
