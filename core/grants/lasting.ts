/** grants.json: what the user answered "always" to. */
import type { Store } from "../../memory/store.ts";
import type { Access } from "../capability.ts";
import { badFile, changeJson, readJson } from "../../memory/json_file.ts";
import { type Grant, isSame, KINDS, RISKS } from "./access.ts";

const KEY = "grants.json";

function grantsIn(store: Store, file: Record<string, unknown> | undefined): Grant[] {
  const grants = file?.grants ?? [];
  const sound = (grant: Grant | null) =>
    grant && KINDS.includes(grant.kind) && typeof grant.resource === "string" && grant.resource &&
    (grant.risk === undefined || RISKS.includes(grant.risk));
  if (Array.isArray(grants) && grants.every(sound)) return grants;
  throw badFile(store, KEY, "holds something that is not a grant");
}

function change(store: Store, edit: (grants: Grant[]) => Grant[]): Promise<void> {
  return changeJson(store, KEY, (file) => ({ format: 1, ...file, grants: edit(grantsIn(store, file)) }));
}

export async function listGrants(store: Store): Promise<Grant[]> {
  return grantsIn(store, await readJson(store, KEY));
}

export function keepGrants(store: Store, fresh: Grant[]): Promise<void> {
  return change(store, (grants) => [...grants.filter((old) => !fresh.some((grant) => isSame(grant, old))), ...fresh]);
}

/** False if there was no such grant. Agents that are open lose it too, at their next call. */
export async function revokeGrant(store: Store, access: Access): Promise<boolean> {
  if (!(await listGrants(store)).some((grant) => isSame(grant, access))) return false;
  await change(store, (grants) => grants.filter((grant) => !isSame(grant, access)));
  return true;
}
