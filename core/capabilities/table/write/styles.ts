import { damaged } from "../grid.ts";
import { attribute } from "../xml.ts";

/** A number format: the id of a built-in one, or a code. */
export const FORMATS = { date: "yyyy\\-mm\\-dd", moment: "yyyy\\-mm\\-dd\\ hh:mm:ss", money: 4, whole: 1 };

/** What a new workbook starts from. */
export const BLANK_STYLES = '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>' +
  '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>' +
  '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>' +
  '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>' +
  '<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>' +
  '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>';
const FIRST_CUSTOM_FORMAT = 164;

/** A workbook's styles. They are only added to, as cells name them by position. Each method gives such a position. */
export class Styles {
  readonly #known = new Map<string, number>();

  constructor(public xml: string) {}

  header(align: "left" | "right"): number {
    return this.#once(align, () => {
      const font = this.#add("fonts", '<font><b/><sz val="11"/><name val="Calibri"/></font>');
      const fill = this.#add(
        "fills",
        '<fill><patternFill patternType="solid"><fgColor rgb="FFE8EDF5"/></patternFill></fill>',
      );
      return `<xf numFmtId="0" fontId="${font}" fillId="${fill}" borderId="0" xfId="0" applyFont="1" applyFill="1" ` +
        `applyAlignment="1"><alignment horizontal="${align}"/></xf>`;
    });
  }

  withFormat(base: number, format: string | number): number {
    return this.#once(`${base} ${format}`, () => {
      const id = typeof format === "number" ? format : this.#formatId(format);
      return withAttributes(this.#style(base), { numFmtId: id, applyNumberFormat: 1 });
    });
  }

  /** A string cell is never run. The quote prefix keeps it so after someone edits it. */
  quoted(base: number): number {
    return this.#once(`${base} quoted`, () => withAttributes(this.#style(base), { quotePrefix: 1 }));
  }

  #once(key: string, make: () => string): number {
    if (!this.#known.has(key)) this.#known.set(key, this.#add("cellXfs", make()));
    return this.#known.get(key)!;
  }

  #style(position: number): string {
    return this.#list("cellXfs", "xf").items[position] ?? "<xf/>";
  }

  #formatId(code: string): number {
    if (!this.xml.includes("<numFmts")) this.xml = this.xml.replace(/<styleSheet[^>]*>/, "$&<numFmts/>");
    const idOf = (item: string) => Number(attribute("numFmtId")(item));
    const same = this.#list("numFmts", "numFmt").items.find((item) => attribute("formatCode")(item) === code);
    if (same) return idOf(same);
    const id = Math.max(FIRST_CUSTOM_FORMAT - 1, ...(this.xml.match(/<numFmt [^>]*/g) ?? []).map(idOf)) + 1;
    this.#add("numFmts", `<numFmt numFmtId="${id}" formatCode="${code}"/>`);
    return id;
  }

  #list(section: string, tag: string): { whole: string; body: string; items: string[] } {
    const [whole, body = ""] = new RegExp(`<${section}\\b[^>]*?(?:/>|>([^]*?)</${section}>)`).exec(this.xml) ??
      damaged("workbook");
    return {
      whole,
      body,
      items: body.match(new RegExp(`<${tag}\\b(?:"[^"]*"|[^>"])*?(?:/>|>[^]*?</${tag}>)`, "g")) ?? [],
    };
  }

  #add(section: string, item: string): number {
    const { whole, body, items } = this.#list(section, /\w+/.exec(item)![0]);
    if (items.includes(item)) return items.indexOf(item);
    this.xml = this.xml.replace(whole, () => `<${section} count="${items.length + 1}">${body}${item}</${section}>`);
    return items.length;
  }
}

/** Sets attributes of an element's own tag. */
export function withAttributes(element: string, values: Record<string, string | number>): string {
  return element.replace(/<(\w+)([^>]*)/, (_, tag, rest: string) => {
    const own = Object.entries(values).map(([name, value]) => ` ${name}="${value}"`).join("");
    return `<${tag}${own}${rest.replace(/\s([\w:]+)=(?:"[^"]*"|'[^']*')/g, (all, name) => name in values ? "" : all)}`;
  });
}
