import { count } from "../../../memory/text.ts";
import { type Cell, checkSize, type Grid, type Row } from "./grid.ts";
import { cellText, citeRows, extent, filled, isSpacer, isValue, kindOf } from "./kinds.ts";
import { countNames } from "./names.ts";
import { badOption } from "./options.ts";
import type { Report } from "./report.ts";
import {
  areSimilarHeaders,
  continuesHeader,
  countOverValues,
  holdsValues,
  isLabels,
  isUnits,
  markNumberedNames,
  recursBelow,
  rivalOf,
  startsTable,
  type TopRow,
} from "./top_rows.ts";

/** How far down a header is looked for, in rows that are not empty. */
const SEARCH_ROWS = 60;
/** An address or a long number, which no column is called. */
const LOOKS_LIKE_DATA = /\w@[\w-]+\.\w|^https?:\/\/|^[A-Z]{2}\d\d[A-Z\d ]{10,}$/;

export interface Header {
  /** Blank where a column has no name; undefined when the table has no header. */
  names?: string[];
  /** The rows above the table. */
  titles: Row[];
  /** The last line that is not part of the table's body. */
  endLine: number;
}

/** `rows` are the first of the file. */
export function findHeader(rows: Row[], grid: Grid, option: number | boolean | undefined, report: Report): Header {
  const unruled = rows.filter(({ cells }) => !isSpacer(cells));
  const header = typeof option === "number"
    ? headerOnLine(unruled, option, report)
    : guessHeader(topRowsOf(unruled, grid), option, report);
  if (header.titles.length > 0) report.guesses.add(`skipped ${count(header.titles.length, "title row")}`);
  for (const title of header.titles) report.leaveOut(title, "title");
  if (!header.names) report.guesses.add("no header");
  return header;
}

function headerOnLine(rows: Row[], line: number, report: Report): Header {
  const at = rows.findIndex((row) => row.line === line);
  if (at < 0) {
    badOption(`Line ${line} is empty or past the end; header is the line of the column names, counted from 1.`);
  }
  report.layout.header = line;
  return { names: rows[at].cells.map(cellText), titles: rows.slice(0, at), endLine: line };
}

function topRowsOf(rows: Row[], grid: Grid): TopRow[] {
  const top = rows.slice(0, SEARCH_ROWS).map((row, i): TopRow => {
    const { cells } = row;
    checkSize(1, extent(cells));
    // Where the file's types can be trusted, a first row of strings is names, even if they are digits.
    const named = grid.typed && i === 0 && cells.every((cell) => typeof cell === "string");
    const kinds = cells.map((cell) => named ? "label" : kindOf(cell));
    return { ...row, kinds, width: grid.separator ? cells.length : Infinity };
  });
  top.forEach((_, i) => markNumberedNames(top, i));
  return top;
}

function guessHeader(top: TopRow[], option: boolean | undefined, report: Report): Header {
  report.layout.header = false;
  if (top.length === 0) return { names: [], titles: [], endLine: Infinity };
  let best = 0;
  for (let i = 1; i < top.length; i++) if (startsTable(top, i, best, option === true)) best = i;
  // Of an export in sections, the first is read, however short it is.
  const at = top.findIndex((row, i) =>
    i === best || isLabels(row) && !isLabels(top[i + 1]) && areSimilarHeaders(row.cells, top[best].cells)
  );
  const [first, ...below] = top.slice(at);
  const { where, values, lines } = citeRows([first]);
  warnOfDataAbove(top.slice(0, at), report);

  if (!(option ?? isHeader(first, below))) {
    if (option === undefined && below.length > 0 && countOverValues(first, below) > 0) {
      const choices = [{ label: "Take it for the column names", options: { header: first.line } }];
      report.warn("header", { what: `The first row, on ${where}, was taken for data`, values, lines, choices });
    }
    return { titles: top.slice(0, at), endLine: first.line - 1 };
  }
  const rival = option === undefined ? rivalOf(top, at) : undefined;
  if (rival) {
    const choice = rival === first
      ? { label: "Read it as data", options: { header: false } }
      : { label: `Take the names from line ${rival.line}`, options: { header: rival.line } };
    const what = `Line ${first.line} was taken for the column names, and may not be`;
    report.warn("header", { what, values, lines, choices: [choice] });
  }
  report.layout.header = first.line;
  report.layout.namesCertain = option ?? (!rival && areCertainNames(first, below));
  return headerAt(top, at);
}

/** A row with values is a header only if more of it differs from the columns below than agrees with them. */
function isHeader(row: TopRow, below: TopRow[]): boolean {
  const [next] = below;
  const matches = (column: number) =>
    [row, next ?? row].every(({ cells }) => LOOKS_LIKE_DATA.test(String(cells[column])));
  if (isLabels(row)) return !row.cells.some((_, column) => matches(column));
  if (!next) return countNames(row.cells) > 1 && !row.kinds.includes("date");
  const kinds = row.kinds.flatMap((kind, column) => kind === "blank" ? [] : [[kind, next.kinds[column]]]);
  const differing = kinds.filter(([own, lower]) => isValue(lower) && own !== lower).length;
  const agreeing = kinds.filter(([own, lower]) => isValue(own) && own === lower).length;
  const namesValues = row.cells.some((cell, column) => countNames([cell]) > 0 && holdsValues(below, column));
  return differing > agreeing || differing > 0 && (namesValues || countNames(row.cells) > 1) ||
    kinds.every(([own, lower]) => !isValue(own) || lower === "label");
}

/** It takes two signs to rule out that a row of words is data: usual names, or words above columns of values. */
function areCertainNames(row: TopRow, below: TopRow[]): boolean {
  const words = row.cells.filter((cell) => /^\D+$/.test(cellText(cell)));
  const hasValues = !isLabels(row) || row.cells.some((cell) => /@|\d{5}/.test(cellText(cell)));
  const isUnnamed = row.kinds.some((kind, column) => kind === "blank" && row.cells[column] !== null);
  const plain = words.filter((cell) => !cellText(cell).includes(" "));
  const signs = countNames(plain) + countOverValues(row, below);
  return !hasValues && !isUnnamed && !recursBelow(row, below) && (signs > 1 || countNames(words) === filled(row.cells));
}

/** Titles are left out with a word in the summary. Those that look like rows of a table get a warning. */
function warnOfDataAbove(titles: TopRow[], report: Report): void {
  const isHeaded = (i: number) =>
    i > 0 && isLabels(titles[i - 1]) && filled(titles[i - 1].cells) >= filled(titles[i].cells) && !titles[i].afterGap;
  const data = titles.filter(({ cells, kinds }, i) =>
    filled(cells) > 2 && (isHeaded(i) ? kinds.some(isValue) : kinds.includes("date") && kinds.includes("number"))
  );
  if (data.length === 0) return;
  const { where, values, lines } = citeRows(data);
  const at = titles.indexOf(data[0]);
  const choices = isHeaded(at) ? [{ label: "Read that table", options: { header: titles[at - 1].line } }] : [];
  report.warn("leftOut", { what: `Left out above the table, though it may be data: ${where}`, values, lines, choices });
}

/** The names in a row, joined to those below or above it in a two-row header. A row of units counts as a title. */
function headerAt(top: TopRow[], at: number): Header {
  const [first, next] = top.slice(at);
  const titles = top.slice(0, at);
  if (next && continuesHeader(first, next, top.slice(at + 2))) {
    return { names: underGroups(next.cells.map(cellText), first.cells), titles, endLine: next.line };
  }
  const names = first.cells.map(cellText);
  const above = titles.at(-1);
  if (above && !first.afterGap && holdsGroups(above, names.slice(0, extent(first.cells)))) {
    return { names: underGroups(names, above.cells), titles: titles.slice(0, -1), endLine: first.line };
  }
  if (next && top[at + 2]?.kinds.some(isValue) && isUnits(next)) {
    return { names, titles: [...titles, next], endLine: next.line };
  }
  return { names, titles, endLine: first.line };
}

/** Whether a row tells apart the blank or repeated names below it, and is not a title such as "Period, March". */
function holdsGroups(row: TopRow, names: string[]): boolean {
  const distinct = (list: string[]) => new Set(["", ...list.slice(0, names.length)]).size;
  const isPair = extent(row.cells) === 2 && names[0] !== "";
  return filled(row.cells) > 1 && isLabels(row) && !isPair && distinct(underGroups(names, row.cells)) > distinct(names);
}

/** Joins a two-row header, whose upper cells each span the columns up to the next. */
function underGroups(names: string[], groups: Cell[]): string[] {
  let group = "";
  return Array.from({ length: Math.max(names.length, groups.length) }, (_, i) => {
    const name = names[i] ?? "";
    group = cellText(groups[i]) || (name && group);
    return `${group} ${name}`.trim();
  });
}
