import { initWasm, Resvg } from "@resvg/resvg-wasm";
// From source, Deno fetches only the packages that are imported.
import "dejavu-fonts-ttf/package.json" with { type: "json" };
import { packageFile } from "../../core/capabilities/fs/package_file.ts";
import { lazy } from "../../core/capability.ts";
import { LambkinError } from "../../memory/errors.ts";

/** The letters that the font lacks, and would draw as empty boxes. */
const UNDRAWN = /[^\P{L}\p{sc=Latn}\p{sc=Grek}\p{sc=Cyrl}\p{sc=Armn}\p{sc=Geor}\p{sc=Hebr}\p{sc=Arab}\p{sc=Zyyy}]+/u;

const loadFont = lazy(async () => {
  const font = await packageFile(import.meta.resolve("dejavu-fonts-ttf/ttf/DejaVuSansCondensed.ttf"));
  await initWasm(await packageFile(import.meta.resolve("@resvg/resvg-wasm/index_bg.wasm")));
  return font;
});

export async function svgToPng(svg: string, scale: number): Promise<Uint8Array> {
  const [undrawn] = UNDRAWN.exec(svg) ?? [];
  if (undrawn) {
    throw new LambkinError("bad_chart", `The font for PNG has no letters for "${undrawn}". Save the chart as .svg.`);
  }
  const font = { fontBuffers: [await loadFont()] };
  const drawing = new Resvg(svg, { font, fitTo: { mode: "zoom", value: scale } });
  const image = drawing.render();
  try {
    return image.asPng();
  } finally {
    image.free();
    drawing.free();
  }
}
