/** The references in a workbook's formulas. Nothing here computes one. */
import { columnIndex } from "../read/xlsx.ts";
import { attribute, escapeXml, unescapeXml } from "../xml.ts";
import { lettersOf } from "./xlsx.ts";

/** A reference to a whole column has no line, and one to a whole row no column. */
interface Corner {
  column?: number;
  line?: number;
  fixedColumn: boolean;
  fixedLine: boolean;
}

export interface Reference {
  /** In lower case. It is missing where the formula's own sheet is meant. */
  sheet?: string;
  from: Corner;
  to?: Corner;
}

export interface Position {
  column: number;
  line: number;
}

const COLUMN = String.raw`\$?[A-Z]{1,3}`;
const LINE = String.raw`\$?\d+`;
const SHEET = String.raw`'(?:[^']|'')+'|(?:\[\d+\])?[\p{L}\d_.]+(?::[\p{L}\d_.]+)?`;
const AREA = `${COLUMN}${LINE}(?::${COLUMN}${LINE})?|${COLUMN}:${COLUMN}|${LINE}:${LINE}`;
/** Strings and the columns of named tables match too, so that nothing in them is taken for a reference. */
const TOKEN = new RegExp(
  String.raw`"[^"]*"|(?<![\p{L}\d_.$])(?:(${SHEET})!)?(${AREA})(?![\p{L}\d_.(!\[])|\[[^\[\]]*\]`,
  "gu",
);
const FORMULA_CELL = /<c(\s[^>]*[^/>])>\s*<f\b([^>]*?)(?:\/>|>([^<]*)<\/f>)([^]*?)<\/c>/g;

function cornerOf(text: string): Corner {
  const [letters] = /[A-Z]+/.exec(text) ?? [];
  const [digits] = /\d+/.exec(text) ?? [];
  const line = digits === undefined ? undefined : Number(digits);
  return { column: columnIndex(letters), line, fixedColumn: /\$[A-Z]/.test(text), fixedLine: /\$\d/.test(text) };
}

function cornerText({ column, line, fixedColumn, fixedLine }: Corner): string {
  return `${fixedColumn ? "$" : ""}${column === undefined ? "" : lettersOf(column)}${fixedLine ? "$" : ""}${
    line ?? ""
  }`;
}

/** Gives the formula with each reference as `change` has left it. */
export function mapReferences(formula: string, change: (reference: Reference) => void): string {
  return formula.replace(TOKEN, (token, prefix?: string, area?: string) => {
    if (!area) return token;
    const [from, to] = area.split(":").map(cornerOf);
    change({ sheet: prefix?.replace(/^'|'$/g, "").replaceAll("''", "'").toLowerCase(), from, to });
    return `${prefix ? prefix + "!" : ""}${cornerText(from)}${to ? ":" + cornerText(to) : ""}`;
  });
}

export function referencesIn(formula: string): Reference[] {
  const found: Reference[] = [];
  mapReferences(formula, (reference) => found.push(reference));
  return found;
}

/** The formula as it would be if it were copied down and to the right. */
export function copyFormula(formula: string, lines: number, columns = 0): string {
  return mapReferences(formula, ({ from, to }) => {
    for (const corner of to ? [from, to] : [from]) {
      if (corner.line !== undefined && !corner.fixedLine) corner.line += lines;
      if (corner.column !== undefined && !corner.fixedColumn) corner.column += columns;
    }
  });
}

/** A cell with a formula, in the parts that can be changed. */
export interface FormulaCell {
  formula: string;
  /** Those of its `<f>`. */
  attributes: string;
  hasResult: boolean;
}

/** Gives a sheet's XML with each formula cell as `change` has left it. */
export function mapFormulas(xml: string, change: (cell: FormulaCell, at: Position) => void): string {
  return xml.replace(FORMULA_CELL, (whole, own: string, attributes: string, text = "", result: string) => {
    const before = {
      formula: unescapeXml(text),
      attributes,
      hasResult: /<v[^/]*>[^<]/.test(result) || /"str"/.test(own),
    };
    const cell = { ...before };
    const { column = 0, line = 0 } = cornerOf(attribute("r")(own) ?? "");
    change(cell, { column, line });
    const { formula, hasResult } = cell;
    if (formula === before.formula && cell.attributes === attributes && hasResult === before.hasResult) return whole;
    const element = `<f${cell.attributes}>${escapeXml(formula)}</f>`;
    return hasResult ? `<c${own}>${element}${result}</c>` : `<c${own.replace(/\st="\w+"/, "")}>${element}</c>`;
  });
}

/** Excel writes a formula that was filled down only once. This gives each cell its own. */
export function unshareFormulas(xml: string): string {
  const shared = new Map<string | undefined, Position & { formula: string }>();
  return mapFormulas(xml, (cell, at) => {
    if (attribute("t")(cell.attributes) !== "shared") return;
    const id = attribute("si")(cell.attributes);
    if (cell.formula) shared.set(id, { ...at, formula: cell.formula });
    const first = shared.get(id);
    if (!first) return;
    cell.formula = copyFormula(first.formula, at.line - first.line, at.column - first.column);
    cell.attributes = "";
  });
}

/** The cells whose values have changed, as the span of lines in each column. That may take in too many, never too few. */
export class Changes {
  readonly #sheets = new Map<string, Map<number, { top: number; bottom: number }>>();

  add(sheet: string, { column, line }: Position): void {
    const spans = this.#sheets.get(sheet) ?? new Map();
    const { top = line, bottom = line } = spans.get(column) ?? {};
    this.#sheets.set(sheet, spans.set(column, { top: Math.min(top, line), bottom: Math.max(bottom, line) }));
  }

  #touches(ownSheet: string, { sheet = ownSheet, from, to = from }: Reference): boolean {
    // A reference to a run of sheets, as in Jan:Dec!B2, may take in any.
    if (sheet.includes(":")) return true;
    return [...this.#sheets.get(sheet) ?? []].some(([column, { top, bottom }]) =>
      column >= (from.column ?? 0) && column <= (to.column ?? Infinity) &&
      bottom >= (from.line ?? 0) && top <= (to.line ?? Infinity)
    );
  }

  #affects(formula: string, sheet: string, line: number, names: Map<string, string>): boolean {
    const texts = new Set([formula]);
    // Within a table, its columns may be named without it.
    if (/(?<![\p{L}\d_\[]|\][,:])\[\D/u.test(formula)) texts.add(names.get(`[${sheet}`) ?? "");
    for (const text of texts) {
      for (const word of text.toLowerCase().split(/[^\p{L}\d_.\\]+/u)) if (names.has(word)) texts.add(names.get(word)!);
    }
    const isOwnRow = /\[#This Row\]/.test(formula) && !/[\p{L}\d_]\[(?!\[#This Row)/u.test(formula);
    return [...texts].some((text) =>
      /\b(?:INDIRECT|OFFSET)\(/i.test(text) || referencesIn(text).some((reference) => {
        const { from, to } = reference;
        const isTable = isOwnRow && text !== formula && reference.sheet === sheet && to && !to.fixedLine;
        return this.#touches(sheet, isTable ? { from: { ...from, line }, to: { ...to, line } } : reference);
      })
    );
  }

  /**
   * Takes the saved result from each formula that may depend on a change, or it would be read as if it still held.
   * `sheets` are XML, and `names` what ranges and tables stand for, both by name in lower case. A sheet's
   * tables are also under "[" and its name. Gives how many it took.
   */
  dropStaleResults(sheets: Map<string, string>, names: Map<string, string>): number {
    let dropped = 0;
    for (let before = -1; dropped > before;) {
      before = dropped;
      for (const [sheet, xml] of sheets) {
        const fresh = mapFormulas(xml, (cell, at) => {
          if (!cell.hasResult || !this.#affects(cell.formula, sheet, at.line, names)) return;
          cell.hasResult = false;
          this.add(sheet, at);
          dropped++;
        });
        sheets.set(sheet, fresh);
      }
    }
    return dropped;
  }
}
