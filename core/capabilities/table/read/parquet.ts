import { type FileMetaData, parquetMetadata, parquetRead, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { MB } from "../../../limits.ts";
import {
  BLOCK_ROWS,
  type Cell,
  checkSize,
  checkTextSize,
  damaged,
  type Grid,
  type ReadLimits,
  type Row,
} from "../grid.ts";
import { type Report, TableError, type TableOptions } from "../report.ts";

/** A row group is unpacked whole. */
const MAX_GROUP_BYTES = 512 * MB;

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };

/** A `Date` would lose all below a millisecond. */
class Timestamp {
  constructor(readonly text: string) {}
}

const parsers = {
  timestampFromMilliseconds: (ticks: bigint) => new Timestamp(timeText(ticks, DIGITS.MILLIS)),
  timestampFromMicroseconds: (ticks: bigint) => new Timestamp(timeText(ticks, DIGITS.MICROS)),
  timestampFromNanoseconds: (ticks: bigint) => new Timestamp(timeText(ticks, DIGITS.NANOS)),
};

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
  const rounded = new Set<string>();

  /** Whole numbers that a double cannot hold become text, and so do bytes, in hexadecimal. */
  function plain(value: unknown, field?: SchemaElement): Cell {
    if (typeof value === "string") checkTextSize(textBytes += value.length, limits);
    const unit = field?.logical_type?.type === "TIME" ? field.logical_type.unit : undefined;
    if (unit && value != null) return timeText(BigInt(value as number), DIGITS[unit]).slice(11);
    if (value instanceof Timestamp) return isLocal(field) ? value.text : value.text + "Z";
    if (value instanceof Date) return value.toJSON()?.slice(0, 10) ?? null;
    if (field?.converted_type === "DECIMAL" && Math.abs(value as number) >= 1e15 && !rounded.has(field.name)) {
      rounded.add(field.name);
      const what = "Decimals of more than 15 digits may have lost their last ones";
      report.warn("type", { what, column: field.name, remedy: "export that column as text" });
    }
    // The library multiplies by a power of ten, which can leave 0.07 as 0.07000000000000001.
    if (typeof value === "number" && field?.scale) return Number(value.toPrecision(15));
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    if (typeof value === "number") {
      return Number.isFinite(value) ? field?.type === "FLOAT" ? shortestFloat(value) : value : null;
    }
    if (typeof value !== "object" || value === null) return (value ?? null) as Cell;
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
      textBytes = 0;
      const rowEnd = rowStart + Number(group.num_rows);
      let rows: unknown[][] = [];
      await parquetRead({ file, metadata, compressors, parsers, rowStart, rowEnd, onComplete: (all) => rows = all })
        .catch(() => damaged("Parquet"));
      for (let at = 0; at < rows.length; at += BLOCK_ROWS) {
        yield rows.slice(at, at + BLOCK_ROWS)
          .map((row, r) => ({ cells: fields.map((field, i) => plain(row[i], field)), line: rowStart + at + r + 1 }));
      }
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

/** `ticks` count from 1970, in parts of a second with this many digits. */
function timeText(ticks: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const fraction = (ticks % perSecond + perSecond) % perSecond;
  const whole = new Date(Number((ticks - fraction) / perSecond) * 1000).toISOString().slice(0, -5);
  return whole + `.${String(fraction).padStart(digits, "0")}`.replace(/\.0+$|(?:000)+$/, "");
}

function isLocal(field: SchemaElement | undefined): boolean {
  return field?.type === "INT96" || field?.logical_type?.type === "TIMESTAMP" && !field.logical_type.isAdjustedToUTC;
}
