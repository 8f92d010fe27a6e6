/** What some steps did to files, and what else they did, as data for any surface. */
import type { Event } from "../../memory/transcript/events.ts";
import { effectsOf } from "../../memory/transcript/steps.ts";
import type { State } from "../capabilities/fs/journal.ts";
import { contentOf, type Difference, type Steps, type Survey } from "./survey.ts";

export interface FileChange {
  /** As `fs` takes it. */
  path: string;
  kind: "file" | "link" | "folder";
  change: "added" | "removed" | "changed" | "moved";
  /** Where it was moved from. */
  from?: string;
  /** Something else has changed it too, so it cannot be undone. */
  conflict?: boolean;
  /** The hunks of a unified diff, or a line on what differs where that is not text. `undo` leaves it out. */
  diff?: string;
}

export interface Changes {
  files: FileChange[];
  /** What undo cannot take back, one line each: requests, programs, MCP calls, and files of which it has no copy. */
  stays: string[];
}

/** A file that left one path and came to another unchanged is one entry. */
export function listChanges({ files }: Steps, { differences }: Survey): [FileChange, Difference][] {
  const isSound = (one: Difference, state?: State) => !one.conflict && state?.kind === "file";
  const gone = differences.filter((one) => one.now?.kind === "absent" && isSound(one, one.before));
  const goneByContent = Map.groupBy(gone, ({ before }) => contentOf(before));
  const origins = new Map<Difference, Difference | undefined>();
  for (const added of differences.filter((one) => one.before.kind === "absent" && isSound(one, one.now))) {
    origins.set(added, goneByContent.get(contentOf(added.now!))?.shift());
  }
  const moved = new Set(origins.values());

  return differences.filter((one) => !moved.has(one)).map((difference) => {
    const { before, now, conflict } = difference;
    const path = files.display(difference.path);
    const origin = origins.get(difference);
    if (origin) return [{ path, kind: "file", change: "moved", from: files.display(origin.path) }, difference];
    const change = before.kind === "absent" ? "added" : now?.kind === "absent" ? "removed" : "changed";
    const kind = [now?.kind, before.kind].find((kind) => kind && kind !== "absent") ?? "file";
    return [{ path, kind: kind as FileChange["kind"], change, ...conflict && { conflict } }, difference];
  });
}

export function listStays({ events, files }: Steps, { unkept, inUse }: Survey): string[] {
  // What a sub-agent did is listed, and so the call that started it need not be.
  const own = withoutJournaledCalls(events).filter((event) => event.type !== "call" || event.name !== "agent");
  const effects = effectsOf(own).map(({ name, summary, status }) =>
    status === "failed" || status === "unknown" && name !== "agent"
      ? `${summary} (${status === "failed" ? "failed" : "outcome unknown"})`
      : summary
  );
  return [
    ...effects,
    ...events.flatMap((event) => event.type === "notice" && event.saved ? `the saved skill ${event.saved}` : []),
    ...unkept.map((path) => `the change to ${files.display(path)}, which was too large to keep, or unreadable`),
    ...inUse.map((path) => `the new folder ${files.display(path)}, which holds other files now`),
  ];
}

/** The file calls of an eval that logged no change remain. It ran in an older version, or came by a fork or an import. */
function withoutJournaledCalls(events: Event[]): Event[] {
  const evals: Event[][] = [[]];
  for (const event of events) {
    if (event.type === "eval") evals.push([]);
    evals.at(-1)!.push(event);
  }
  return evals.flatMap((own) =>
    own.some(({ type }) => type === "change") ? own.filter((one) => !isFileCall(one)) : own
  );
}

function isFileCall(event: Event): boolean {
  if (event.type !== "call" && event.type !== "delegated") return false;
  return Boolean(event.access?.length && event.access.every(({ kind }) => kind === "read" || kind === "write"));
}
