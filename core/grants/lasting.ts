/** grants.json: what the user answered "always" to. */
import { badFile, changeJson, readJson } from "../../memory/json_file.ts";
import type { Store } from "../../memory/store.ts";
import type { Access } from "../capability.ts";
import { type Grant, isNamedBy, isSame, KINDS, RISKS } from "./access.ts";

const KEY = "grants.json";

/**
 * Version 0.1 would take a grant of `git status` for one of `git`, and refuses the kind `env`. Such grants are listed
 * under `grants2`, which it leaves as it is and does not read.
 */
const isForEveryVersion = ({ kind, only }: Grant) => !only && kind !== "env";

function isGrant(grant: Grant | null): boolean {
  if (!grant || !KINDS.includes(grant.kind) || typeof grant.resource !== "string" || !grant.resource) return false;
  const { risk, only = [] } = grant;
  return (risk === undefined || RISKS.includes(risk)) && Array.isArray(only) &&
    only.every((word) => typeof word === "string");
}

function grantsIn(store: Store, file: Record<string, unknown> | undefined): Grant[] {
  return [file?.grants ?? [], file?.grants2 ?? []].flatMap((grants) => {
    if (Array.isArray(grants) && grants.every(isGrant)) return grants;
    throw badFile(store, KEY, "holds something that is not a grant");
  });
}

function change(store: Store, edit: (grants: Grant[]) => Grant[]): Promise<void> {
  return changeJson(store, KEY, (file) => {
    const { grants = [], grants2 } = Object.groupBy(
      edit(grantsIn(store, file)),
      (grant) => isForEveryVersion(grant) ? "grants" : "grants2",
    );
    return { format: 1, ...file, grants, grants2 };
  });
}

export async function listGrants(store: Store): Promise<Grant[]> {
  return grantsIn(store, await readJson(store, KEY));
}

export function keepGrants(store: Store, fresh: Grant[]): Promise<void> {
  return change(store, (grants) => [...grants.filter((old) => !fresh.some((grant) => isSame(grant, old))), ...fresh]);
}

/** False if there was no such grant. Agents that are open lose it too, at their next call. */
export async function revokeGrant(store: Store, access: Access): Promise<boolean> {
  if (!(await listGrants(store)).some((grant) => isNamedBy(grant, access))) return false;
  await change(store, (grants) => grants.filter((grant) => !isNamedBy(grant, access)));
  return true;
}
