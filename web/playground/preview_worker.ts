/** Reads one file for its preview, off the page's thread, with the reader that `fs.table` uses. */
import { decodeText } from "../../core/capabilities/fs/encoding.ts";
import { readTable } from "../../core/capabilities/table/read_table.ts";
import { messageOf } from "../../memory/errors.ts";
import type { Grid } from "../ui/grid.ts";

export interface Preview {
  grid?: Grid;
  table?: { columns: { name: string }[] };
  text?: string;
  summary?: string;
  warnings: string[];
}

const TEXT_CHARS = 20_000;

async function previewOf(bytes: Uint8Array, path: string, options: unknown): Promise<Preview> {
  const warnings: string[] = [];
  if (/\.([ct]sv|txt|tab|dat|xls[xm]?|(nd)?jsonl?)$/i.test(path)) {
    try {
      const { columns, rows, ...read } = await readTable(bytes, path, options);
      const isProse = columns.length < 2 && /txt$/i.test(path);
      if (!isProse) return { grid: { columns: columns.map(({ name }) => name), rows }, table: { columns }, ...read };
    } catch (error) {
      if (!/txt$/i.test(path)) warnings.push(messageOf(error));
    }
  }
  const text = await Promise.try(() => decodeText(bytes).text.slice(0, TEXT_CHARS)).catch(() => undefined);
  return { text: text?.includes("\0") ? undefined : text, warnings };
}

addEventListener(
  "message",
  async ({ data }: MessageEvent) => postMessage(await previewOf(data.bytes, data.path, data.options)),
);
