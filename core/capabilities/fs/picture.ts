/** Pictures and pages of PDFs, scaled for a model. */
import { LambkinError } from "../../../memory/errors.ts";
import { toBytes } from "../../../memory/store.ts";
import type { Picture } from "../../../memory/transcript/events.ts";
import { badArgument } from "../arguments.ts";
import { damaged, kindOf, wrongKind } from "./file_kind.ts";

export interface PictureOptions {
  /** What messages call the file. */
  name?: string;
  /** Which page of a PDF, from 1. */
  page?: number;
  password?: string;
}

/** Providers shrink or refuse what has a longer side than this. */
const MAX_SIDE = 1568;
/** A larger PNG is a photograph, for which JPEG is several times smaller. */
const MAX_PNG_BYTES = 1_000_000;
const JPEG_QUALITY = 0.85;

/** Whether bytes are a picture that `toPicture` takes. It takes a PDF too. */
export function isPicture(bytes: Uint8Array): boolean {
  return ["png", "jpeg", "picture"].includes(kindOf(bytes) ?? "");
}

/** A PNG, JPEG, GIF, WebP or BMP, or a page of a PDF. It is encoded anew, so a photo's place and time stay behind. */
export async function toPicture(bytes: Uint8Array, options: PictureOptions = {}): Promise<Picture> {
  const { name = "The file", page = 1, password } = options;
  const kind = kindOf(bytes);
  if (kind === "pdf") {
    const { drawPdfPage } = await import("./pdf.ts");
    return await encode(await createImageBitmap(await drawPdfPage(bytes, { name, page, password }, MAX_SIDE)), true);
  }
  if (!isPicture(bytes)) throw wrongKind(bytes, name, "a picture or a PDF");
  if (page !== 1) throw badArgument(`${name} is a picture, and has no page ${page}.`);
  // Resizing while decoding would apply a photo's rotation to the wrong sides.
  const full = await createImageBitmap(new Blob([toBytes(bytes)])).catch(() => {
    throw new LambkinError("bad_file", `${damaged(name).message} If it is whole, it has too many pixels: shrink it.`);
  });
  const scale = MAX_SIDE / Math.max(full.width, full.height);
  if (scale >= 1) return await encode(full, kind !== "jpeg");
  const [resizeWidth, resizeHeight] = [full.width, full.height].map((side) => Math.max(1, Math.round(side * scale)));
  const scaled = await createImageBitmap(full, { resizeWidth, resizeHeight, resizeQuality: "medium" });
  full.close();
  return await encode(scaled, kind !== "jpeg");
}

async function encode(bitmap: ImageBitmap, preferPng: boolean): Promise<Picture> {
  const { width, height } = bitmap;
  const canvas = new OffscreenCanvas(width, height);
  // Deno's canvas has no 2D context.
  canvas.getContext("bitmaprenderer")!.transferFromImageBitmap(bitmap);
  const png = preferPng && await canvas.convertToBlob({ type: "image/png" });
  if (png && png.size <= MAX_PNG_BYTES) return { bytes: await png.bytes(), mediaType: "image/png", width, height };
  const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: JPEG_QUALITY });
  return { bytes: await jpeg.bytes(), mediaType: "image/jpeg", width, height };
}
