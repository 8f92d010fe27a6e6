import { utils, write } from "@e965/xlsx";

/** A workbook by another writer, from rows such as `Tea,10 / Total,=B1`. `result` is saved for each formula. */
export function sheetOf(text, { formats = {}, result } = {}) {
  const cellOf = (text) =>
    text[0] === "=" ? { t: "n", f: text.slice(1), v: result } : text ? Number(text) || text : null;
  const sheet = utils.aoa_to_sheet(text.split(" / ").map((row) => row.split(/,(?![^(]*\))/).map(cellOf)));
  for (const [cell, format] of Object.entries(formats)) sheet[cell].z = format;
  return new Uint8Array(write({ SheetNames: ["S"], Sheets: { S: sheet } }, { type: "array" }));
}
