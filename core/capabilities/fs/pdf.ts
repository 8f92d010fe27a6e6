/** The text and the pictures of a PDF's pages, through PDFium's C API. */
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";
import { LambkinError } from "../../../memory/errors.ts";
import { createQueue } from "../../../memory/queue.ts";
import { count } from "../../../memory/text.ts";
import { badArgument } from "../arguments.ts";
import { damaged } from "./file_kind.ts";
import { packageFile } from "./package_file.ts";
import { type Glyph, layOut, type Line, linesOf } from "./pdf_layout.ts";

type Pdfium = WrappedPdfiumModule & { pdfium: { HEAPU8: Uint8Array; HEAPF32: Float32Array; HEAPF64: Float64Array } };

interface PdfOptions {
  name: string;
  password?: string;
  /** From 1. */
  page?: number;
}

interface PdfTextOptions extends PdfOptions {
  /** Is told how many characters there are so far, and throws to stop the reading. */
  checkSize(characters: number): void;
  warn(text: string): void;
}

interface OpenPdf {
  pdfium: Pdfium;
  document: number;
  pageNumbers: number[];
}

const PASSWORD_ERROR = 4;
const SECURITY_ERROR = 5;
const BITMAP_BGRA = 4;
const DRAW_ANNOTATIONS = 0x01;
const DRAW_AS_RGBA = 0x10;
const WHITE = 0xffffffff;
/** A page is drawn at no more than this many pixels to the point. */
const MAX_ZOOM = 4;
/** The WASM memory never shrinks, so an instance that has grown past this is let go. */
const MAX_KEPT_BYTES = 128 * 2 ** 20;
/** A page that has a picture and fewer characters than this, such as a scanner's stamp, counts as scanned. */
const STAMP_CHARS = 40;
const IMAGE_OBJECT = 3;

let instance: Pdfium | undefined;
const oneAtATime = createQueue();

/** The text of every page, or of one, with each word where it stands. A form feed on a line of its own parts pages. */
export function readPdf(bytes: Uint8Array, options: PdfTextOptions): Promise<string> {
  const { name, checkSize, warn } = options;
  return withPdf(bytes, options, async (pdf) => {
    const { pdfium, document, pageNumbers } = pdf;
    const pages: Line[][] = [];
    const scanned: number[] = [];
    const garbled: number[] = [];
    let characters = 0;
    for (const number of pageNumbers) {
      // Flattening makes what was typed into a form a part of the page.
      if (pdfium.FPDF_GetFormType(document)) withPage(pdf, number, name, (page) => pdfium.FPDFPage_Flatten(page, 0));
      withPage(pdf, number, name, (page) => {
        const { glyphs, unmapped } = glyphsOf(pdfium, page);
        if (isScanned(pdfium, page, glyphs.length)) scanned.push(number);
        if (unmapped > glyphs.length / 10) garbled.push(number);
        pages.push(linesOf(glyphs));
        characters += glyphs.length;
      });
      checkSize(characters);
      // A long document must not keep a cancellation, or the screen, waiting.
      if (number % 8 === 0) await new Promise((resolve) => setTimeout(resolve));
    }
    const lookAt = (page: number) => `look(path, { page: ${page} }) shows`;
    if (!characters && scanned.length) {
      const size = count(pdfium.FPDF_GetPageCount(document), "page");
      throw new LambkinError(
        "scanned_file",
        `${name} (${size}) is scanned, and holds no text. ${lookAt(scanned[0])} a page.`,
      );
    }
    if (scanned.length) {
      warn(`${name} is scanned on ${listPages(scanned)}, whose text is missing. ${lookAt(scanned[0])} it.`);
    }
    if (garbled.length) {
      warn(
        `A font of ${name} does not say its letters, so ${listPages(garbled)} may be garbled. ${
          lookAt(garbled[0])
        } it.`,
      );
    }
    if (!pdfium.FPDF_DocumentHasValidCrossReferenceTable(document)) {
      warn(`${name} is damaged, and was read as far as it could be. If text is missing, download it again.`);
    }
    return layOut(pages);
  });
}

/** One page, the first by default, with a longer side of `maxSide` pixels at most. */
export function drawPdfPage(bytes: Uint8Array, options: PdfOptions, maxSide: number): Promise<ImageData> {
  return withPdf(bytes, options, (pdf) =>
    withPage(pdf, pdf.pageNumbers[0], options.name, (page) => {
      const { pdfium } = pdf;
      const sides = [pdfium.FPDF_GetPageWidthF(page), pdfium.FPDF_GetPageHeightF(page)];
      const zoom = Math.min(MAX_ZOOM, maxSide / Math.max(...sides));
      const [width, height] = sides.map((side) => Math.max(1, Math.round(side * zoom)));
      const bitmap = pdfium.FPDFBitmap_CreateEx(width, height, BITMAP_BGRA, 0, 0);
      pdfium.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
      pdfium.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, DRAW_ANNOTATIONS | DRAW_AS_RGBA);
      const start = pdfium.FPDFBitmap_GetBuffer(bitmap);
      const pixels = new Uint8ClampedArray(pdfium.pdfium.HEAPU8.subarray(start, start + width * height * 4));
      pdfium.FPDFBitmap_Destroy(bitmap);
      return new ImageData(pixels, width, height);
    }));
}

function withPdf<T>(bytes: Uint8Array, options: PdfOptions, use: (pdf: OpenPdf) => T | Promise<T>): Promise<T> {
  const { name, password, page } = options;
  return oneAtATime(async () => {
    const pdfium = instance ?? await startPdfium();
    // An instance that fails half way is in no known state, so it is kept only when all went well.
    instance = undefined;
    try {
      const address = pdfium.pdfium.wasmExports.malloc(bytes.length);
      if (!address) throw new LambkinError("limit", `${name} is too large to open. Split it.`);
      pdfium.pdfium.HEAPU8.set(bytes, address);
      const document = pdfium.FPDF_LoadMemDocument(address, bytes.length, password ?? "");
      if (!document) throw whyUnopened(pdfium.FPDF_GetLastError(), options);
      const length = pdfium.FPDF_GetPageCount(document);
      if (!length) throw damaged(name);
      if (page && page > length) throw badArgument(`${name} has ${count(length, "page")}, and no page ${page}.`);
      const result = await use({
        pdfium,
        document,
        pageNumbers: page ? [page] : Array.from({ length }, (_, i) => i + 1),
      });
      pdfium.FPDF_CloseDocument(document);
      pdfium.pdfium.wasmExports.free(address);
      if (pdfium.pdfium.HEAPU8.length <= MAX_KEPT_BYTES) instance = pdfium;
      return result;
    } catch (error) {
      throw error instanceof WebAssembly.RuntimeError ? damaged(name) : error;
    }
  });
}

async function startPdfium(): Promise<Pdfium> {
  const { buffer: wasmBinary } = await packageFile(import.meta.resolve("@embedpdf/pdfium/pdfium.wasm"));
  const pdfium = await init({ wasmBinary, print() {}, printErr() {} });
  pdfium.PDFiumExt_Init();
  return pdfium as Pdfium;
}

function whyUnopened(error: number, { name, password }: PdfOptions): LambkinError {
  if (error !== PASSWORD_ERROR && error !== SECURITY_ERROR) return damaged(name);
  const remedy = error === SECURITY_ERROR ? "Save a copy without its protection" : "Pass its { password }";
  return new LambkinError(
    "locked_file",
    `${name} is locked${password ? ", and that password is wrong" : ""}. ${remedy}.`,
  );
}

function withPage<T>({ pdfium, document }: OpenPdf, number: number, name: string, use: (page: number) => T): T {
  const page = pdfium.FPDF_LoadPage(document, number - 1);
  if (!page) throw damaged(`Page ${number} of ${name}`);
  const result = use(page);
  pdfium.FPDF_ClosePage(page);
  return result;
}

/** Text that was turned into outlines is as unreadable as a photograph of it. */
function isScanned(pdfium: Pdfium, page: number, characters: number): boolean {
  const length = pdfium.FPDFPage_CountObjects(page);
  if (!characters) return length > 0;
  const isImage = (index: number) =>
    pdfium.FPDFPageObj_GetType(pdfium.FPDFPage_GetObject(page, index)) === IMAGE_OBJECT;
  return characters < STAMP_CHARS && Array.from({ length }, (_, index) => index).some(isImage);
}

/** A page's characters in the order of its content. Each is placed as if its line ran from left to right. */
function glyphsOf(pdfium: Pdfium, page: number): { glyphs: Glyph[]; unmapped: number } {
  const text = pdfium.FPDFText_LoadPage(page);
  const memory = pdfium.pdfium;
  const scratch = memory.wasmExports.malloc(40);
  const glyphs: Glyph[] = [];
  let unmapped = 0;
  let spaced = false;
  for (let index = 0, length = pdfium.FPDFText_CountChars(text); index < length; index++) {
    const code = pdfium.FPDFText_IsHyphen(text, index) ? 0x2d : pdfium.FPDFText_GetUnicode(text, index);
    const character = code > 0x10ffff ? "\ufffd" : String.fromCodePoint(code);
    if (/\s/.test(character)) {
      spaced ||= !pdfium.FPDFText_IsGenerated(text, index);
      continue;
    }
    if (pdfium.FPDFText_HasUnicodeMapError(text, index)) unmapped++;
    pdfium.FPDFText_GetMatrix(text, index, scratch);
    const [a, b, c, d] = memory.HEAPF32.subarray(scratch / 4, scratch / 4 + 4);
    pdfium.FPDFText_GetLooseCharBox(text, index, scratch);
    const [left, top, right, bottom] = memory.HEAPF32.subarray(scratch / 4, scratch / 4 + 4);
    pdfium.FPDFText_GetCharOrigin(text, index, scratch, scratch + 8);
    const [x, y] = memory.HEAPF64.subarray(scratch / 8, scratch / 8 + 2);
    // A slight tilt, as a scan's text layer has, counts as none.
    const direction = Math.round(Math.atan2(b, a) / (Math.PI / 12)) * (Math.PI / 12);
    const [cos, sin] = [Math.cos(direction), Math.sin(direction)];
    const along = [left * cos + bottom * sin, right * cos + top * sin];
    glyphs.push({
      text: /\p{Cc}/u.test(character) ? "\ufffd" : character,
      spaced,
      direction: (Math.round(direction * 180 / Math.PI) + 360) % 360,
      left: Math.min(...along),
      right: Math.max(...along),
      baseline: x * sin - y * cos,
      size: Math.abs(pdfium.FPDFText_GetFontSize(text, index)) * Math.hypot(c, d) || 1,
    });
    spaced = false;
  }
  memory.wasmExports.free(scratch);
  pdfium.FPDFText_ClosePage(text);
  return { glyphs, unmapped };
}

function listPages(numbers: number[]): string {
  return `page${numbers.length > 1 ? "s" : ""} ${numbers.slice(0, 10).join(", ")}${numbers.length > 10 ? ", …" : ""}`;
}
