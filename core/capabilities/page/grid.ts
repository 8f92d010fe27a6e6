import type { Controls } from "./controls.ts";
import type { Visibility } from "./visibility.ts";

/** Reads tables and ARIA grids. */
export function createGrids(
  { styleOf, isElement, tidy, childrenOf, isGone, isShown, textOf }: Visibility,
  controls: Controls,
) {
  const TABLE = "table, [role=table], [role=grid], [role=treegrid]";

  /** The visible parts of one table, without those of the tables in it. */
  function below(element: Element, selector: string): Element[] {
    return childrenOf(element).filter(isElement).filter((child) => !isGone(child, styleOf(child))).flatMap((child) => {
      if (child.matches(selector)) return [child];
      return child.matches(TABLE) ? [] : below(child, selector);
    });
  }

  const cellsOf = (row: Element) => below(row, "td, th, [role$=cell], [role$=header]") as HTMLTableCellElement[];

  function cellText(cell: Element): string {
    const fields = [...cell.querySelectorAll("input, select, textarea")];
    const field = fields.find((one) => isShown(one) && controls.roleOf(one) && controls.takesText(one));
    return textOf(cell) || (field ? controls.valueOf(field) : "");
  }

  function isHeadings(row: Element): boolean {
    const cells = cellsOf(row);
    const heads = cells.filter((cell) => cell.matches("th, [role=columnheader]"));
    return row.parentElement?.localName === "thead" ||
      heads.length > 0 && cells.every((cell) => heads.includes(cell) || !textOf(cell));
  }

  /** A cell that spans is repeated. */
  function textsOf(rows: Element[]): string[][] {
    const texts: string[][] = rows.map(() => []);
    for (const [y, row] of rows.entries()) {
      let x = 0;
      for (const cell of cellsOf(row)) {
        const text = cellText(cell);
        while (texts[y][x] !== undefined) x++;
        for (const end = x + (cell.colSpan || 1); x < end; x++) {
          for (const spanned of texts.slice(y, y + (cell.rowSpan || 1))) spanned[x] = text;
        }
      }
    }
    return texts;
  }

  function read(table: Element): { header: string[]; rows: string[][] } {
    const rows = below(table, "tr, [role=row]").filter((row) => !row.closest("tfoot"));
    const texts = textsOf(rows);
    const width = texts.reduce((most, { length }) => Math.max(most, length), 0);
    const firstOfBody = rows.findIndex((row) => !isHeadings(row));
    const body = firstOfBody < 0 ? [] : texts.splice(firstOfBody);
    const header = Array.from({ length: width }, (_, x) => tidy([...new Set(texts.map((row) => row[x]))].join(" ")));
    return { header, rows: body.filter((row) => row.length).map((row) => header.map((_, x) => row[x] ?? "")) };
  }

  return { TABLE, read };
}
