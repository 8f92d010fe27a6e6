/** Sets the logged changes of some steps beside the files as they are now. It changes nothing. */
import { sha256 } from "../../memory/hash.ts";
import type { ChangeEntry, Event } from "../../memory/transcript/events.ts";
import { childOf, type Files, parentOf } from "../capabilities/fs/files.ts";
import { ABSENT, type Snapshot, snapshot, type State } from "../capabilities/fs/journal.ts";
import { isWithin } from "../grants/access.ts";

/** All that `diff` and `undo` need. */
export interface Steps {
  /** The events of the turns and direct evals in question, through the session's last. */
  events: Event[];
  /** Gives the bytes that `Call.logChange` kept, and throws if they are missing or damaged. */
  readBlob(hash: string): Promise<Uint8Array>;
  files: Files;
}

/** A path that is not as it was before the steps. */
export interface Difference {
  path: string;
  before: State;
  /** It is undefined for a file that cannot be read. */
  now?: State;
  /** Something other than the steps has changed it, between them or since. */
  conflict: boolean;
  /** What the file held before. It is read when needed, so that only one file is in memory at a time. */
  readBefore(): Promise<Uint8Array>;
}

export interface Survey {
  /** A folder comes before what is in it. */
  differences: Difference[];
  /** The paths of which no copy was kept. */
  unkept: string[];
  /** Folders that the steps made, and that now hold something else too. */
  inUse: string[];
}

type Change = Exclude<ChangeEntry, { unkept: true }>;

export async function survey(steps: Steps): Promise<Survey> {
  const changes = steps.events.filter((event) => event.type === "change");
  const unkept = [...new Set(changes.filter((change) => "unkept" in change).map(({ path }) => path))];
  const isKept = (change: ChangeEntry): change is Change => !unkept.some((path) => isWithin(change.path, path));
  const byPath = Map.groupBy((changes as ChangeEntry[]).filter(isKept), ({ path }) => path);

  const differences = new Map<string, Difference>();
  for (const path of [...byPath.keys()].sort()) {
    const obstacle = await obstacleAbove(steps.files, path);
    const now = obstacle ? { state: ABSENT } : await snapshot(steps.files, path);
    const difference = await compare(steps, path, byPath.get(path)!, now);
    if (!difference) continue;
    if (obstacle && differences.get(obstacle)?.before.kind !== "folder") {
      // In a browser the folder that comes back in place of a file is no entry of its own.
      difference.conflict ||= Boolean(steps.files.makeFolder) || !differences.has(obstacle);
    }
    differences.set(path, difference);
  }

  const inUse: string[] = [];
  for (const difference of [...differences.values()].reverse()) {
    const { path, before } = difference;
    if (before.kind === "folder" || difference.conflict || !await holdsOthers(steps.files, path, differences)) continue;
    if (before.kind !== "absent") difference.conflict = true;
    else if (differences.delete(path)) inUse.push(path);
  }
  return { differences: [...differences.values()], unkept, inUse };
}

/** A file or a link that stands where a folder above the path should. Nothing is read or written through it. */
async function obstacleAbove(files: Files, path: string): Promise<string | undefined> {
  const parent = parentOf(path);
  if (parent === path) return undefined;
  const higher = await obstacleAbove(files, parent);
  if (higher) return higher;
  const entry = await files.entry(parent);
  return entry && entry.kind !== "folder" ? parent : undefined;
}

/** Whether a folder is at the path, and holds anything that undoing will not remove. */
async function holdsOthers(files: Files, path: string, differences: Map<string, Difference>): Promise<boolean> {
  if (differences.get(path)?.now?.kind === "absent" && files.makeFolder) return false;
  if ((await files.entry(path))?.kind !== "folder") return false;
  for (const { name, folder } of await files.list(path)) {
    const child = childOf(path, name);
    const stays = folder && !files.makeFolder ? await holdsOthers(files, child, differences) : !differences.has(child);
    if (stays) return true;
  }
  return false;
}

/** A mode counts only where both states have one. */
function isSame(a: State, b: State): boolean {
  return contentOf(a) === contentOf(b) && (a.mode === undefined || b.mode === undefined || a.mode === b.mode);
}

export function contentOf(state: State): string {
  if (state.kind === "file") return `file ${state.hash}`;
  return state.kind === "link" ? `link ${state.target}` : state.kind;
}

/** Gives nothing if the path is as it was, which is also how an undo that was cut off skips what it has done. */
async function compare(
  { files, readBlob }: Steps,
  path: string,
  changes: Change[],
  now: Snapshot | undefined,
): Promise<Difference | undefined> {
  const [first] = changes;
  const replaced = changes.find((change) => "before" in change)?.before;
  const length = "appended" in first ? first.appended.offset : undefined;
  // An append keeps no copy: what was there is the start of the next copy that was kept, or of the file itself.
  async function readBefore(): Promise<Uint8Array> {
    const whole = replaced?.kind === "file" ? await readBlob(replaced.hash) : (await snapshot(files, path))?.bytes;
    return (whole ?? new Uint8Array()).subarray(0, length);
  }

  const before: State = "before" in first
    ? first.before
    : { kind: "file", hash: await sha256(await readBefore()), mode: ((replaced ?? now?.state) as State)?.mode };
  const isCutShort = length !== undefined && !replaced && (now?.bytes?.length ?? -1) < length;
  if (now && isSame(now.state, before) && !isCutShort) return undefined;
  const conflict = !now || !isHalfUndone(now.state, before, changes) && !await explains(changes, now, readBlob);
  return { path, before, now: now?.state, conflict, readBefore };
}

/** Undoing takes two steps to turn one kind of thing into another, or to make a folder that cannot be written to. */
function isHalfUndone(now: State, before: State, changes: Change[]): boolean {
  if (now.kind === "folder") return before.kind === "folder";
  const last = changes.at(-1)!;
  const left = "after" in last ? [last.before, last.after] : [];
  return now.kind === "absent" && left.some(({ kind }) => kind === "link" || kind !== "absent" && kind !== before.kind);
}

/**
 * Whether the changes alone lead to what is there now. It walks back through them, and allows for one that was logged
 * but then failed or was cut off.
 */
async function explains(changes: Change[], now: Snapshot, readBlob: Steps["readBlob"]): Promise<boolean> {
  let state = now.state;
  let bytes = now.bytes;
  let isHashed = true;
  for (const change of changes.toReversed()) {
    if (state.kind !== "file" && "appended" in change) return false;
    if (state.kind === "file" && "appended" in change) {
      const { offset, hash } = change.appended;
      bytes ??= await readBlob(state.hash);
      if (bytes.length === offset) continue;
      if (await sha256(bytes.subarray(offset)) !== hash || bytes.length < offset) return false;
      bytes = bytes.subarray(0, offset);
      isHashed = false;
    } else if ("after" in change) {
      if (state.kind === "file" && !isHashed) state = { ...state, hash: await sha256(bytes!) };
      if (!isSame(state, change.after) && !isSame(state, change.before)) return false;
      state = change.before;
      bytes = undefined;
      isHashed = true;
    }
  }
  return true;
}
