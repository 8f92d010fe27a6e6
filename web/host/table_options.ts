/** How the user chose to have a file read as a table. The choice is kept beside the file, for every reader. */
import { readJson } from "../../memory/json_file.ts";
import type { Store } from "../../memory/store.ts";

const FOLDER = "table-options";

/** The options of `fs.table`, which checks them. */
type TableOptions = Record<string, unknown>;

export async function readTableOptions(store: Store, path: string): Promise<TableOptions | undefined> {
  return (await readJson(store, `${FOLDER}/${path}`))?.options as TableOptions | undefined;
}

/** Without options, the file is read as it would be unasked. */
export function writeTableOptions(store: Store, path: string, options?: object): Promise<void> {
  const key = `${FOLDER}/${path}`;
  return options ? store.write(key, JSON.stringify({ format: 1, options })) : store.remove(key);
}
