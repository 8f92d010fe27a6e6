/** A chart as the bytes of a picture file. */
import { LambkinError } from "../../../memory/errors.ts";
import { joinBytes, toBytes } from "../../../memory/store.ts";
import type { HostTools } from "../fs/host_tools.ts";
import { checkChart } from "./spec.ts";
import { chartSvg } from "./svg.ts";

/** A PNG has this many pixels for each of the chart's, so that it is sharp on a dense screen and in print. */
const PNG_SCALE = 2;
const PNG_HEADER_BYTES = 33;
/** The PNG text "Software: Lambkin", with its length and checksum. It tells an earlier chart from a user's picture. */
const SOFTWARE_CHUNK = Uint8Array.fromHex("0000001074455874536f667477617265004c616d626b696e5f374ee8");

/** `format` is "svg" or "png". Without `tools`, a PNG is drawn by the page. */
export async function chartFile(spec: unknown, format: string, tools?: HostTools): Promise<Uint8Array> {
  const svg = chartSvg(checkChart(spec));
  if (format === "svg") return toBytes(svg);
  const png = await (tools?.svgToPng ?? drawInPage)(svg, PNG_SCALE);
  return joinBytes([png.subarray(0, PNG_HEADER_BYTES), SOFTWARE_CHUNK, png.subarray(PNG_HEADER_BYTES)]);
}

async function drawInPage(svg: string, scale: number): Promise<Uint8Array> {
  const refusal = new LambkinError(
    "not_available",
    "A PNG takes a page that allows data: pictures. Save the chart as .svg.",
  );
  if (typeof Image === "undefined") throw refusal;
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode().catch(() => Promise.reject(refusal));
  const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
  canvas.getContext("2d")!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return await (await canvas.convertToBlob()).bytes();
}
