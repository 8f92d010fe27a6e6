/** Turns the result of a host call into profiles of what it read. */
import type { InputProfile } from "../../../memory/input_profile.ts";
import { isRecord, parseJson } from "../../../memory/json.ts";
import { toBytes } from "../../../memory/store.ts";
import type { TableAction } from "../../capabilities/table/table_source.ts";
import { type Access, type Call, type Capability, perEval } from "../../capability.ts";
import { isSame } from "../../grants/access.ts";
import type { TableReply } from "../../guest/fs_stubs.ts";
import { CellSample, profileColumn, profileJson, profileLines, profileTable } from "./profile.ts";

export interface HostResult {
  name: string;
  args: unknown[];
  value: unknown;
  /** What the call was allowed. */
  access: Access[];
  /** What it noted for the model, beyond the routine. */
  warning?: string;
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

/** The files that each eval has had scanned. */
const scannedIn = perEval(() => new Set<string>());

/** It holds a few cells of each column, so the file may be of any size. */
async function profileScan(source: string, action: TableAction): Promise<InputProfile> {
  const samples: CellSample[] = [];
  const { description, columns } = await action.scan((rows) => {
    for (const { cells: row } of rows) {
      const width = Math.max(row.length, samples.length);
      for (let index = 0; index < width; index++) (samples[index] ??= new CellSample()).add(row[index] ?? null);
    }
  });
  const profiles = columns.map(({ name, index, convert }) =>
    profileColumn(name, samples[index]?.cells.map(convert) ?? [])
  );
  const warning = description.warnings.join(" ") || undefined;
  return { source, kind: "table", rows: description.rowCount, columns: profiles, warning };
}

/** `sql` gives only its result, so its files are read again, if the call was allowed them or a grant covers them. */
async function profileSqlInputs({ args, access }: HostResult, table: Capability, call: Call): Promise<InputProfile[]> {
  const isAllowed = async (wanted: Access) =>
    access.some((one) => isSame(one, wanted)) || await call.isGranted(wanted, "read");
  const profiles: InputProfile[] = [];
  for (const given of Object.values(isRecord(args[1]) ? args[1] : {})) {
    if (given instanceof Uint8Array) continue;
    const { path, ...options } = isRecord(given) ? given : { path: given };
    const key = typeof path === "string" && JSON.stringify([path, options]);
    if (!key || scannedIn(call).has(key)) continue;
    scannedIn(call).add(key);
    const action = await table.plan([path, options], { ...call, note() {} }) as TableAction;
    const allowed = await Promise.all(action.access?.map(isAllowed) ?? []);
    if (allowed.every(Boolean)) profiles.push(await profileScan(path as string, action));
  }
  return profiles;
}

/** `table` is `fs.table`, where there is one. Rejects if what was read does not parse as it should. */
export async function observe(result: HostResult, call: Call, table?: Capability): Promise<InputProfile[]> {
  const { name, args, value } = result;
  const source = typeof args[0] !== "string" ? "the bytes" : args[0] === "-" ? "the piped input" : args[0];
  if (name === "fs.table") {
    const { columns, rows } = value as TableReply;
    return [{ ...profileTable(source, columns, rows as unknown[][]), warning: result.warning }];
  }
  if (name === "fs.read") return await profileText(source, value as string);
  if (name === "web.rows") return profileJson(source, value);
  if (name === "sql") return table ? await profileSqlInputs(result, table, call) : [];
  if (!isRecord(value)) return [];
  if (name === "fs.lines") return await profileText(source, String(value.text ?? ""), { whole: !args[2] });
  const { url, status, body } = value;
  if (name !== "fetch" || status !== 200 || typeof body !== "string" || /^\s*</.test(body)) return [];
  return await profileText(String(url), body);
}
