/** Turns the result of a host call into profiles of what it read. */
import type { InputProfile } from "../../../memory/input_profile.ts";
import { isRecord, parseJson } from "../../../memory/json.ts";
import { toBytes } from "../../../memory/store.ts";
import type { Call, Capability } from "../../capability.ts";
import type { TableReply } from "../../guest/fs_stubs.ts";
import { profileJson, profileLines, profileTable } from "./profile.ts";

export interface HostResult {
  name: string;
  args: unknown[];
  value: unknown;
}

/** A longer text is profiled by its start, and is not parsed. */
const TEXT_CHARS = 16 * 2 ** 20;

async function profileText(source: string, text: string, { whole = true } = {}): Promise<InputProfile[]> {
  const parsed = whole && text.length <= TEXT_CHARS;
  if (/^\s*[[{]/.test(text) && parsed) {
    const document = parseJson(text) ?? text.trim().split("\n").map(parseJson);
    const profiles = profileJson(source, document);
    if (profiles.length) return profiles;
  }
  if (!/\.[ct]sv(\?|$)/i.test(source)) return profileLines(source, text.slice(0, TEXT_CHARS));
  if (!parsed) return [];
  const { readTable } = await import("../../capabilities/table/read_table.ts");
  const { columns, rows } = await readTable(toBytes(text), "text.csv");
  return [profileTable(source, columns.map(({ name }) => name), rows as unknown[][])];
}

function profileReply(source: string, { columns, rows }: TableReply): InputProfile {
  return profileTable(source, columns, rows as unknown[][]);
}

/** `sql` gives only its result, so its files are read again by `table`, where that needs no question. */
async function profileSqlInputs(tables: unknown, table: Capability, call: Call): Promise<InputProfile[]> {
  const profiles: InputProfile[] = [];
  for (const path of Object.values(isRecord(tables) ? tables : {})) {
    if (typeof path !== "string") continue;
    const action = await table.plan([path], { ...call, note() {} });
    const granted = await Promise.all(action.access?.map((access) => call.isGranted(access, "read")) ?? []);
    if (granted.every(Boolean)) profiles.push(profileReply(path, await action.run() as TableReply));
  }
  return profiles;
}

/** `table` is `fs.table`, where there is one. Rejects if what was read does not parse as it should. */
export async function observe({ name, args, value }: HostResult, call: Call, table?: Capability) {
  const source = args[0] === "-" ? "the piped input" : String(args[0]);
  if (name === "fs.table") return [profileReply(source, value as TableReply)];
  if (name === "fs.read") return await profileText(source, value as string);
  if (name === "sql") return table ? await profileSqlInputs(args[1], table, call) : [];
  if (!isRecord(value)) return [];
  if (name === "fs.lines") return await profileText(source, String(value.text ?? ""), { whole: !args[2] });
  const { url, status, body } = value;
  if (name !== "fetch" || status !== 200 || typeof body !== "string" || /^\s*</.test(body)) return [];
  return await profileText(String(url), body);
}
