/** A Word document as Markdown. */
import mammoth from "mammoth";
import { LambkinError } from "../../../memory/errors.ts";
import { joinBytes, toText } from "../../../memory/store.ts";
import { count, paragraphs } from "../../../memory/text.ts";
import type { Call } from "../../capability.ts";
import { limitError, MB } from "../../limits.ts";
import { find, parseHtml, textOf } from "../net/html.ts";
import { pageToMarkdown } from "../net/markdown.ts";
import { damaged, wrongKind } from "./file_kind.ts";
import { openZip, type ZipFolder, type ZipNode } from "./zip.ts";

/** Parsed, XML takes many times its size, so a document may have only this share of the limit on a result. */
const XML_SHARE = 1 / 4;
const STYLES = ["p[style-name='Title'] => h1:fresh", "comment-reference => sup"];

/** `bytes` are a zip archive. If it is no Word document, the error says what it is. */
export async function readDocx(bytes: Uint8Array, name: string, call: Call): Promise<string> {
  const slice = (offset: number, length: number) => bytes.subarray(offset, offset + length);
  const root = await openZip({ name, size: bytes.length, slice, warn() {} });
  if (!root.has("word") || !root.has("[Content_Types].xml")) throw notADocument(root, bytes, name);
  const margins = await checkParts(root, name, call);

  let pictures = 0;
  const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: String(++pictures) }));
  // The library takes `buffer` in Deno, and `arrayBuffer` in a browser.
  const input = { buffer: bytes, arrayBuffer: bytes } as unknown as { arrayBuffer: ArrayBuffer };
  const { value, messages } = await mammoth.convertToHtml(input, { convertImage, styleMap: STYLES })
    .catch(() => Promise.reject(damaged(name)));
  const text = pageToMarkdown(value, new URL("about:blank"), { all: true });
  const holdsPictures = `look shows each of fs.list(${JSON.stringify(`${name}/word/media`)})`;
  if (pictures && !text) {
    throw new LambkinError("scanned_file", `${name} holds pictures, and no text. ${holdsPictures}.`);
  }
  if (pictures) call.note(`${name} has ${count(pictures, "picture")}: ${holdsPictures}.`, { routine: true });
  if (messages.some(({ message }) => /oMath/.test(message))) {
    call.note(`The equations of ${name} are left out. Save it as PDF to read them.`);
  }
  return paragraphs(text, ...margins);
}

function notADocument(root: ZipFolder, bytes: Uint8Array, name: string): LambkinError {
  const refusal = (truth: string) => new LambkinError("binary_file", `${name} is not text: it is ${truth}.`);
  if (root.has("xl") || /\.ods$/i.test(name)) return refusal("a workbook; fs.table reads it");
  if (root.has("ppt") || root.has("mimetype")) {
    return refusal("an office document of another kind; save it as PDF or .docx");
  }
  return wrongKind(bytes, name, "text", "binary_file");
}

/**
 * The library unpacks without a limit, so each part is first shown to be no larger than it says. It also passes over the
 * pages' headers and footers, whose texts this gives.
 */
async function checkParts(root: ZipFolder, name: string, { limits }: Call): Promise<Set<string>> {
  const filesIn = (folder: ZipFolder): [string, ZipNode][] =>
    [...folder].flatMap(([part, node]) => node.children ? filesIn(node.children) : [[part, node]]);
  const parts = filesIn(root);
  const sizeOf = (wanted: RegExp) => parts.reduce((sum, [part, { bytes }]) => sum + (wanted.test(part) ? bytes : 0), 0);
  if (Math.max(sizeOf(/\.(xml|rels)$/i) / XML_SHARE, sizeOf(/^/) / 2) > limits.resultMb * MB) {
    throw limitError(limits, "resultMb", (limit) => `${name} unpacks to too much for ${limit}. Save it as PDF.`);
  }
  const margins = new Set<string>();
  for (const [part, { chunks }] of parts) {
    const pieces = await Array.fromAsync(chunks!());
    const margin = /^(header|footer)\d*\.xml$/.exec(part)?.[1];
    if (!margin) continue;
    const lines = find(parseHtml(toText(joinBytes(pieces))), "w:p").map((line) =>
      find(line, "w:t").map(textOf).join("")
    );
    if (lines.join("").trim()) margins.add(`Page ${margin}: ${lines.join(" ").trim()}`);
  }
  return margins;
}
