/** The skills of a home. The files in `skills/` are the truth, whoever wrote them; this keeps their history. */
import type { Expectations } from "../input_profile.ts";
import type { ListedSkill } from "./cached_list.ts";
import { LambkinError } from "../errors.ts";
import { readReferences, type References, writeReferences } from "./references.ts";
import {
  canName,
  type ParsedSkill,
  parseSkill,
  printSkill,
  type Skill,
  SKILL_CHARS,
  skillKey,
  type SkillKind,
} from "./skill_file.ts";
import { readText, type Store, withLock } from "../store.ts";
import { addUse, isFailing, openUsage, rowOf, type Usage, type Use } from "./usage.ts";
import { addVersion, BY_HAND, readVersions, type Version } from "./versions.ts";

type Flag = "broken" | "failing" | "unused" | "duplicate" | "untried";

export interface SkillInfo extends ListedSkill {
  calls: number;
  failures: number;
  usedAt?: number;
  pinned: boolean;
  flags: Flag[];
  /** The skill that a duplicate repeats. */
  sameAs?: string;
}

/** Whatever changes a skill, or finds one changed, deletes it. */
export const INDEX_CACHE = "cache/skill-index.json";
const UNUSED_MS = 60 * 24 * 3600_000;

export class Library {
  readonly #usage: ReturnType<typeof openUsage>;

  constructor(readonly store: Store) {
    this.#usage = openUsage(store);
  }

  /** The most used first, then the newest. Damaged counts cost only the counts. */
  async list(): Promise<SkillInfo[]> {
    const entries = await (await import("./cached_list.ts")).listSkills(this.store, () => this.#dropIndex());
    const { skills } = await this.#usage.read().catch(() => ({ skills: {} }));
    const rows = entries.map((entry) => ({ entry, usage: rowOf(skills, entry.name) }))
      .sort((a, b) => (b.usage.calls ?? 0) - (a.usage.calls ?? 0) || b.entry.modifiedMs - a.entry.modifiedMs);
    const originals = new Map<string | undefined, string>();
    return rows.map(({ entry, usage }) => {
      const { calls = 0, failures = 0, usedAt, pinned = false } = usage;
      const sameAs = originals.get(entry.shape);
      if (entry.shape && !sameAs) originals.set(entry.shape, entry.name);
      return { ...entry, calls, failures, usedAt, pinned, sameAs, flags: flagsOf(entry, usage, sameAs) };
    });
  }

  async read(name: string, kind?: SkillKind): Promise<ParsedSkill | undefined> {
    if (!kind) return await this.read(name, "function") ?? await this.read(name, "procedure");
    const text = canName(kind, name) ? await readText(this.store, skillKey({ name, kind })) : undefined;
    return text === undefined ? undefined : parseSkill(name, kind, text);
  }

  async references(name: string): Promise<References> {
    return await this.read(name, "procedure") ? await readReferences(this.store, name) : {};
  }

  /** One of a procedure's references, by `NAME/PATH`. */
  async reference(address: string): Promise<string | undefined> {
    const [, name, path] = /^([^/]+)\/(?:\.\/)?(.+\.md)$/.exec(address) ?? [];
    return name ? (await this.references(name))[path] : undefined;
  }

  /** Like `read`, for a skill that must exist. `remedy` says where to find the names. */
  async get(name: string, { remedy = "List the skills for their names." } = {}): Promise<ParsedSkill> {
    const skill = await this.read(name);
    if (skill) return skill;
    const { rank } = await import("../search.ts");
    const near = rank(name, await this.list(), ({ terms }) => terms).slice(0, 3).map(({ item }) => item.name);
    const guess = near.length ? `Did you mean ${near.join(" or ")}? ` : "";
    throw new LambkinError("not_found", `There is no skill ${JSON.stringify(name)}. ${guess}${remedy}`);
  }

  /**
   * Makes a skill the current version, unless it does not load or the current one is pinned, and gives its number.
   * With `over`, that must still be the current code (or null, for none), or nothing is written and it gives undefined.
   */
  async write(
    skill: Skill,
    { note, untried, over }: { note: string; untried?: boolean; over?: string | null },
  ): Promise<number | undefined> {
    const { name, kind } = skill;
    const key = skillKey(skill);
    const text = printSkill(skill);
    if (text.length > SKILL_CHARS) {
      throw new LambkinError("limit", `${name} is over ${SKILL_CHARS} characters. Keep its data in a file.`);
    }
    const { describe } = await import("./doc_and_params.ts");
    const { skillFiles } = await import("./cached_list.ts");
    const { problem } = describe(skill);
    if (problem) throw new LambkinError("skill_broken", `${name} would not load: ${problem}`);
    return await this.#locked(name, async (current) => {
      if (over !== undefined && over !== (current?.code ?? null)) return undefined;
      // A skill that is there already has no twin.
      const twin = current?.kind !== kind &&
        (await skillFiles(this.store)).find((file) =>
          file.key !== key && file.name.toLowerCase() === name.toLowerCase()
        );
      if (twin) throw new LambkinError("name_taken", `The ${twin.kind} ${twin.name} has that name. Choose another.`);
      await this.requireUnpinned(name);
      const number = await addVersion(this.store, skill, { note });
      if (kind === "function" && (untried || current)) await this.#change(name, { untried: untried || undefined });
      // A new skill must not inherit the files of a removed one.
      if (skill.references || !current) await writeReferences(this.store, name, skill.references ?? {});
      await this.store.write(key, text);
      await this.#dropIndex();
      return number;
    });
  }

  /** The user's own change to a skill's code, or a new function. It keeps the examples and need not pass them. */
  async edit(name: string, code: string): Promise<void> {
    const { kind = "function", grants = [], examples = [], expects } = await this.read(name) ?? {};
    await this.write({ ...parseSkill(name, kind, code), grants, examples, expects }, { note: BY_HAND });
  }

  /** Changes what a kept skill expects of its input. Its code stays, so this makes no version. */
  expect(name: string, expects: Expectations): Promise<void> {
    return this.#locked(name, async (current) => {
      if (current) await this.store.write(skillKey(current), printSkill({ ...current, expects }));
    });
  }

  /** Keeps a version that may not take effect, for the user to overrule with `revert`, and gives its number. */
  refuse(skill: Skill, why: string): Promise<number> {
    return this.#locked(skill.name, () => addVersion(this.store, skill, { note: `refused: ${why}`, refused: true }));
  }

  /** Oldest first. A removed skill still has them. */
  async versions(name: string): Promise<Version[]> {
    const named = canName("function", name) || canName("procedure", name);
    const versions = named ? await this.#locked(name, () => readVersions(this.store, name)) : [];
    if (!versions.length) await this.get(name);
    return versions;
  }

  /** A version by its number, or else the last that took effect and differs from what is there now. */
  async version(name: string, number?: number): Promise<Version> {
    const versions = await this.versions(name);
    const current = await this.read(name);
    const found = number === undefined
      ? versions.findLast(({ refused, skill }) => !refused && skill.code !== current?.code)
      : versions.find((version) => version.number === number);
    if (found) return found;
    const wanted = number === undefined ? "earlier version" : `version ${number}`;
    throw new LambkinError("not_found", `${name} has no ${wanted}. Its newest is ${versions.at(-1)?.number}.`);
  }

  /** Brings back what `version` gives, with its examples, as a new version. */
  async revert(name: string, number?: number): Promise<Version> {
    const version = await this.version(name, number);
    const skill = { ...version.skill, references: await readReferences(this.store, name) };
    await this.write(skill, { note: `${version.refused ? "accepted" : "back to"} version ${version.number}` });
    return version;
  }

  /** A pinned skill changes only when its file is edited. */
  async pin(name: string, pinned: boolean): Promise<void> {
    await this.get(name);
    await this.#locked(name, () => this.#change(name, { pinned: pinned || undefined }));
  }

  async requireUnpinned(name: string): Promise<void> {
    if (!rowOf((await this.#usage.read()).skills, name).pinned || !await this.read(name)) return;
    throw new LambkinError("pinned", `${name} is pinned, and stays as it is until it is unpinned.`);
  }

  /** Its versions stay, so `revert` brings it back. */
  async remove(name: string): Promise<void> {
    const skill = await this.get(name);
    await this.#locked(name, async () => {
      await this.requireUnpinned(name);
      await this.store.remove(skillKey(skill));
      await this.#dropIndex();
      await this.#usage.update(({ skills }) => delete skills[name]);
    });
  }

  count(uses: Use[]): Promise<void> {
    return this.#usage.update(({ skills }) => uses.forEach((use) => addUse(rowOf(skills, use.name), use)));
  }

  #dropIndex(): Promise<void> {
    return this.store.remove(INDEX_CACHE).catch(() => {});
  }

  #change(name: string, fields: Usage): Promise<unknown> {
    return this.#usage.update(({ skills }) => Object.assign(rowOf(skills, name), fields));
  }

  /** Whatever is done under the lock, a hand edit becomes a version first. */
  #locked<T>(name: string, work: (current: Skill | undefined) => Promise<T>): Promise<T> {
    return withLock(this.store, "skills", async () => {
      const current = await this.read(name);
      const last = current && (await readVersions(this.store, name)).findLast(({ refused }) => !refused);
      if (current && current.code !== last?.skill.code) {
        await addVersion(this.store, current, { note: BY_HAND });
      }
      return await work(current);
    });
  }
}

function flagsOf({ kind, problem, hash, modifiedMs }: ListedSkill, usage: Usage, sameAs?: string): Flag[] {
  const flags: Record<Flag, unknown> = {
    broken: problem,
    failing: isFailing(usage, hash),
    unused: !usage.pinned && Date.now() - Math.max(modifiedMs, usage.usedAt ?? 0) > UNUSED_MS,
    duplicate: sameAs,
    untried: kind === "function" && usage.untried,
  };
  return (Object.keys(flags) as Flag[]).filter((flag) => flags[flag]);
}
