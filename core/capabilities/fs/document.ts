/** The text of a PDF or a Word document. Each reader loads at its first use. */
import type { Call } from "../../capability.ts";
import { limitError, MB } from "../../limits.ts";
import { kindOf } from "./file_kind.ts";

/** While a PDF is laid out, each of its characters takes several times the room that it has in the result. */
const BYTES_PER_GLYPH = 4;

/** `bytes` are a PDF or a zip archive. */
export async function readDocument(
  bytes: Uint8Array,
  options: { name: string; page?: number; password?: string },
  call: Call,
): Promise<string> {
  const { name } = options;
  if (kindOf(bytes) === "zip") return await (await import("./docx.ts")).readDocx(bytes, name, call);
  function checkSize(characters: number): void {
    call.signal.throwIfAborted();
    if (characters * BYTES_PER_GLYPH <= call.limits.resultMb * MB) return;
    throw limitError(
      call.limits,
      "resultMb",
      (limit) => `${name} has too much text for ${limit}. Read a { page } at a time.`,
    );
  }
  return await (await import("./pdf.ts")).readPdf(bytes, { ...options, checkSize, warn: call.note });
}
