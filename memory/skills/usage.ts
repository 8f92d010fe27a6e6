/** How each skill has fared, and what its owner has said of it. Kept apart, so that a call never rewrites a skill. */
import { type Document, openDocument } from "../json_file.ts";
import { isRecord } from "../json.ts";
import type { Store } from "../store.ts";

export interface Usage {
  /** A use is one eval that called it. */
  calls?: number;
  failures?: number;
  usedAt?: number;
  /** The last uses of the code with the fingerprint `hash`, oldest first: "." returned and "x" failed. */
  recent?: string;
  hash?: string;
  pinned?: boolean;
  /** It was imported, and no call has returned here yet. */
  untried?: boolean;
}

export interface Use {
  name: string;
  hash: string;
  failed: boolean;
}

type Table = Record<string, Usage>;

const RECENT_USES = 6;
const FAILURES = 3;

export function openUsage(store: Store): Document<{ skills: Table }> {
  return openDocument(store, "skill-history/usage.json", {
    empty: () => ({ skills: {} }),
    valid: ({ skills }) => isRecord(skills) && Object.values(skills).every(isRecord),
  });
}

/** A skill's row, made if need be. A skill may well be called `constructor`. */
export function rowOf(table: Table, name: string): Usage {
  if (!Object.hasOwn(table, name)) {
    Object.defineProperty(table, name, { value: {}, enumerable: true, configurable: true });
  }
  return table[name];
}

export function addUse(usage: Usage, { hash, failed }: Use): void {
  usage.calls = (usage.calls ?? 0) + 1;
  usage.failures = (usage.failures ?? 0) + Number(failed);
  usage.usedAt = Date.now();
  usage.recent = ((usage.hash === hash ? usage.recent : "") + (failed ? "x" : ".")).slice(-RECENT_USES);
  usage.hash = hash;
  if (!failed) delete usage.untried;
}

/** A change to the code gives a skill a clean record, and so do two uses in a row that return. */
export function isFailing({ recent = "", hash }: Usage, currentHash: string): boolean {
  return hash === currentHash && recent.replaceAll(".", "").length >= FAILURES && !recent.endsWith("..");
}
