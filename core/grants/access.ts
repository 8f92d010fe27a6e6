/** What a grant covers. */
import { isRecord } from "../../memory/json.ts";
import type { Access, Risk } from "../capability.ts";
import { hostCovers } from "./hosts.ts";

export const KINDS: Access["kind"][] = ["read", "write", "net", "get", "run", "mcp", "page"];
export const RISKS: Risk[] = ["read", "write", "dangerous"];
/** The resource of a grant that covers its whole kind. */
export const ALL = "*";

/** Resources by kind, as in `--allow-KIND=…`; `true` is all of them. */
export type Grants = { [Kind in Access["kind"]]?: string[] | boolean };

export interface Grant extends Access {
  /** The risk of the call that it was approved for, which is the most that it covers. Without one, it covers any. */
  risk?: Risk;
}

export const isHostKind = (kind: Access["kind"]): boolean => kind === "net" || kind === "get" || kind === "page";

export function covers(grant: Grant, { kind, resource }: Access, risk: Risk): boolean {
  if (grant.kind !== kind && !(grant.kind === "net" && kind === "get")) return false;
  if (grant.risk && RISKS.indexOf(grant.risk) < RISKS.indexOf(risk)) return false;
  if (grant.resource === ALL && !grant.risk || grant.resource === resource) return true;
  if (kind === "read" || kind === "write") return isWithin(resource, grant.resource);
  // Only an owner writes patterns: an approval names one resource, whatever characters are in it.
  return isHostKind(kind) && !grant.risk && hostCovers(grant.resource, resource);
}

/** Whether a real path is a folder or lies in it. Paths on disk are absolute; in a browser they start from ".". */
export function isWithin(path: string, folder: string): boolean {
  if (folder === ".") return !/^(\/|[a-z]:\/)/i.test(path);
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : folder + "/");
}

export const isSame = (a: Access, b: Access): boolean => a.kind === b.kind && a.resource === b.resource;

/** The flag that grants an access, ready to paste into a shell. */
export function flagOf({ kind, resource }: Access): string {
  if (resource === ALL) return `--allow-${kind}`;
  const plain = /^[\p{L}\p{N}_./:@+-]+$/u.test(resource);
  return `--allow-${kind}=${plain ? resource : `'${resource.replaceAll("'", "'\\''")}'`}`;
}

/** What is wrong with a value that should be `Grants`, to follow its name in a sentence. */
export function faultOfGrants(grants: unknown): string | undefined {
  if (!isRecord(grants)) return 'must be an object such as {"read": ["data"], "get": ["example.com"]}';
  for (const [kind, given] of Object.entries(grants)) {
    if (!KINDS.includes(kind as Access["kind"])) return `has no kind "${kind}"; the kinds are ${KINDS.join(", ")}`;
    const listed = Array.isArray(given) && given.every((resource) => typeof resource === "string" && resource);
    if (!listed && given !== undefined && typeof given !== "boolean") {
      return `needs a list of names for "${kind}", or true for all`;
    }
  }
}
