import { type FileMetaData, parquetMetadata, parquetRead, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { MB } from "../../../limits.ts";
import {
  type Cell,
  checkSize,
  checkTextSize,
  damaged,
  type Grid,
  inBlocks,
  type ReadLimits,
  type Row,
} from "../grid.ts";
import { type Report, TableError, type TableOptions } from "../report.ts";

/** A row group is unpacked whole. */
const MAX_GROUP_BYTES = 512 * MB;

export function readParquet(bytes: Uint8Array, _: TableOptions, limits: ReadLimits, report: Report): Grid {
  const file = new Uint8Array(bytes).buffer;
  let metadata: FileMetaData;
  let fields: SchemaElement[];
  try {
    metadata = parquetMetadata(file);
    fields = parquetSchema(metadata).children.map(({ element }) => element);
  } catch {
    damaged("Parquet");
  }
  report.layout.format = "parquet";
  report.guesses.add("Parquet");
  let textBytes = 0;

  /** Whole numbers that a double cannot hold become text, and so do bytes, in hexadecimal. */
  function plain(value: unknown, field?: SchemaElement): Cell {
    if (typeof value === "string") checkTextSize(textBytes += value.length, limits);
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (typeof value === "number") {
      return Number.isFinite(value) ? field?.type === "FLOAT" ? shortestFloat(value) : value : null;
    }
    if (typeof value !== "object" || value === null) return (value ?? null) as Cell;
    if (value instanceof Date) return dateText(value, field);
    if (value instanceof Uint8Array) return plain(value.toHex());
    if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, (item) => plain(item));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)]));
  }

  async function* blocks(): AsyncGenerator<Row[]> {
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      checkSize(Number(group.num_rows), fields.length);
      if (group.total_byte_size > MAX_GROUP_BYTES) {
        const what = `A row group unpacks to over ${MAX_GROUP_BYTES / MB} MB`;
        throw new TableError("too_large", { what, remedy: "write the file with smaller ones" });
      }
      const rowEnd = rowStart + Number(group.num_rows);
      let rows: unknown[][] = [];
      await parquetRead({ file, metadata, compressors, rowStart, rowEnd, onComplete: (all) => rows = all })
        .catch(() => damaged("Parquet"));
      yield* inBlocks(
        rows.map((row, r) => ({ cells: fields.map((field, i) => plain(row[i], field)), line: rowStart + r + 1 })),
      );
      rowStart = rowEnd;
    }
  }
  return { names: fields.map(({ name }) => name), blocks: blocks(), typed: true };
}

/** A 32-bit 0.1 would otherwise show as 0.10000000149011612. */
function shortestFloat(value: number): number {
  const short = Number(value.toPrecision(7));
  return Math.fround(short) === value ? short : value;
}

function dateText(date: Date, field: SchemaElement | undefined): Cell {
  const iso = date.toJSON()?.replace(".000Z", "Z") ?? null;
  const type = field?.logical_type;
  if (type?.type === "DATE" || field?.converted_type === "DATE") return iso && iso.slice(0, -10);
  const isLocal = field?.type === "INT96" || type?.type === "TIMESTAMP" && !type.isAdjustedToUTC;
  return iso && isLocal ? iso.slice(0, -1) : iso;
}
