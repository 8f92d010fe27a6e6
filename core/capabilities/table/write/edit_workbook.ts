/** Writes rows to one sheet of an existing workbook. Parts that need no change are kept byte for byte. */
import { LambkinError } from "../../../../memory/errors.ts";
import { count } from "../../../../memory/text.ts";
import { quote } from "../../arguments.ts";
import { type Cell, damaged, unreadable } from "../grid.ts";
import { badOption } from "../options.ts";
import { Package, relationshipsPath } from "../package.ts";
import { findSheet, numberFormat } from "../read/workbook.ts";
import { openXlsx, readFormatCodes, type Workbook } from "../read/xlsx.ts";
import { readTable } from "../read_table.ts";
import { attribute, escapeXml, scanXml, unescapeXml } from "../xml.ts";
import { findTable, type SheetTable } from "./find_table.ts";
import { Changes, mapFormulas, mapReferences, unshareFormulas } from "./formulas.ts";
import { type Cells, fillTable, findColumn, Growth, placeColumns, styledCell } from "./sheet_table.ts";
import { parseSheet, sheetText, styleOf } from "./sheet_xml.ts";
import { BLANK_STYLES, Styles, withAttributes } from "./styles.ts";
import { contentType, lettersOf, MAIN, pack, RELATIONS, relationship, tabNames, worksheet } from "./xlsx.ts";

export interface Edit {
  /** By default, the one that `fs.table` reads. */
  sheet?: string | number;
  append: boolean;
  /** They are missing where rows to append are arrays. */
  names?: string[];
  rows: Cell[][];
}

type Note = (text: string) => void;
type Tab = Workbook["sheets"][number];

/** The elements of a sheet that name its cells, and make no sense once those are all replaced. */
const ABOUT_CELLS =
  /<(mergeCells|autoFilter|conditionalFormatting|dataValidations|hyperlinks)\b[^>]*?(?:\/>|>[^]*?<\/\1>)/g;

export async function editWorkbook(bytes: Uint8Array, edit: Edit, note: Note): Promise<Uint8Array<ArrayBuffer>> {
  const zip = new Package(bytes);
  const book = bytes[0] === 0x50 && openXlsx(zip) ||
    unreadable(
      "The file is not an .xlsx workbook, or has a password",
      "save it as a plain .xlsx, or write to a new file",
    );
  const wanted = edit.sheet ?? (await readTable(bytes, "", { types: "text" })).layout.sheet!;
  const [title] = typeof wanted === "string" ? tabNames([wanted], note) : [];
  const tab = findSheet(book.sheets, wanted) ?? findSheet(book.sheets, title ?? wanted);
  const editor = new Editor(zip, book, note);
  const grid = edit.names ? [edit.names, ...edit.rows] : edit.rows;
  if (tab) await editor.change(bytes, tab, edit, grid);
  else editor.add(title ?? badOption(`There is no sheet ${wanted}. Name one to add it.`), grid);
  return editor.finish();
}

/** What replacing a workbook by one with these sheets would lose, such as `the sheet "Notes" and 3 formulas`. */
export function describeLoss(bytes: Uint8Array, titles: string[]): string {
  const zip = new Package(bytes);
  const sheets = openXlsx(zip)?.sheets ?? [];
  const gone = sheets.filter(({ name }) => sheets.length > 1 && !titles.includes(name)).map(({ name }) => quote(name));
  const formulas = sheets.reduce((sum, { path }) => sum + countFormulas(zip.xml(path) ?? ""), 0);
  const losses = [
    gone.length > 0 && `${count(gone.length, "sheet")} (${gone.join(", ")})`,
    formulas && count(formulas, "formula"),
  ];
  return losses.filter(Boolean).join(" and ");
}

function countFormulas(xml: string): number {
  return xml.match(/<(?:\w+:)?f[\s>]/g)?.length ?? 0;
}

class Editor {
  readonly #parts: Record<string, Uint8Array | string>;
  readonly #styles: Styles;

  constructor(private readonly zip: Package, private readonly book: Workbook, private readonly note: Note) {
    this.#parts = zip.unpack(() => true);
    if (!this.#parts[book.stylesPath]) {
      this.#addPart("styles", book.stylesPath, `<styleSheet ${MAIN}>${BLANK_STYLES}</styleSheet>`);
    }
    this.#styles = new Styles(this.#read(book.stylesPath));
  }

  add(title: string, grid: Cell[][]): void {
    const { path, xml, dayOffset } = this.book;
    let n = Math.max(0, ...[...xml.matchAll(/sheetId=["'](\d+)/g)].map(([, id]) => Number(id))) + 1;
    const sheetPath = () => path.replace(/[^/]*$/, `worksheets/sheet${n}.xml`);
    while (this.#parts[sheetPath()]) n++;
    const id = this.#addPart("worksheet", sheetPath(), worksheet(grid, this.#styles, dayOffset));
    const tab = `<sheet xmlns:r="${RELATIONS}" name="${escapeXml(title)}" sheetId="${n}" r:id="${id}"/>`;
    this.#update(path, (xml) => xml.replace("</sheets>", (end) => tab + end));
    this.note(`Added the sheet ${quote(title)}.`);
  }

  async change(bytes: Uint8Array, tab: Tab, edit: Edit, grid: Cell[][]): Promise<void> {
    const own = tab.name.toLowerCase();
    const original = new Map(
      this.book.sheets.map(({ name, path }) => [name.toLowerCase(), unshareFormulas(this.#read(path))]),
    );
    const sheets = new Map(original);
    const changes = new Changes();
    const { dayOffset } = this.book;
    const formats = readFormatCodes(this.#styles.xml).map((code) => numberFormat(code, dayOffset));
    const cells: Cells = { styles: this.#styles, formats, dayOffset, onChange: (at) => changes.add(own, at) };
    const old = parseSheet(sheets.get(own)!);
    sheets.set(own, sheetText(old));
    const table = await findTable(bytes, tab.name, old);

    if (edit.append && table.hasSections) {
      this.note(
        `The sheet has subtotals. The rows went below line ${table.last}, and its totals may not include them.`,
      );
    }
    if (edit.append ? table.columns.length > 0 : fits(table, edit)) this.#fill(sheets, tab, table, edit, cells);
    else sheets.set(own, this.#replace(sheets.get(own)!, tab, grid, cells));

    const stale = changes.dropStaleResults(sheets, this.#namedRanges());
    if (stale > 0) {
      this.note(
        `${count(stale, "formula")} will be computed anew by a spreadsheet program; until then fs.table gives null.`,
      );
    }
    for (const { name, path } of this.book.sheets) {
      const key = name.toLowerCase();
      if (sheets.get(key) !== original.get(key)) this.#parts[path] = sheets.get(key)!;
    }
    this.#recalculateOnLoad();
  }

  finish(): Uint8Array<ArrayBuffer> {
    this.#update(this.book.stylesPath, () => this.#styles.xml);
    return pack(this.#parts);
  }

  #fill(sheets: Map<string, string>, tab: Tab, table: SheetTable, { append, names, rows }: Edit, cells: Cells): void {
    const own = tab.name.toLowerCase();
    const start = append ? table.last + 1 : table.first;
    const growth = new Growth(table, start + rows.length - 1);
    this.#follow(sheets, tab, growth);
    const sheet = parseSheet(sheets.get(own)!);
    sheet.rows = new Map([...sheet.rows].map(([line, row]) => [growth.lineOf(line), row]));
    const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
    const places = names
      ? placeColumns(table, names, !append)
      : Array.from({ length: width }, (_, i) =>
        table.columns[i]?.index ?? table.columns.at(-1)!.index + i - table.columns.length + 1);
    const header = sheet.rows.get(table.header ?? 0);
    for (const [i, column] of places.entries()) {
      if (!header || !names || findColumn(table.columns, names[i])) continue;
      const style = styleOf(header.cells[column - 1]);
      header.cells[column] = styledCell(lettersOf(column) + table.header, names[i], style, cells);
    }
    for (const remark of fillTable(sheet, table, { start, places, rows }, cells)) this.note(remark);
    sheets.set(own, sheetText(sheet));
    if (!append && table.rowsBelowTotal) {
      const lines = count(table.rowsBelowTotal, "line");
      this.note(`The sheet keeps ${lines} below its total. If the rows came from fs.table, they may repeat that.`);
    }
    if (table.fixedTotal) {
      const line = growth.lineOf(table.fixedTotal);
      this.note(`The total on line ${line} is not a formula over a range, and may not match the new rows.`);
    }
  }

  /** Brings up to date all that names the sheet's cells: formulas, named ranges, charts, filters and the like. */
  #follow(sheets: Map<string, string>, tab: Tab, growth: Growth): void {
    const own = tab.name.toLowerCase();
    const follow = (text: string, home?: string, line?: number) =>
      mapReferences(text, (reference) => (reference.sheet ?? home) === own && growth.follow(reference, line));
    const inText = (xml: string, tags: string, home?: string) =>
      xml.replace(new RegExp(`(<(?:${tags})(?:\\s[^>]*)?>)([^<]+)`, "g"), (whole, tag, escaped) => {
        const text = unescapeXml(escaped);
        return follow(text, home) === text ? whole : tag + escapeXml(follow(text, home));
      });
    const inAttributes = (xml: string) =>
      xml.replace(/(?<=<\w[^<>]*\s(?:sq)?ref=")[^"]+/g, (areas) => follow(areas, own));

    for (const [name, xml] of sheets) {
      const followed = mapFormulas(xml, (cell, { line }) => {
        cell.formula = follow(cell.formula, name, name === own ? line : undefined);
      });
      const rest = inText(followed, "formula[12]?|xm:f|xm:sqref", name);
      sheets.set(name, name === own ? inAttributes(rest) : rest);
    }
    this.#update(this.book.path, (xml) => inText(xml, "definedName"));
    for (const { type, path } of this.zip.relationships(tab.path)) {
      if (/^(?:table|comments|threadedComment)$/.test(type)) this.#update(path, inAttributes);
    }
    for (const path of Object.keys(this.#parts)) {
      if (/\/charts\/chart[^/]*\.xml$/.test(path)) this.#update(path, (xml) => inText(xml, "(?:\\w+:)?f"));
      if (!/\/pivotCacheDefinition[^/]*\.xml$/.test(path)) continue;
      const [source] = /<worksheetSource[^>]*>/.exec(this.#read(path)) ?? [];
      if (!source || (attribute("sheet")(source) ?? tab.name) !== tab.name) continue;
      const refreshing = (tag: string) => withAttributes(tag, { refreshOnLoad: 1 });
      this.#update(path, (xml) => xml.replace(source, inAttributes).replace(/<pivotCacheDefinition[^>]*>/, refreshing));
      this.note("A pivot table keeps its old figures until a spreadsheet program opens the file.");
    }
  }

  #namedRanges(): Map<string, string> {
    const names = new Map<string, string>();
    const add = (name = "", text: string) =>
      names.set(name.toLowerCase(), `${names.get(name.toLowerCase()) ?? ""},${text}`);
    scanXml(this.#read(this.book.path), (tag, attributes, text) => {
      if (tag === "definedName") add(attribute("name")(attributes), unescapeXml(text));
    });
    for (const { name, path } of this.book.sheets) {
      for (const part of this.zip.relationships(path).filter(({ type }) => type === "table")) {
        const xml = this.#read(part.path);
        const range = `'${name.replaceAll("'", "''")}'!${attribute("ref")(xml)}`;
        add(attribute("displayName")(xml), range);
        add(`[${name}`, range);
      }
    }
    return names;
  }

  /** Rows that do not fit the sheet's table take the whole sheet. Its pictures, charts and page setup stay. */
  #replace(xml: string, tab: Tab, grid: Cell[][], { dayOffset, onChange }: Cells): string {
    if (xml.includes("<tablePart ")) {
      const what = `The sheet ${quote(tab.name)} holds an Excel table, and the rows lack some of its columns.`;
      throw new LambkinError("bad_rows", `${what} Give them all, or write to a new sheet.`);
    }
    const old = parseSheet(xml);
    const fresh = parseSheet(worksheet(grid, this.#styles, dayOffset));
    for (const [line, { cells }] of [...old.rows, ...fresh.rows]) {
      cells.forEach((_, column) => onChange({ column, line }));
    }
    if (/<(?:v|is|f)\b/.test(xml)) {
      const formulas = countFormulas(xml) > 0 ? `, with its ${count(countFormulas(xml), "formula")}` : "";
      this.note(`The rows do not fit the table in ${quote(tab.name)}, so all of that sheet was replaced${formulas}.`);
    }
    const widths = /<cols\b[^>]*?(?:\/>|>[^]*<\/cols>)/;
    const head = old.head.replace(widths, "") + (widths.exec(fresh.head)?.[0] ?? "");
    return sheetText({ head, rows: fresh.rows, tail: old.tail.replace(ABOUT_CELLS, "") });
  }

  /** Excel takes a workbook for damaged if its list of formula cells is out of date, and makes a new one if it has none. */
  #recalculateOnLoad(): void {
    const { path, relationships } = this.book;
    delete this.#parts[relationships.find(({ type }) => type === "calcChain")?.path ?? ""];
    for (const list of [relationshipsPath(path), "[Content_Types].xml"]) {
      this.#update(list, (xml) => xml.replace(/<[^<>]*calcChain[^<>]*\/>/, ""));
    }
    this.#update(path, (xml) => {
      const before = /[^]*(?:<\/(?:sheets|functionGroups|externalReferences|definedNames)>|<definedNames\s*\/>)/;
      const complete = xml.includes("<calcPr") ? xml : xml.replace(before, "$&<calcPr/>");
      return complete.replace(/<calcPr[^>]*>/, (tag) => withAttributes(tag, { fullCalcOnLoad: 1 }));
    });
  }

  /** Gives the id by which the workbook names it. */
  #addPart(type: string, path: string, xml: string): string {
    const id = `rId-${path.replace(/\W/g, "-")}`;
    this.#parts[path] = xml;
    const link = relationship(id, type, `/${path}`);
    this.#update(relationshipsPath(this.book.path), (xml) => xml.replace("</Relationships>", (end) => link + end));
    const override = contentType(path, `spreadsheetml.${type}`);
    this.#update("[Content_Types].xml", (xml) => xml.replace("</Types>", (end) => override + end));
    return id;
  }

  /** Some writers give the main namespace a prefix, which is taken off. */
  #read(path: string): string {
    const part = this.#parts[path] ?? damaged("workbook");
    const xml = typeof part === "string" ? part : new TextDecoder().decode(part);
    const prefix = /<(\w+):(?:workbook|worksheet|styleSheet|table|Relationships|Types)\s/.exec(xml.slice(0, 500))?.[1];
    return prefix
      ? xml.replace(new RegExp(`(</?)${prefix}:`, "g"), "$1").replace(
        new RegExp(` xmlns:${prefix}(="[^"]*")`),
        "$& xmlns$1",
      )
      : xml;
  }

  #update(path: string, change: (xml: string) => string): void {
    const xml = this.#read(path);
    const changed = change(xml);
    if (changed !== xml) this.#parts[path] = changed;
  }
}

/** Whether rows can take the place of a table's own, under its header. */
function fits({ header, columns, hasSections }: SheetTable, { names = [], rows }: Edit): boolean {
  const given = names.map((name) => findColumn(columns, name));
  const isCovered = columns.every((column) => column.formulaLine || given.includes(column));
  return header !== undefined && !hasSections && (isCovered || names.length + rows.length === 0);
}
