/** What a grant covers. */
import { isRecord } from "../../memory/json.ts";
import type { Access, Risk } from "../capability.ts";
import { hostCovers } from "./hosts.ts";

export const KINDS: Access["kind"][] = ["read", "write", "net", "get", "run", "mcp", "page", "env"];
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

const isPathKind = (kind: Access["kind"]) => kind === "read" || kind === "write";

export function covers(grant: Grant, { kind, resource, only }: Access, risk: Risk): boolean {
  if (grant.kind !== kind && !(grant.kind === "net" && kind === "get")) return false;
  if (grant.risk && RISKS.indexOf(grant.risk) < RISKS.indexOf(risk)) return false;
  if (grant.only && !startsWith(only, grant.only)) return false;
  if (grant.resource === ALL && !grant.risk || grant.resource === resource) return true;
  if (isPathKind(kind)) return isWithin(resource, grant.resource);
  // Only an owner writes patterns: an approval names one resource, whatever characters are in it.
  return isHostKind(kind) && !grant.risk && hostCovers(grant.resource, resource);
}

/** An empty start stands for no arguments at all, since it would otherwise match every command. */
function startsWith(words: string[] | undefined, start: string[]): boolean {
  if (!words) return false;
  return start.length ? start.every((word, index) => words[index] === word) : !words.length;
}

/** Whether a real path is a folder or lies in it. Paths on disk are absolute; in a browser they start from ".". */
export function isWithin(path: string, folder: string): boolean {
  if (folder === ".") return !/^(\/|[a-z]:\/)/i.test(path);
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : folder + "/");
}

export const accessKey = ({ kind, resource, only }: Access): string => JSON.stringify([kind, resource, only]);
export const isSame = (a: Access, b: Access): boolean => accessKey(a) === accessKey(b);
export const distinct = (list: Access[]): Access[] => [...new Map(list.map((one) => [accessKey(one), one])).values()];

/** Whether revoking `named` takes back a grant. To name a program or a server is to name its commands and tools too. */
export function isNamedBy(grant: Access, named: Access): boolean {
  return isSame(named.only ? grant : { ...grant, only: undefined }, named);
}

/** The next wider grant: a path's folder unless that is a whole disk, a command's program, or a tool's server. */
export function widen(access: Access): Access {
  const { kind, resource, only } = access;
  if (only) return { kind, resource };
  if (!isPathKind(kind)) return access;
  const folder = /^(.*)\//s.exec(resource)?.[1] ?? ".";
  return /^([a-z]:)?$/i.test(folder) ? access : { kind, resource: folder };
}

/** What an access covers, for people: `/data/a.csv`, `git status …`, `files.read_file`. */
export function describeResource({ kind, resource, only }: Access): string {
  if (!only) return resource;
  if (kind === "mcp") return `${resource}.${only.join(".")}`;
  return only.length ? `${commandText([resource, ...only])} …` : `${resource}, without arguments`;
}

export function commandText(words: string[]): string {
  return words.map((word) => /^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word)).join(" ");
}

/**
 * The arguments that an approval of a command is held to: the plain words that it starts with, such as `status` or
 * `run test`. A command that starts with an option or a file is held to all its arguments.
 */
export function commandPrefix(args: string[]): string[] {
  const words = args.findIndex((word) => !/^[a-z][a-z\d:-]*$/.test(word));
  return words > 0 ? args.slice(0, words) : args;
}

/** Reads KIND=RESOURCE, which is how a skill lists what it has used. */
export function parseAccess(text: string): Access {
  const [, kind, resource] = /^(\w*)=?(.*)/s.exec(text)!;
  return { kind, resource } as Access;
}

/** The flag that grants an access, ready to paste into a shell. It grants a whole program or server. */
export function flagOf({ kind, resource }: Access): string {
  if (resource === ALL) return `--allow-${kind}`;
  const plain = /^[\p{L}\p{N}_./:@+-]+$/u.test(resource);
  return `--allow-${kind}=${plain ? resource : `'${resource.replaceAll(",", ",,").replaceAll("'", "'\\''")}'`}`;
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
