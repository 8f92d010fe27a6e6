/** The fs functions that change a file. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Queue } from "../../../memory/queue.ts";
import { toBytes } from "../../../memory/store.ts";
import type { Action, Call } from "../../capability.ts";
import { decodeText, encodeText } from "./encoding.ts";
import { count } from "../../text.ts";
import { badArgument, optionsArgument, textArgument } from "../arguments.ts";
import type { Files } from "./files.ts";
import { type Place, placeOf, sourceOf } from "./source.ts";

interface Target {
  files: Files;
  changes: Queue;
}

/** Past this, a preview shows the new text and not a diff. */
const DIFF_BYTES = 1_000_000;

function targetOf(files: Files, path: unknown, options?: { keepLink: boolean }): Place {
  if (path === "-") throw badArgument("Piped input cannot be changed. For output, end with the value or use show().");
  return placeOf(files, path, options);
}

export async function planWrite(
  { files, changes }: Target,
  [path, data, options]: unknown[],
  call: Call,
): Promise<Action> {
  const { real, name, confirm } = targetOf(files, path), { secrets } = call.runtime;
  const { encoding } = typeof options === "string"
    ? { encoding: options }
    : optionsArgument(options, "fs.write", ["encoding"]);
  const bytes = await encode(data, String(path), encoding);
  const old = () => sourceOf(files, path, call).bytes();
  return {
    summary: `write ${name}`,
    access: [{ kind: "write", resource: real }],
    async preview() {
      const found = await files.stat(real);
      const size = `${count(bytes.length, "byte")}, ${
        found ? `replacing ${count(found.bytes, "byte")}` : "a new file"
      }`;
      if (data instanceof Uint8Array) return size;
      if (/\.xlsx$/i.test(String(path))) return `${size}\n${JSON.stringify(data).replaceAll("},{", "},\n{")}`;
      const { text } = decodeText(bytes, encoding as string | undefined);
      if (bytes.length + (found?.bytes ?? 0) > DIFF_BYTES) return `${size}\n${text}`;
      const before = found ? await old().then((held) => decodeText(held).text).catch(() => undefined) : "";
      return `${size}\n${before !== undefined && await diff(before, text) || text}`;
    },
    run: () =>
      changes(async () => {
        confirm();
        const found = await files.stat(real);
        if (found?.folder) throw new LambkinError("file_failed", `${name} is a folder. Name a file in it.`);
        // A file that holds a key reads as its placeholder, so writing it back would lose the key.
        const named = found && typeof data === "string" ? secrets.namedIn(data) : [];
        const held = named.length ? new TextDecoder().decode(await old()) : "";
        if (secrets.scrub(held) !== held) {
          throw badArgument(`${name} holds a secret, which this would replace with its placeholder. Use fs.patch.`);
        }
        await files.write(real, bytes);
        return { path: name, bytes: bytes.length };
      }),
  };
}

async function encode(data: unknown, path: string, encoding: unknown): Promise<Uint8Array> {
  if (data instanceof Uint8Array) return data;
  if (data == null) throw badArgument("fs.write needs data: text, bytes or rows.");
  const label = encoding == null ? undefined : textArgument(encoding, "The encoding");
  if (typeof data !== "string") {
    if (label && !/^utf-?8$/i.test(label)) throw badArgument("Rows are saved as UTF-8; an encoding is for text.");
    return await (await import("../table/write_table.ts")).writeTable(data, path);
  }
  if (/\.xlsx$/i.test(path)) throw badArgument("An .xlsx file is written from rows, not text: fs.write(path, rows).");
  return label ? encodeText(data, { encoding: label, bom: /^utf-16/i.test(label) }) : toBytes(data);
}

export function planPatch({ files, changes }: Target, [path, given, fresh]: unknown[], call: Call): Action {
  const { real, name, confirm } = targetOf(files, path), { secrets } = call.runtime;
  const old = textArgument(given, "The text to replace");
  if (typeof fresh !== "string") throw badArgument('fs.patch(path, old, new) needs the new text; "" deletes the old.');

  async function patch(replacement: string) {
    const bytes = await sourceOf(files, path, call).bytes(), { text, ...form } = decodeText(bytes);
    const saved = encodeText(text, form);
    if (saved.length !== bytes.length || saved.some((byte, i) => byte !== bytes[i])) {
      throw new LambkinError("bad_encoding", `${name} mixes encodings, so a patch would change more. Use fs.write.`);
    }
    const [start, end] = onlyMatch(text, old, name, (part) => secrets.scrub(part));
    const lineEnd = /\r\n?|\n/.exec(text.slice(start))?.[0] ?? /\r\n?|\n/.exec(text)?.[0];
    const after = text.slice(0, start) + (lineEnd ? replacement.replace(/\r?\n/g, lineEnd) : replacement) +
      text.slice(end);
    return { text, after, form, line: lineAt(text, start) };
  }

  return {
    summary: `patch ${name}`,
    // Whether a patch matches tells what the file holds.
    access: [{ kind: "read", resource: real }, { kind: "write", resource: real }],
    async preview() {
      const { text, after } = await patch(fresh);
      return await diff(text, after) ?? `-${old}\n+${fresh}`;
    },
    run: () =>
      changes(async () => {
        confirm();
        const { after, form, line } = await patch(fresh);
        await files.write(real, encodeText(after, form));
        return { path: name, line };
      }),
  };
}

const lineAt = (text: string, index: number) => text.slice(0, index).split(/\r\n?|\n/).length;

/** Any line end matches any other. Nothing matches inside a secret, which the sandbox could otherwise spell out. */
function onlyMatch(text: string, old: string, name: string, scrub: (text: string) => string): [number, number] {
  const [first, ...others] = old.split(/\r?\n/), clean = scrub(text), matches: [number, number][] = [];
  const cutsSecret = (at: number) => scrub(text.slice(0, at)) + scrub(text.slice(at)) !== clean;
  const lineEnd = /\r\n?|\n/y;
  const endOf = (start: number) =>
    others.reduce((at, line) => {
      lineEnd.lastIndex = at;
      return at >= 0 && lineEnd.test(text) && text.startsWith(line, lineEnd.lastIndex)
        ? lineEnd.lastIndex + line.length
        : -1;
    }, start + first.length);

  for (
    let at = text.indexOf(first);
    at >= 0 && at < text.length && matches.length < 6;
    at = text.indexOf(first, at + 1)
  ) {
    const end = text[at - 1] === "\r" && text[at] === "\n" ? -1 : endOf(at);
    if (end >= 0 && (clean === text || !cutsSecret(at) && !cutsSecret(end))) matches.push([at, end]);
  }
  if (matches.length === 1) return matches[0];
  const lines = matches.slice(0, 5).map(([start]) => lineAt(text, start)).join(", ") +
    (matches.length > 5 ? ", …" : "");
  throw matches.length
    ? new LambkinError(
      "many_matches",
      `The text occurs more than once in ${name} (lines ${lines}). Include more of it.`,
    )
    : new LambkinError("no_match", `The text is not in ${name}. Read the file and copy it exactly, with its spaces.`);
}

/** A unified diff, or undefined if the two have too little in common to find one quickly. */
async function diff(before: string, after: string): Promise<string | undefined> {
  const { structuredPatch } = await import("diff");
  const patch = structuredPatch("", "", before, after, "", "", { context: 2, timeout: 500, stripTrailingCr: true });
  return patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.filter((line) => line[0] !== "\\"),
  ]).join("\n");
}

export function planRemove({ files, changes }: Target, [path, options]: unknown[]): Action {
  if (options != null) throw badArgument("fs.remove takes one path. To clear a folder, remove what fs.list gives.");
  const { real, name, confirm } = targetOf(files, path, { keepLink: true });
  return {
    summary: `remove ${name}`,
    access: [{ kind: "write", resource: real }],
    run: () => changes(() => (confirm(), files.remove(real))),
  };
}
