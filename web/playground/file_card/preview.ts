/** What a file's card shows of it. Each kind of file is read by the reader that the sandbox has for it. */
import { decodeText } from "../../../core/capabilities/fs/encoding.ts";
import { kindOf } from "../../../core/capabilities/fs/file_kind.ts";
import type { ZipFolder } from "../../../core/capabilities/fs/zip.ts";
import { failureOf } from "../../../memory/errors.ts";
import { isRecord, parseJson } from "../../../memory/json.ts";
import type { Store } from "../../../memory/store.ts";
import { count } from "../../../memory/text.ts";
import { readTableOptions } from "../../host/table_options.ts";
import type { Grid } from "../../ui/grid.ts";
import { size } from "../controls.tsx";
import { listFiles, readFile } from "../files.ts";
import type { TableReading } from "./table_worker.ts";

export interface Preview extends TableReading {
  summary: string;
  /** The files in a folder or an archive. */
  listing?: Grid;
  picture?: Uint8Array;
  text?: string;
  /** Lambkin wrote it, and can import it. */
  exported?: "skills" | "session";
}

const TEXT_CHARS = 20_000;
const TABLE_NAMES = /\.([ct]sv|tab|xls[xm]?|ods|parquet|sqlite3?|db|(nd)?jsonl?)$/i;
/** These hold a table as often as they hold anything else. */
const TEXT_NAMES = /\.(txt|dat)$/i;

/** A path that ends in a slash is a folder. */
export async function previewFile(store: Store, path: string): Promise<Preview> {
  if (path.endsWith("/")) {
    const inside = (await listFiles(store)).filter((file) => file.path.startsWith(path));
    return listing("Folder", inside.map((file) => [file.path.slice(path.length), file.bytes]));
  }
  const bytes = await readFile(store, path);
  const summary = size(bytes.length);
  const kind = kindOf(bytes);
  if (kind === "pdf" || kind === "png" || kind === "jpeg" || kind === "picture") return await picture(bytes, path);
  if (kind === "zip" && /\.zip$/i.test(path)) return await archive(bytes, path);
  const exported = /\.json$/i.test(path) && exportKind(bytes);
  if (exported) return { summary: `${exported === "skills" ? "Exported skills" : "An exported session"}`, exported };

  const text = kind ? undefined : startOfText(bytes);
  if (!TABLE_NAMES.test(path) && !TEXT_NAMES.test(path)) return { summary, text };
  const { table, failure } = await readInWorker(bytes, path, await readTableOptions(store, path));
  if (TEXT_NAMES.test(path) && !failure?.choices.length && (!table || isProse(table))) return { summary, text };
  return table ? { summary: table.summary, table } : { summary, failure, text };
}

/** A letter has commas too, but not as many on every line, and no column of numbers or dates. */
function isProse({ columns, layout, details }: NonNullable<TableReading["table"]>): boolean {
  if (columns.length < 2) return true;
  const isAllText = columns.every(({ type }) => type === "text");
  return isAllText && (layout.separator === "," || details.some(({ kind }) => kind === "ragged"));
}

function startOfText(bytes: Uint8Array): string | undefined {
  try {
    return decodeText(bytes).text.slice(0, TEXT_CHARS);
  } catch {
    return undefined;
  }
}

function exportKind(bytes: Uint8Array): Preview["exported"] {
  // An export is an object, so a long list of rows is not parsed on the page's thread.
  const data = bytes[0] === "{".charCodeAt(0) && parseJson(new TextDecoder().decode(bytes));
  if (!isRecord(data)) return undefined;
  return data.lambkin === "session" ? "session" : data.type === "lambkin-skills" ? "skills" : undefined;
}

async function readInWorker(bytes: Uint8Array<ArrayBuffer>, path: string, options: unknown): Promise<TableReading> {
  const worker = new Worker(new URL("./table_worker.ts", import.meta.url), { type: "module" });
  return await new Promise<TableReading>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => reject(new Error("The file is kept, but its preview failed. Reload the page."));
    worker.postMessage({ bytes, path, options }, [bytes.buffer]);
  }).finally(() => worker.terminate());
}

async function picture(bytes: Uint8Array, name: string): Promise<Preview> {
  const { toPicture } = await import("../../../core/capabilities/fs/picture.ts");
  const summary = `${kindOf(bytes) === "pdf" ? "PDF" : "Picture"}, ${size(bytes.length)}`;
  try {
    return { summary, picture: (await toPicture(bytes, { name })).bytes };
  } catch (error) {
    const { code, message } = failureOf(error);
    const detail = code === "locked_file" ? "It is locked. Save a copy without its password." : message;
    return { summary, failure: { detail, choices: [] } };
  }
}

async function archive(bytes: Uint8Array, name: string): Promise<Preview> {
  const { openZip } = await import("../../../core/capabilities/fs/zip.ts");
  const slice = (offset: number, length: number) => bytes.subarray(offset, offset + length);
  const filesIn = (folder: ZipFolder, above: string): [string, number][] =>
    [...folder].flatMap(([part, { children, bytes }]) =>
      children ? filesIn(children, `${above}${part}/`) : [[above + part, bytes] as [string, number]]
    );
  return listing("Zip archive", filesIn(await openZip({ name, size: bytes.length, slice, warn() {} }), ""));
}

function listing(kind: string, files: [path: string, bytes: number][]): Preview {
  const total = files.reduce((sum, [, bytes]) => sum + bytes, 0);
  const rows = files.sort(([a], [b]) => a.localeCompare(b, undefined, { numeric: true }));
  return {
    summary: `${kind}, ${count(files.length, "file")}, ${size(total)}`,
    listing: { columns: ["File", "Bytes"], rows },
  };
}
