/**
 * The drafts of a home. Each is a file in its session's folder, and so goes when the session does. One index in the
 * cache finds them by hashes of their words; it holds no text of theirs, and a line may outlive its draft.
 */
import { LambkinError } from "./errors.ts";
import type { InputProfile } from "./input_profile.ts";
import { isRecord, parseJson } from "./json.ts";
import { FORMAT } from "./json_file.ts";
import { readText, type Store, withLock } from "./store.ts";
import type { Access } from "./transcript/access.ts";
import { sessionFolder } from "./transcript/format.ts";

/** An answered turn, as code that can run again. */
export interface Draft {
  session: string;
  /** The id of its prompt's event. */
  id: number;
  at: number;
  prompt: string;
  /** The files and URLs that the prompt named and the code uses. */
  inputs: DraftInput[];
  steps: DraftStep[];
  effects: { name: string; summary: string; access: Access[] }[];
  /** All that its calls were granted. */
  access: Access[];
  profiles: InputProfile[];
  /** What the index has of it. A draft without keys is never offered. */
  keys?: DraftKeys;
  /** The user has kept this job, or been told that they can. */
  suggested?: boolean;
}

export interface DraftInput {
  name: string;
  /** The names of a table's columns. */
  columns?: string[];
}

export interface DraftStep {
  code: string;
  output: string;
  /** It threw, after defining something that a later step uses. */
  threw?: boolean;
}

/** Hashes, each list as one string with a space on either side of each hash. */
export interface DraftKeys {
  words: string;
  /** The endings of its files, and the patterns of its URLs. */
  formats: string;
  columns: string;
}

export type DraftName = Pick<Draft, "session" | "id">;

/** What the host answered, as wire JSON, by the function's name and the fingerprint of its arguments. */
export type Recording = Record<string, string>;

const INDEX_FOLDER = "cache/drafts";
/** Its name changes with the way in which keys are made. */
const INDEX = `${INDEX_FOLDER}/1.tsv`;
const DRAFT_KEY = /^sessions\/([^/]+)\/drafts\/(\d+)\.json$/;

const folderOf = (session: string) => `${sessionFolder(session)}/drafts`;
const keyOf = ({ session, id }: DraftName) => `${folderOf(session)}/${id}.json`;
/** Only a session's last turn can be kept, so a session has one recording. */
const recordingKey = (session: string) => `${folderOf(session)}/reads.json`;

export const draftLabel = ({ session, id }: DraftName): string => `${session}:${id}`;

export function indexLine({ session, id, keys }: Draft): string {
  return keys ? [keys.words, keys.formats, keys.columns, session, id].join("\t") : "";
}

export function parseIndexLine(line: string): DraftName & DraftKeys {
  const [words, formats = "", columns = "", session = "", id] = line.split("\t");
  return { words, formats, columns, session, id: Number(id) };
}

export class Drafts {
  constructor(private readonly store: Store) {}

  /** One that is damaged, or of a newer format, is merely absent. */
  async read(name: DraftName): Promise<Draft | undefined> {
    const fields = parseJson(await readText(this.store, keyOf(name)) ?? "");
    if (!isRecord(fields) || fields.format !== FORMAT) return undefined;
    const { format: _format, ...draft } = fields;
    const lists = [draft.inputs, draft.steps, draft.effects, draft.access, draft.profiles];
    return lists.every(Array.isArray) ? { ...draft, session: name.session, id: name.id } as Draft : undefined;
  }

  /** A `recording` is for reads that the transcript lacks, since they were made outside the session. */
  async add(draft: Draft, recording?: Recording): Promise<void> {
    if (recording) await this.store.write(recordingKey(draft.session), JSON.stringify({ id: draft.id, recording }));
    await this.update(draft);
    if (!draft.keys) return;
    await withLock(this.store, "drafts", async () => {
      // An index that was deleted meanwhile is built again, with this draft, by the next search.
      const isBuilt = (await this.store.list(INDEX_FOLDER)).some(({ key }) => key === INDEX);
      if (isBuilt) await this.store.append(INDEX, `\n${indexLine(draft)}`);
    });
  }

  update(draft: Draft): Promise<void> {
    return this.store.write(keyOf(draft), JSON.stringify({ format: FORMAT, ...draft }) + "\n");
  }

  async recording(name: DraftName): Promise<Recording> {
    const fields = parseJson(await readText(this.store, recordingKey(name.session)) ?? "");
    return isRecord(fields) && fields.id === name.id ? fields.recording as Recording : {};
  }

  /** Newest first. */
  async list(): Promise<Draft[]> {
    const drafts: Draft[] = [];
    for (const name of await this.#names("sessions")) {
      const draft = await this.read(name);
      if (draft) drafts.push(draft);
    }
    return drafts.sort((a, b) => b.at - a.at);
  }

  /** Takes labels, as `draftLabel` gives them. It removes all of them or none. */
  async remove(labels: string[]): Promise<void> {
    const known = new Map((await this.#names("sessions")).map((name) => [draftLabel(name), name]));
    const unknown = labels.find((label) => !known.has(label));
    if (unknown) throw new LambkinError("not_found", `There is no draft ${unknown}. List the drafts for their ids.`);
    await this.#remove(labels.map((label) => known.get(label)!));
  }

  /** Removes those of a session's turns that began after the event `to`. */
  async removeAfter(session: string, to: number): Promise<void> {
    await this.#remove((await this.#names(folderOf(session))).filter(({ id }) => id > to));
  }

  /** The lines of the index, oldest first. */
  async index(): Promise<string[]> {
    const text = await readText(this.store, INDEX) ?? await withLock(this.store, "drafts", async () => {
      const built = (await this.list()).reverse().map(indexLine).filter(Boolean).join("\n");
      await this.store.write(INDEX, built).catch(() => {});
      return built;
    });
    return text.split("\n").filter(Boolean);
  }

  /** Drops the lines that `isStale` picks. */
  prune(isStale: (line: string) => boolean): Promise<void> {
    return withLock(this.store, "drafts", async () => {
      const lines = (await readText(this.store, INDEX))?.split("\n");
      if (lines) await this.store.write(INDEX, lines.filter((line) => !isStale(line)).join("\n"));
    });
  }

  async #remove(names: DraftName[]): Promise<void> {
    for (const name of names) {
      if (Object.keys(await this.recording(name)).length) await this.store.remove(recordingKey(name.session));
      await this.store.remove(keyOf(name));
    }
    const labels = new Set(names.map(draftLabel));
    if (names.length) await this.prune((line) => labels.has(draftLabel(parseIndexLine(line))));
  }

  async #names(folder: string): Promise<DraftName[]> {
    return (await this.store.list(folder)).flatMap(({ key }) => {
      const [, session, id] = DRAFT_KEY.exec(key) ?? [];
      return session ? [{ session, id: Number(id) }] : [];
    });
  }
}
