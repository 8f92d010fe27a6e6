/** A page as compact Markdown. */
import { kindOf } from "../table/kinds.ts";
import { type Element, elementsOf, find, mainContent, parseHtml, textOf } from "./html.ts";
import { mathText } from "./math.ts";

const BLOCKS =
  /^(p|div|section|article|main|header|footer|aside|nav|form|fieldset|figure|figcaption|details|summary|address|dl|center|caption)$/;
/** Stands for a space that means something, in code and before list items, until all others are collapsed. */
const KEPT_SPACE = "\ufdd0";

export function pageToMarkdown(html: string, url: URL, { all }: { all: boolean }): string {
  const root = parseHtml(html);
  const [titled] = find(root, "title");
  const base = URL.parse(find(root, "base")[0]?.attributes.href ?? "", url.href) ?? url;
  const body = tidy(contentOf(all ? root : mainContent(root), base));
  const title = titled && inline(textOf(titled));
  return (title && !/^# /m.test(body) ? `# ${title}\n\n${body}` : body).replaceAll(KEPT_SPACE, " ").trim();
}

const inline = (text: string) => text.replace(/\s+/g, " ").trim();
const tidy = (text: string) => text.replace(/ +/g, " ").replace(/ ?\n ?/g, "\n").replace(/\n{3,}/g, "\n\n").trim();
const block = (text: string) => `\n\n${text}\n\n`;

/** Marks hug their text, so the spaces at its ends go outside them. */
function between(before: string, text: string, after: string): string {
  if (!text.trim()) return text;
  const space = (edge: string) => /\s/.test(edge) ? " " : "";
  return space(text[0]) + before + inline(text) + after + space(text.at(-1)!);
}

function contentOf({ children }: Element, base: URL): string {
  return children.map((child) => typeof child === "string" ? child.replace(/\s+/g, " ") : render(child, base)).join("");
}

function render(element: Element, base: URL): string {
  const { name, attributes } = element;
  const content = () => contentOf(element, base);
  const wrap = (before: string, after: string) => between(before, content(), after);
  if (/^h[1-6]$/.test(name)) return block(wrap("#".repeat(Number(name[1])) + " ", ""));
  switch (name) {
    case "title":
      return "";
    case "br":
      return "\n";
    case "a": {
      const target = /^(#|$)/.test(attributes.href ?? "") ? null : URL.parse(attributes.href, base.href);
      if (!target || !/^(https?|mailto|tel):$/.test(target.protocol)) return content().replace(/^\s*[#¶§]\s*$/, "");
      return wrap("[", `](${target.href.replaceAll("(", "%28").replaceAll(")", "%29")})`);
    }
    case "img":
      return attributes.alt ? ` ${inline(attributes.alt)} ` : "";
    case "b":
    case "strong":
      return wrap("**", "**");
    case "s":
    case "del":
      return wrap("~~", "~~");
    case "sup":
      return wrap("^", "");
    case "math":
      return attributes.display === "block" ? block(mathText(element)) : mathText(element);
    case "code":
      return between("`", textOf(element), "`");
    case "pre": {
      const code = textOf(element).replace(/\r/g, "").replace(/^\n/, "").trimEnd();
      const fence = code.includes("```") ? "````" : "```";
      return block(`${fence}\n${code.replaceAll(" ", KEPT_SPACE)}\n${fence}`);
    }
    case "blockquote":
      return block(tidy(content()).replace(/^/gm, "> "));
    case "ul":
    case "ol":
      return block(listOf(element, base));
    case "table":
      return block(tableOf(element, base));
    default:
      if (BLOCKS.test(name)) return block(content());
      return /^(dt|dd|li|tr|td|th)$/.test(name) ? `\n${content()}` : content();
  }
}

function listOf(list: Element, base: URL): string {
  const items = elementsOf(list).map((item) => tidy(render(item, base)).replace(/\n+/g, "\n")).filter(Boolean);
  return items.map((item, i) => {
    const mark = list.name === "ol" ? `${i + Number(list.attributes.start ?? 1)}. ` : "- ";
    return mark + item.replaceAll("\n", "\n" + KEPT_SPACE.repeat(mark.length));
  }).join("\n");
}

/** A table of one column lays out a page. So does one with tables in it, unless it has headings or several full rows. */
function isLayout(table: Element, rows: Element[][]): boolean {
  const wide = rows.filter((row) => row.length > 1);
  if (!wide.length) return true;
  if (!find(table, "table").length) return false;
  if (table.attributes.role === "presentation" || find(table, ({ name }) => /^h[1-3]$/.test(name)).length) return true;
  return wide.length < 3 && !wide[0].some(({ name }) => name === "th");
}

/** A cell is one line, so a table in it becomes "a, b; c, d". */
function flattenTables(element: Element): Element {
  if (element.name !== "table") {
    return {
      ...element,
      children: element.children.map((child) => typeof child === "string" ? child : flattenTables(child)),
    };
  }
  const children = find(element, "tr").flatMap((row, y) =>
    elementsOf(row).flatMap((cell, x) => [x ? ", " : y ? "; " : " ", { ...flattenTables(cell), name: "span" }])
  );
  return { ...element, name: "div", children };
}

function tableOf(table: Element, base: URL): string {
  const rows = find(table, "tr").map(elementsOf);
  if (isLayout(table, rows)) return contentOf(table, base);
  const span = (cell: Element, name: string) => Math.min(Math.max(Number(cell.attributes[name]) || 1, 1), 100);
  const grid: string[][] = rows.map(() => []);
  rows.forEach((cells, y) => {
    let x = 0;
    for (const cell of cells) {
      while (grid[y][x] !== undefined) x++;
      const text = inline(contentOf(flattenTables(cell), base)).replaceAll("|", "\\|");
      // A merged label belongs to each of its rows, but a merged amount would be added up several times.
      const isAmount = x > 0 && kindOf(text.replaceAll("*", "")) === "number" && !/^(19|20)\d\d$/.test(text);
      const below = isAmount ? "" : text;
      for (const row of grid.slice(y, y + span(cell, "rowspan"))) {
        for (let i = 0; i < span(cell, "colspan"); i++) row[x + i] = i ? "" : row === grid[y] ? text : below;
      }
    }
  });
  const [head = [], ...body] = grid.filter((row) => row.some(Boolean));
  const caption = elementsOf(table).filter(({ name }) => name === "caption").map((one) => render(one, base));
  return caption.join("") + [head, Array.from(head, () => "-"), ...body].map((row) => `|${row.join("|")}|`).join("\n");
}
