/** `fs.read` and `fs.bytes`. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Action, Call } from "../../capability.ts";
import { badArgument, optionsArgument } from "../arguments.ts";
import { readDocument } from "./document.ts";
import { type Decoded, decodeText, encodingWarning } from "./encoding.ts";
import { isLockedOffice, kindOf, wrongKind } from "./file_kind.ts";
import type { Files } from "./files.ts";
import { encodingArgument, encodingOptions, pdfArguments, type Source, sourceOf } from "./source.ts";

/** Names that promise more than text. */
const DOCUMENTS: [extension: RegExp, description: string][] = [[/\.pdf$/i, "a PDF"], [/\.docx$/i, "a Word document"]];

export function planRead(files: Files, [path, given]: unknown[], call: Call): Action {
  const source = sourceOf(files, path, call);
  const { name, access } = source;
  const options = optionsArgument(encodingOptions(given), "fs.read", ["encoding", "page", "password"]);
  const encoding = encodingArgument(options.encoding);
  const pdfOptions = pdfArguments(options);
  pointToTable(source, call);

  async function run(): Promise<string> {
    const promised = DOCUMENTS.find(([extension]) => extension.test(name));
    const bytes = await source.bytes({ forHeap: !promised });
    const kind = kindOf(bytes);
    if (kind === "pdf") return await readDocument(bytes, { name, ...pdfOptions }, call);
    if (pdfOptions.page && !/\.pdf$/i.test(name)) throw badArgument(`Only a PDF has pages. Read ${name} without one.`);
    if (kind === "zip") return await readDocument(bytes, { name }, call);
    if (isLockedOffice(bytes)) {
      throw new LambkinError("locked_file", `${name} is locked. Save a copy without its password.`);
    }
    if (promised && !encoding) throw wrongKind(bytes, name, promised[1]);
    const decoded = decodeText(bytes, encoding, name);
    noteEncoding(name, decoded, call, encoding);
    return decoded.text;
  }
  return { summary: `read ${name}`, access, run };
}

export function planBytes(files: Files, [path]: unknown[], call: Call): Action {
  const { name, access, bytes } = sourceOf(files, path, call, { raw: true });
  return { summary: `read ${name}`, access, run: () => bytes({ forHeap: true }) };
}

/** Text in any other code page also comes out as Windows-1252, so that guess is mentioned. */
export function noteEncoding(name: string, decoded: Omit<Decoded, "bom">, call: Call, named?: string): void {
  const warning = encodingWarning(decoded);
  if (!warning && (named || decoded.encoding !== "windows-1252")) return;
  const what = warning ?? "It was read as Windows-1252";
  call.note(`${name}: ${what}. If it looks garbled, pass its { encoding }.`, { routine: !warning });
}

/** A model that splits a table's text by hand misreads separators, quotes and decimal marks without noticing. */
export function pointToTable({ name }: Source, call: Call): void {
  if (!call.evaluation.byModel || !/\.(csv|tsv)(\.gz)?$/i.test(name)) return;
  call.note(`For typed rows, whatever the separator and number style: await fs.table(${JSON.stringify(name)})`, {
    routine: true,
  });
}
