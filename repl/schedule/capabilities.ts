/** `job.*`: the little that a job keeps from one run to the next. */
import { badArgument, textArgument } from "../../core/capabilities/arguments.ts";
import type { Capability } from "../../core/capability.ts";
import { MB } from "../../core/limits.ts";
import { LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import { isRecord } from "../../memory/json.ts";
import { count } from "../../memory/text.ts";
import { once } from "./once.ts";
import { changeState, commitMarks, type JobState, readState, type Scope, SEEN_ITEMS } from "./state.ts";

/** The order of an object's keys is no difference. */
function identityOf(item: unknown): string {
  const sorted = (_: string, value: unknown) =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value;
  return fingerprint(JSON.stringify(item ?? null, sorted));
}

export function jobCapabilities(scope: Scope): Capability[] {
  return [unseen, once, get, set].map((make) => ({ ...make(scope), listing: scope.job ? "signature" : "name" }));
}

const unseen = (scope: Scope): Capability => ({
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
  plan([ids], { evaluation }) {
    if (!Array.isArray(ids) || ids.some((id) => id == null)) {
      throw badArgument("An item has no such field, so it cannot be told from others.");
    }
    if (ids.length > SEEN_ITEMS) {
      throw new LambkinError("limit", `job.unseen takes up to ${count(SEEN_ITEMS, "item")}.`);
    }
    return {
      summary: `note ${count(ids.length, "item")} as seen`,
      idempotent: true,
      run: () => markSeen(ids, evaluation.id, scope),
    };
  },
});

/** Gives the places of those that are new. What an earlier eval of this run was given still is, since that may have failed. */
async function markSeen(ids: unknown[], evalId: string, scope: Scope): Promise<number[]> {
  const identities = ids.map(identityOf);
  const fresh: number[] = [];
  await changeState(scope, ({ marked = [], ...state }) => {
    const marking = state.marking?.evalId === evalId ? state.marking : { evalId, from: marked.length };
    const known = new Set([...state.seen, ...marked.slice(marking.from).flat()]);
    for (const [index, identity] of identities.entries()) {
      if (!known.has(identity)) fresh.push(index);
      known.add(identity);
    }
    const changed = { ...state, marking, marked: [...marked, identities] };
    return scope.job ? changed : commitMarks(changed);
  });
  return fresh;
}

const get = (scope: Scope): Capability => ({
  name: "job.get",
  signature: "job.get(key): unknown",
  doc: "What job.set kept, in this run or an earlier one, or undefined.",
  risk: "read",
  plan([given]) {
    const key = textArgument(given, "The key");
    async function run(): Promise<unknown> {
      const { values } = await readState(scope);
      return Object.hasOwn(values, key) ? values[key] : undefined;
    }
    return { summary: `get ${key}`, run };
  },
});

const set = (scope: Scope): Capability => ({
  name: "job.set",
  signature: "job.set(key, value) // kept for the next run",
  doc:
    "Keeps a JSON value, up to 1 MB in all. Each schedule has its own. A run that fails keeps it only if it followed an effect.",
  risk: "write",
  plan([given, value]) {
    const key = textArgument(given, "The key");
    function edit(state: JobState): JobState {
      const values = { ...state.values, [key]: value };
      if (JSON.stringify(values).length <= MB) return { ...scope.job && { before: state.values }, ...state, values };
      throw new LambkinError("limit", "A job keeps 1 MB at most. Write more than that to a file.");
    }
    return { summary: `set ${key}`, idempotent: true, run: () => changeState(scope, edit) };
  },
});
