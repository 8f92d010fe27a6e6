/** `fs.write`, `fs.append` and `fs.remove`. */
import type { Action, Call } from "../../capability.ts";
import { count } from "../../../memory/text.ts";
import { badArgument, optionsArgument, quote } from "../arguments.ts";
import { diff } from "./diff.ts";
import { decodeText, encodeText, type TextForm, textFormOf, withLineEndsOf } from "./encoding.ts";
import { kindOf, promisesBinary } from "./file_kind.ts";
import { type Files, firstChunk } from "./files.ts";
import { encodingArgument, encodingOptions, isFileAt, refuseArchived, sourceOf, targetOf } from "./source.ts";

/** Past this, a preview shows the new text and not a diff. */
const DIFF_BYTES = 1_000_000;

const isWorkbook = (path: unknown) => /\.xls[xm]$/i.test(String(path));
const isRows = (data: unknown) => typeof data === "object" && data !== null && !(data instanceof Uint8Array);
const chartFormatOf = (path: unknown) => /\.(svg|png)$/i.exec(String(path))?.[1].toLowerCase();

const UTF8: TextForm = { encoding: "utf-8", bom: false };

/** Models ask to append as in Deno (`{ append: true }`), Node (`{ flag: "a" }`) or Python (`"a"`). */
function writeOptions(given: unknown, name: string): { encoding?: string; append: boolean; sheet: unknown } {
  const spelled = typeof given === "string" && /^[awx]\+?$/.test(given) ? { flag: given } : encodingOptions(given);
  const { encoding, append, flag, sheet } = optionsArgument(spelled, name, ["encoding", "append", "flag", "sheet"]);
  if (flag != null && !/^[aw]\+?$/.test(String(flag))) {
    throw badArgument(
      `There is no flag ${quote(flag)}. fs.write replaces a file, and fs.append(path, text) adds to it.`,
    );
  }
  return { encoding: encodingArgument(encoding), append: Boolean(append) || String(flag).startsWith("a"), sheet };
}

export async function planWrite(files: Files, [path, data, options]: unknown[], call: Call): Promise<Action> {
  const { encoding, append, sheet } = writeOptions(options, "fs.write");
  if (append) return planAppend(files, [path, data, options], call);
  if (sheet != null || isWorkbook(path) && isRows(data)) {
    return planWorkbook(files, path, data, { sheet, append }, call);
  }
  const place = targetOf(files, path);
  const { real, name } = place;
  const { secrets } = call;
  const bytes = await encode(files, data, String(path), encoding);
  const old = sourceOf(files, path, call, { raw: true });

  /** Text that replaces text is saved as that was, since other programs may count on it. */
  async function encodeLikeOld(text: string): Promise<Uint8Array> {
    const form = await firstChunk(old.chunks()).then((start) => textFormOf(start)).catch(() => UTF8);
    if (form.encoding === "utf-8") return form.bom ? encodeText(text.replace(/^\ufeff/, ""), form) : bytes;
    const kept = await Promise.try(() => encodeText(text.replace(/^\ufeff/, ""), form)).catch(() => undefined);
    if (kept) call.note(`${name} stays ${form.encoding}. { encoding: "utf-8" } would convert it.`, { routine: true });
    else call.note(`${name} was ${form.encoding}, which cannot hold the new text, and is now UTF-8.`);
    return kept ?? bytes;
  }

  return {
    summary: `write ${name}`,
    access: [{ kind: "write", resource: real }],
    async preview() {
      const found = await files.stat(real);
      const size = `${count(bytes.length, "byte")}, ${
        found ? `replacing ${count(found.bytes, "byte")}` : "a new file"
      }`;
      if (data instanceof Uint8Array) return size;
      if (typeof data !== "string" && (kindOf(bytes) || chartFormatOf(path))) {
        return `${size}\n${JSON.stringify(data).replaceAll("},{", "},\n{")}`;
      }
      const { text } = decodeText(bytes, encoding ?? "utf-8");
      if (bytes.length + (found?.bytes ?? 0) > DIFF_BYTES) return `${size}\n${text}`;
      const before = found ? await old.bytes().then((whole) => decodeText(whole).text).catch(() => undefined) : "";
      const changes = before === undefined ? undefined : await diff(before, text);
      return `${size}\n${changes || text}`;
    },
    async run() {
      const replaces = await isFileAt(files, place, call);
      // A file that holds a key reads as its placeholder, so writing it back would lose the key.
      if (replaces && secrets.namedIn(typeof data === "string" ? data : bytes).length) {
        const whole = await old.bytes();
        if (secrets.scrubValue(whole) !== whole) {
          throw badArgument(`${name} holds a secret, which this would replace with its placeholder. Use fs.patch.`);
        }
      }
      const saved = replaces && typeof data === "string" && !encoding ? await encodeLikeOld(data) : bytes;
      await files.write(real, saved);
      return { path: name, bytes: saved.length };
    },
  };
}

export function planAppend(files: Files, [path, data, options]: unknown[], call: Call): Action | Promise<Action> {
  const place = targetOf(files, path);
  const { real, name } = place;
  const { encoding, sheet } = writeOptions(options, "fs.append");
  if (sheet != null || isWorkbook(path) && isRows(data)) {
    return planWorkbook(files, path, data, { sheet, append: true }, call);
  }
  if (typeof data !== "string" && !(data instanceof Uint8Array) || isWorkbook(path)) {
    throw badArgument(
      'Only text or bytes can be appended, as in fs.append(path, JSON.stringify(row) + "\\n"). ' +
        "An .xlsx file takes rows; for a CSV, append lines of text with the file's own separator.",
    );
  }

  /** Text in the form of the file's first piece, so that a long log costs no more than a short one. */
  async function encodeLikeStart(text: string): Promise<Uint8Array> {
    const start = await firstChunk(sourceOf(files, path, call, { raw: true }).chunks());
    if (!start.length) return encode(files, text, name, encoding);
    const old = decodeText(start, encoding, name);
    return encodeText(withLineEndsOf(old.text, text), { encoding: old.encoding, bom: false });
  }

  return {
    summary: `append to ${name}`,
    access: [{ kind: "write", resource: real }],
    preview: () => typeof data === "string" ? data.replace(/^(?=.)/gm, "+") : count(data.length, "byte"),
    async run() {
      const continues = await isFileAt(files, place, call) && typeof data === "string";
      const bytes = await (continues ? encodeLikeStart(data) : encode(files, data, name, encoding));
      await files.append(real, bytes);
      return { path: name, bytes: bytes.length };
    },
  };
}

/** What is saved depends on the workbook that is there when the change's turn comes. */
async function planWorkbook(
  files: Files,
  path: unknown,
  rows: unknown,
  options: { sheet: unknown; append: boolean },
  call: Call,
): Promise<Action> {
  const place = targetOf(files, path);
  const { real, name } = place;
  const { checkWorkbook, writeTable } = await import("../table/write_table.ts");
  checkWorkbook(rows, String(path), options);
  const isEdit = options.append || options.sheet != null;
  const part = options.sheet == null ? "" : `the sheet ${quote(options.sheet)} of `;
  return {
    summary: `${options.append ? "append to" : "write"} ${part}${name}`,
    access: [{ kind: "write", resource: real }],
    async preview() {
      const found = await files.stat(real);
      const fate = isEdit
        ? "keeping the other sheets"
        : `replacing all its sheets (${count(found?.bytes ?? 0, "byte")})`;
      return `${found ? fate : "a new file"}\n${JSON.stringify(rows).replaceAll("},{", "},\n{")}`;
    },
    async run() {
      const reading = await isFileAt(files, place, call)
        ? sourceOf(files, path, call, { raw: true }).bytes()
        : undefined;
      const old = await (isEdit ? reading : reading?.catch(() => undefined));
      const notes: string[] = [];
      const bytes = await writeTable(rows, String(path), { ...options, old, note: (text) => notes.push(text) });
      await files.write(real, bytes);
      if (notes.length > 0) call.note(`${name}: ${notes.join(" ")}`);
      return { path: name, bytes: bytes.length };
    },
  };
}

export function planRemove(files: Files, [path, options]: unknown[], call: Call): Action {
  if (options != null) throw badArgument("fs.remove takes one path. To clear a folder, remove what fs.list gives.");
  const place = targetOf(files, path, { keepLink: true });
  const { real, name } = place;
  return {
    summary: `remove ${name}`,
    access: [{ kind: "write", resource: real }],
    async run() {
      place.confirm();
      await refuseArchived(files, place, call);
      return await files.remove(real);
    },
  };
}

async function encode(files: Files, data: unknown, path: string, encoding: string | undefined): Promise<Uint8Array> {
  if (data instanceof Uint8Array) return data;
  if (data == null) throw badArgument("fs.write needs data: text, bytes, rows or a chart.");
  if (typeof data === "string") {
    const bytes = encodeText(data, { encoding: encoding ?? "utf-8", bom: /^utf-16/i.test(encoding ?? "") });
    if (promisesBinary(path) && !kindOf(bytes)) throw badArgument(whyNotText(path));
    return bytes;
  }
  const chartFormat = chartFormatOf(path);
  if (chartFormat) return await (await import("../chart/chart_file.ts")).chartFile(data, chartFormat, files.tools);
  if (encoding && !/^utf-?8$/i.test(encoding)) throw badArgument("Rows are saved as UTF-8; an encoding is for text.");
  return await (await import("../table/write_table.ts")).writeTable(data, path);
}

function whyNotText(path: string): string {
  const extension = path.slice(path.lastIndexOf(".")).toLowerCase();
  const start = `Text saved as ${path} would not be a ${extension} file, and nothing would open it as one.`;
  if (/xls|ods/.test(extension)) return `${start} An .xlsx file is written from rows: fs.write(path, rows).`;
  if (/png|jp|gif|webp|bmp|tif/.test(extension)) {
    return `${start} For a chart, fs.write("chart.png", spec) takes what show.chart does; SVG text goes in .svg.`;
  }
  return `${start} Save it as .html, .md or .txt, or pass the file's bytes.`;
}
