/** `job.*`: the little that a job keeps from one run to the next. */
import { badArgument, textArgument } from "../../core/capabilities/arguments.ts";
import type { Call, Capability } from "../../core/capability.ts";
import { badFile, changeJson, readJson } from "../../memory/json_file.ts";
import { MB } from "../../core/limits.ts";
import { count } from "../../memory/text.ts";
import { LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import { isRecord } from "../../memory/json.ts";
import type { Store } from "../../memory/store.ts";

export interface JobState {
  values: Record<string, unknown>;
  /** Fingerprints of what `job.unseen` was given, the most recent last. */
  seen: string[];
}

/** Where the state lives. */
export interface Keeper {
  read(call: Call): JobState | Promise<JobState>;
  change(edit: (state: JobState) => JobState, call: Call): void | Promise<void>;
}

const SEEN_ITEMS = 100_000;
const UNSCHEDULED = "schedules/unscheduled.json";

function stateIn(store: Store, key: string, { values = {}, seen = [] }: Record<string, unknown> = {}): JobState {
  if (isRecord(values) && Array.isArray(seen)) return { values, seen };
  throw badFile(store, key, "does not hold a job's state");
}

export async function readState(store: Store, key: string): Promise<JobState> {
  return stateIn(store, key, await readJson(store, key));
}

/** Outside a schedule there is one state for the home, so trying a skill out takes no news from its job. */
export const unscheduled = (store: Store): Keeper => ({
  read: () => readState(store, UNSCHEDULED),
  change: (edit) =>
    changeJson(store, UNSCHEDULED, (file) => ({ format: 1, ...edit(stateIn(store, UNSCHEDULED, file)) })),
});

/** The order of an object's keys is no difference. */
function identityOf(item: unknown): string {
  const sorted = (_: string, value: unknown) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value;
  return fingerprint(JSON.stringify(item ?? null, sorted));
}

export function jobCapabilities(keeper: Keeper, listing: Capability["listing"] = "name"): Capability[] {
  return [unseen, get, set].map((make) => ({ ...make(keeper), listing }));
}

const unseen = (keeper: Keeper): Capability => ({
  name: "job.unseen",
  signature: "job.unseen(items, idField?): items // those that no earlier run gave it",
  doc:
    "For what is new since last time. Items are told apart by one field, or by a function's result, or else as a whole.",
  risk: "write",
  guest: (call: (ids: unknown) => Promise<number[]>) =>
    async function unseen(items: Record<string, unknown>[], by?: string | ((item: unknown) => unknown)) {
      if (!Array.isArray(items)) throw new TypeError("job.unseen takes an array. Is an `await` missing?");
      const idOf = typeof by === "function" ? by : (item: typeof items[0]) => by === undefined ? item : item?.[by];
      return (await call(items.map((item) => idOf(item)))).map((index) => items[index]);
    },
  plan([ids], call) {
    if (!Array.isArray(ids) || ids.some((id) => id == null)) {
      throw badArgument("An item has no such field, so it cannot be told from others.");
    }
    if (ids.length > SEEN_ITEMS) {
      throw new LambkinError("limit", `job.unseen takes up to ${count(SEEN_ITEMS, "item")}.`);
    }
    return { summary: `note ${count(ids.length, "item")} as seen`, run: () => markSeen(ids, keeper, call) };
  },
});

/** Gives the places of those that are new. */
async function markSeen(ids: unknown[], keeper: Keeper, call: Call): Promise<number[]> {
  const fresh: number[] = [];
  await keeper.change((state) => {
    const seen = new Set(state.seen);
    for (const [index, identity] of ids.map(identityOf).entries()) {
      // Taking it out and putting it back makes it the most recent.
      if (!seen.delete(identity)) fresh.push(index);
      seen.add(identity);
    }
    return { ...state, seen: [...seen].slice(-SEEN_ITEMS) };
  }, call);
  return fresh;
}

const get = (keeper: Keeper): Capability => ({
  name: "job.get",
  signature: "job.get(key): unknown",
  doc: "What job.set kept, in this run or an earlier one, or undefined.",
  risk: "read",
  plan([given], call) {
    const key = textArgument(given, "The key");
    async function run(): Promise<unknown> {
      const { values } = await keeper.read(call);
      return Object.hasOwn(values, key) ? values[key] : undefined;
    }
    return { summary: `get ${key}`, run };
  },
});

const set = (keeper: Keeper): Capability => ({
  name: "job.set",
  signature: "job.set(key, value) // kept for the next run",
  doc: "Keeps a JSON value, up to 1 MB in all. Each schedule has its own; a scheduled run that fails keeps nothing.",
  risk: "write",
  plan([given, value], call) {
    const key = textArgument(given, "The key");
    function edit(state: JobState): JobState {
      const values = { ...state.values, [key]: value };
      if (JSON.stringify(values).length <= MB) return { ...state, values };
      throw new LambkinError("limit", "A job keeps 1 MB at most. Write more than that to a file.");
    }
    return { summary: `set ${key}`, run: () => keeper.change(edit, call) };
  },
});
