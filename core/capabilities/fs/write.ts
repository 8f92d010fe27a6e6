/** `fs.write`, `fs.append` and `fs.remove`. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Action, Call } from "../../capability.ts";
import { count } from "../../../memory/text.ts";
import { badArgument, optionsArgument, quote } from "../arguments.ts";
import { diff } from "./diff.ts";
import { decodeText, detectEncoding, encodeText, withLineEndsOf } from "./encoding.ts";
import type { Files } from "./files.ts";
import { encodingArgument, type Place, sourceOf, targetOf } from "./source.ts";

/** Past this, a preview shows the new text and not a diff. */
const DIFF_BYTES = 1_000_000;

const isWorkbook = (path: unknown) => /\.xlsx$/i.test(String(path));

/** Models ask to append as in Deno (`{ append: true }`), Node (`{ flag: "a" }`) or Python (`"a"`). */
function writeOptions(given: unknown, name: string): { encoding?: string; append: boolean } {
  const spelled = typeof given === "string" ? { [/^[awx]\+?$/.test(given) ? "flag" : "encoding"]: given } : given;
  const { encoding, append, flag } = optionsArgument(spelled, name, ["encoding", "append", "flag"]);
  if (flag != null && !/^[aw]\+?$/.test(String(flag))) {
    throw badArgument(
      `There is no flag ${quote(flag)}. fs.write replaces a file, and fs.append(path, text) adds to it.`,
    );
  }
  return { encoding: encodingArgument(encoding), append: Boolean(append) || String(flag).startsWith("a") };
}

export async function planWrite(files: Files, [path, data, options]: unknown[], call: Call): Promise<Action> {
  const { encoding, append } = writeOptions(options, "fs.write");
  if (append) return planAppend(files, [path, data, options], call);
  const place = targetOf(files, path), { real, name } = place, { secrets } = call;
  const bytes = await encode(data, String(path), encoding);
  const oldText = () => sourceOf(files, path, call).bytes().then((old) => decodeText(old).text).catch(() => undefined);
  return {
    summary: `write ${name}`,
    access: [{ kind: "write", resource: real }],
    async preview() {
      const found = await files.stat(real), fate = found ? `replacing ${count(found.bytes, "byte")}` : "a new file";
      const size = `${count(bytes.length, "byte")}, ${fate}`;
      if (data instanceof Uint8Array) return size;
      if (isWorkbook(path)) return `${size}\n${JSON.stringify(data).replaceAll("},{", "},\n{")}`;
      const { text } = decodeText(bytes, encoding);
      if (bytes.length + (found?.bytes ?? 0) > DIFF_BYTES) return `${size}\n${text}`;
      const before = found ? await oldText() : "";
      const changes = before === undefined ? undefined : await diff(before, text);
      return `${size}\n${changes || text}`;
    },
    async run() {
      // A file that holds a key reads as its placeholder, so writing it back would lose the key.
      if (await exists(files, place) && secrets.namedIn(typeof data === "string" ? data : bytes).length) {
        const old = await sourceOf(files, path, call).bytes();
        if (secrets.scrubValue(old) !== old) {
          throw badArgument(`${name} holds a secret, which this would replace with its placeholder. Use fs.patch.`);
        }
      }
      await files.write(real, bytes);
      return { path: name, bytes: bytes.length };
    },
  };
}

export function planAppend(files: Files, [path, data, options]: unknown[], call: Call): Action {
  const place = targetOf(files, path), { real, name } = place, { encoding } = writeOptions(options, "fs.append");
  if (typeof data !== "string" && !(data instanceof Uint8Array) || isWorkbook(path)) {
    throw badArgument(
      'Only text or bytes can be appended, as in fs.append(path, JSON.stringify(row) + "\\n"). ' +
        "For a table, use fs.write(path, [...await fs.table(path), ...rows]).",
    );
  }

  /** Text in the form of the file's first piece, so that a long log costs no more than a short one. */
  async function encodeLikeStart(text: string): Promise<Uint8Array> {
    const { value: start } = await sourceOf(files, path, call).chunks().next();
    if (!start?.length) return encode(text, name, encoding);
    const form = { encoding: encoding ?? detectEncoding(start), bom: false };
    return encodeText(withLineEndsOf(decodeText(start, form.encoding).text, text), form);
  }

  return {
    summary: `append to ${name}`,
    access: [{ kind: "write", resource: real }],
    preview: () => typeof data === "string" ? data.replace(/^(?=.)/gm, "+") : count(data.length, "byte"),
    async run() {
      const continues = await exists(files, place) && typeof data === "string";
      const bytes = await (continues ? encodeLikeStart(data) : encode(data, name, encoding));
      await files.append(real, bytes);
      return { path: name, bytes: bytes.length };
    },
  };
}

export function planRemove(files: Files, [path, options]: unknown[]): Action {
  if (options != null) throw badArgument("fs.remove takes one path. To clear a folder, remove what fs.list gives.");
  const { real, name, confirm } = targetOf(files, path, { keepLink: true });
  return {
    summary: `remove ${name}`,
    access: [{ kind: "write", resource: real }],
    run() {
      confirm();
      return files.remove(real);
    },
  };
}

/** Whether there is a file at a place that is about to be written. Throws if none can be. */
async function exists(files: Files, { real, name, confirm }: Place): Promise<boolean> {
  confirm();
  const found = await files.stat(real);
  if (found?.folder) throw new LambkinError("file_failed", `${name} is a folder. Name a file in it.`);
  return found !== undefined;
}

async function encode(data: unknown, path: string, encoding: string | undefined): Promise<Uint8Array> {
  if (data instanceof Uint8Array) return data;
  if (data == null) throw badArgument("fs.write needs data: text, bytes or rows.");
  if (typeof data !== "string") {
    if (encoding) throw badArgument("Rows are saved as UTF-8; an encoding is for text.");
    return await (await import("../table/write_table.ts")).writeTable(data, path);
  }
  if (isWorkbook(path)) throw badArgument("An .xlsx file is written from rows, not text: fs.write(path, rows).");
  return encodeText(data, { encoding: encoding ?? "utf-8", bom: /^utf-16/i.test(encoding ?? "") });
}
