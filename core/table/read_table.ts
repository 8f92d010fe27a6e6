import { decodeText } from "../encoding.ts";

export type Cell = string | number | boolean | null;
export interface Table {
  columns: { name: string; type: string }[];
  rows: Cell[][];
  summary: string;
  warnings: string[];
}

export async function readTable(bytes: Uint8Array, _name: string, _options?: unknown): Promise<Table> {
  const { default: Papa } = await import("papaparse");
  const [header = [], ...rows] = Papa.parse<string[]>(decodeText(bytes).text, { skipEmptyLines: true }).data;
  return {
    columns: header.map((name) => ({ name, type: "text" })),
    rows,
    summary: `${rows.length} rows`,
    warnings: [],
  };
}
