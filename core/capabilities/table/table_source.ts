/** A table that a snippet named, as `fs.table` and `sql` both open it. */
import { isRecord } from "../../../memory/json.ts";
import type { Access, Action, Call } from "../../capability.ts";
import type { TableReply } from "../../guest/fs_stubs.ts";
import { MB } from "../../limits.ts";
import type { Files } from "../fs/files.ts";
import { sourceOf } from "../fs/source.ts";
import { isBinaryTable, type TableInput } from "./formats.ts";
import type { ReadLimits } from "./grid.ts";
import { checkOptions } from "./options.ts";
import { readTable, scanTable } from "./read_table.ts";
import { noteFailure, noteTable, type TableOptions } from "./report.ts";

export interface TableSource {
  name: string;
  access: Access[];
  limits: ReadLimits;
  open(): Promise<{ input: TableInput; options: TableOptions }>;
}

export function planTable(files: Files, [given, options]: unknown[], call: Call): Action {
  const { name, access, limits, open } = tableSource(files, given, options, call);
  async function run(): Promise<TableReply> {
    try {
      const { input, options } = await open();
      const table = await readTable(input.bytes, input.name, options, limits);
      noteTable(call, name, table);
      return { columns: table.columns.map(({ name }) => name), rows: table.rows };
    } catch (error) {
      noteFailure(call, error);
      throw error;
    }
  }
  return { summary: `read ${name}`, access, run };
}

/** `given` is a path or bytes. */
export function tableSource(files: Files, given: unknown, givenOptions: unknown, call: Call): TableSource {
  const options = checkOptions(givenOptions);
  const file = sourceOf(files, given, call);
  const { name, access } = file;
  const limits = { signal: call.signal, maxBytes: call.limits.resultMb * MB };
  async function open() {
    const bytes = await file.bytes();
    // A key that a separator has cut into cells could no longer be found.
    const input = {
      name: name.replace(/\.gz$/i, ""),
      bytes: isBinaryTable(bytes) ? bytes : call.secrets.scrubValue(bytes),
    };
    const chosen = checkOptions(access[0] && await files.tableOptions?.(access[0].resource));
    if (Object.keys(chosen).length === 0) return { input, options };
    const merged = await withChoices(options, chosen, input, limits);
    const overruled = Object.keys(chosen).filter((key) => /^(?:dates|decimal|encoding)$/.test(key))
      .some((key) => merged[key as keyof TableOptions] !== chosen[key as keyof TableOptions]);
    const verdict = overruled ? "which the options of this call overrule" : "which apply unless a call overrules them";
    call.note(`${name}: the user chose the options ${JSON.stringify(chosen)}, ${verdict}.`, { routine: !overruled });
    return { input, options: merged };
  }
  return { name, access, limits, open };
}

/** Fills in a call's options from the user's. Those about lines and columns hold only for the table that the user saw. */
async function withChoices(
  options: TableOptions,
  chosen: TableOptions,
  input: TableInput,
  limits: ReadLimits,
): Promise<TableOptions> {
  const { header, types, ...general } = chosen;
  if ((options.sheet ?? options.table) !== undefined && (header ?? types) !== undefined) {
    const nameUnder = async ({ sheet, table }: TableOptions) => {
      const { description: { layout } } = await scanTable(input, { sheet, table, types: "text" }, limits, () => {});
      return layout.sheet ?? layout.table;
    };
    if (await nameUnder(options) !== await nameUnder(chosen)) return { ...general, ...options };
  }
  const hasSameColumns = (options.header ?? header) === header && options.separator === undefined;
  if (!hasSameColumns) return { ...general, header, ...options };
  return {
    ...chosen,
    ...options,
    ...isRecord(types) && isRecord(options.types) && { types: { ...types, ...options.types } },
  };
}
