/** The user's files: the folder of the home that `fs` sees. */
import { MB } from "../../core/limits.ts";
import { LambkinError } from "../../memory/errors.ts";
import { type Store, type StoredKey, withLock } from "../../memory/store.ts";
import { FILES } from "../host/platform.ts";
import { download } from "../ui/download.ts";

const MAX_MB = 256;
const MAX_FILES = 2000;

const keyOf = (path: string): string => `${FILES}/${path}`;

/** Those at the top first, and the newest first. */
export async function listFiles(store: Store): Promise<(StoredKey & { path: string })[]> {
  return (await store.list(FILES)).map((file) => ({ ...file, path: file.key.slice(FILES.length + 1) }))
    .sort((a, b) => Number(a.path.includes("/")) - Number(b.path.includes("/")) || b.modifiedMs - a.modifiedMs);
}

/** A file on its way into the home. `path` has its folders, if it came in one. */
export interface Upload {
  path: string;
  file: Blob;
}

export const uploadOf = (file: File): Upload => ({ path: file.webkitRelativePath || file.name, file });

/** All that was dropped, with the files in its folders. It must be called during the drop event. */
export async function droppedFiles({ items, files }: DataTransfer): Promise<Upload[]> {
  const entries = [...items].filter(({ kind }) => kind === "file").map((item) => item.webkitGetAsEntry());
  const plain = [...files].map(uploadOf);
  const uploads: Upload[] = [];
  async function walk(entry: FileSystemEntry): Promise<void> {
    if (entry.isFile) {
      const file = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
      return checkCount(uploads.push({ path: entry.fullPath.slice(1), file }));
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const next = () => new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    for (let batch = await next(); batch.length; batch = await next()) {
      for (const inner of batch) if (!inner.name.startsWith(".")) await walk(inner);
    }
  }
  for (const [i, entry] of entries.entries()) {
    if (entry?.isDirectory) await walk(entry);
    else uploads.push(plain[i]);
  }
  if (!uploads.length) throw new LambkinError("not_found", "That folder has no files in it.");
  return uploads;
}

/** What a paste holds that is better kept as a file: cells from a spreadsheet, else files or a picture. */
export function pastedFiles(clipboard: DataTransfer): Upload[] {
  const text = clipboard.getData("text/plain");
  // A cell with a line break in it is quoted.
  const lines = text.replace(/(?<=^|\t)"(?:[^"]|"")*"(?=\t|\r?$)/gm, "cell").replace(/\r?\n$/, "").split("\n");
  const widths = new Set(lines.map((line) => line.split("\t").length));
  const isCells = lines.length > 1 && widths.size === 1 && !widths.has(1) && lines.some((line) => /[^\t]\t/.test(line));
  if (isCells) return [{ path: "pasted.tsv", file: new Blob([text]) }];
  return text ? [] : [...clipboard.files].map(uploadOf);
}

function checkCount(files: number): void {
  if (files > MAX_FILES) throw new LambkinError("too_large", `That is over ${MAX_FILES} files. Zip them first.`);
}

/**
 * Gives the path of each file, and of each folder with a slash at its end. Banks call every export the same, so
 * another file or folder of that name is never replaced.
 */
export async function keepFiles(store: Store, uploads: Upload[]): Promise<string[]> {
  const wanted = uploads.filter(({ path }) => !path.includes("/."))
    .map(({ path, file }) => ({ path: path.normalize().replace(/[\\\p{Cc}]/gu, "_"), file }));
  checkCount(wanted.length);
  const large = wanted.find(({ file }) => file.size > MAX_MB * MB);
  if (large) throw new LambkinError("too_large", `${large.path} is over ${MAX_MB} MB. Split it first.`);
  const groups = Map.groupBy(wanted, (upload) => /^.*?\//.exec(upload.path)?.[0] ?? upload);
  return await withLock(store, FILES, async () => {
    const paths: string[] = [];
    for (const [top, group] of groups) {
      paths.push(await keepGroup(store, typeof top === "string" ? top : top.path, group));
    }
    return paths;
  });
}

/** Keeps one file, or the files of one folder, under the first name that is free or holds the same already. */
async function keepGroup(store: Store, name: string, group: Upload[]): Promise<string> {
  const existing = (await listFiles(store)).map(({ path }) => path);
  for (let copy = 1;; copy++) {
    const top = copy === 1 ? name : name.replace(/(?<=.)(\.[^./]*|\/)?$/, ` (${copy})$1`);
    const stem = top.replace(/\/$/, "");
    const there = existing.filter((path) => path === stem || path.startsWith(`${stem}/`));
    const place = ({ path }: Upload) => keyOf(top + path.slice(name.length));
    let isSame = there.length === group.length;
    for (const upload of group) isSame &&= sameBytes(await store.read(place(upload)), await bytesOf(upload));
    if (isSame) return top;
    if (there.length) continue;
    for (const upload of group) await store.write(place(upload), await bytesOf(upload));
    return top;
  }
}

export function sameBytes(old: Uint8Array | undefined, bytes: Uint8Array): boolean {
  return old?.length === bytes.length && old.every((byte, i) => byte === bytes[i]);
}

function bytesOf({ path, file }: Upload): Promise<Uint8Array> {
  return file.bytes().catch(() => {
    throw new LambkinError("unreadable", `${path} cannot be read. If it is a folder, drop it outside the form.`);
  });
}

export async function readFile(store: Store, path: string): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = await store.read(keyOf(path));
  if (!bytes) throw new LambkinError("not_found", `${path} has been deleted.`);
  return bytes;
}

export async function downloadFile(store: Store, path: string): Promise<void> {
  download(path, await readFile(store, path));
}
