/** A page's main content as compact Markdown. */
import { Parser } from "htmlparser2";
import { LambkinError } from "../../../memory/errors.ts";

interface Element {
  name: string;
  attributes: Record<string, string>;
  children: (Element | string)[];
  /** The length of its text, not counting spaces. */
  size: number;
}

/** Elements below this depth are flattened into their ancestor, so that no page can overflow the stack. */
const MAX_DEPTH = 200;
/** The parser's time grows with the square of the depth. */
const REFUSED_DEPTH = 10_000;
const UNSEEN = /^(script|style|template|svg|canvas|iframe|object|video|audio|select|textarea|datalist|dialog)$/;
const BLOCKS =
  /^(p|div|section|article|main|header|footer|aside|nav|form|fieldset|figure|figcaption|details|summary|address|dl|center|caption)$/;
const FURNITURE_ROLES = /^(navigation|banner|contentinfo|complementary|search|dialog|alertdialog)$/;
const FURNITURE_NAMES =
  /(^|\s)(nav|navbar|menu|sidebar|breadcrumbs?|footer|ads?|advert|skip-link|cookie-\w+|share)(\s|$)/i;

export function pageToMarkdown(html: string, url: URL, { all }: { all: boolean }): string {
  const root = parse(html), [titled] = find(root, ({ name }) => name === "title");
  const base = URL.parse(find(root, ({ name }) => name === "base")[0]?.attributes.href ?? "", url.href) ?? url;
  const main = all ? root : mainOf(root);
  const isFurniture = (element: Element, inArticle: boolean) => {
    const { name, attributes: { role = "", id = "", class: classes = "" }, size } = element;
    // Whatever holds half of the text is content, whatever it is called.
    if (all || size > main.size / 2) return false;
    if (name === "header") return !inArticle && !find(element, ({ name }) => name === "h1").length;
    return /^(nav|button)$/.test(name) || !inArticle && /^(aside|footer)$/.test(name) || FURNITURE_ROLES.test(role) ||
      /^(div|ul)$/.test(name) && FURNITURE_NAMES.test(`${id} ${classes}`) && linkSize(element) >= size / 2 ||
      /cookie-(banner|notice|consent)/i.test(`${id} ${classes}`);
  };
  (function prune(element: Element, inArticle: boolean): void {
    element.children = element.children.filter((child) => typeof child === "string" || !isFurniture(child, inArticle));
    for (const child of elementsOf(element)) prune(child, inArticle || child.name === "article");
  })(main, main !== root);

  const body = tidy(contentOf(main, base)), title = titled && inline(textOf(titled));
  return (title && !/^# /m.test(body) ? `# ${title}\n\n${body}` : body).replaceAll(KEPT_SPACE, " ").trim();
}

function parse(html: string): Element {
  const root: Element = { name: "", attributes: {}, children: [], size: 0 }, open = [root];
  let unseen = 0, flattened = 0;
  new Parser({
    onopentag(name, attributes) {
      const hidden = "hidden" in attributes || attributes["aria-hidden"] === "true" ||
        /display:\s*none/.test(attributes.style);
      if (unseen + flattened > REFUSED_DEPTH) {
        throw new LambkinError("limit", "This page is nested too deeply. Use fetch.");
      }
      // Some pages hide their whole body until a script has run.
      if (unseen || hidden && !/^(html|body)$/.test(name) || UNSEEN.test(name)) unseen++;
      else if (open.length > MAX_DEPTH) flattened++;
      else {
        const element = { name, attributes, children: [], size: 0 };
        open.at(-1)!.children.push(element);
        open.push(element);
      }
    },
    ontext(text) {
      if (unseen) return;
      open.at(-1)!.children.push(text);
      open.at(-1)!.size += text.replace(/\s+/g, "").length;
    },
    onclosetag() {
      if (unseen) unseen--;
      else if (flattened) flattened--;
      else if (open.length > 1) open.at(-2)!.size += open.pop()!.size;
    },
  }).end(html);
  return root;
}

const elementsOf = ({ children }: Element) => children.filter((child) => typeof child !== "string");
const textOf = (node: Element | string): string =>
  typeof node === "string" ? node : node.name === "br" ? "\n" : node.children.map(textOf).join("");
const linkSize = (element: Element) =>
  find(element, ({ name }) => name === "a").reduce((sum, { size }) => sum + size, 0);

/** The outermost elements below `root` that pass the test. */
function find(root: Element, test: (element: Element) => boolean): Element[] {
  return elementsOf(root).flatMap((element) => test(element) ? [element] : find(element, test));
}

/** What the page marks as its content, if that is one element with a fair share of the text that is not links. */
function mainOf(root: Element): Element {
  const prose = (element: Element) => element.size - linkSize(element);
  const mains = find(root, ({ name, attributes }) => name === "main" || attributes.role === "main");
  if (mains.length === 1 && mains[0].size > prose(root) / 10) return mains[0];
  const articles = find(root, ({ name }) => name === "article");
  return articles.length === 1 && prose(articles[0]) > prose(root) / 2 ? articles[0] : root;
}

/** Stands for a space that means something, in code and before list items, until all others are collapsed. */
const KEPT_SPACE = "\ufdd0";
const inline = (text: string) => text.replace(/\s+/g, " ").trim();
const tidy = (text: string) => text.replace(/ +/g, " ").replace(/ ?\n ?/g, "\n").replace(/\n{3,}/g, "\n\n").trim();
const block = (text: string) => `\n\n${text}\n\n`;

function contentOf({ children }: Element, base: URL): string {
  return children.map((child) => typeof child === "string" ? child.replace(/\s+/g, " ") : render(child, base)).join("");
}

function render(element: Element, base: URL): string {
  const { name, attributes } = element, content = () => contentOf(element, base);
  const wrap = (before: string, after: string, text = content()) =>
    text.trim()
      ? `${/^\s/.test(text) ? " " : ""}${before}${inline(text)}${after}${/\s/.test(text.at(-1)!) ? " " : ""}`
      : text;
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
    case "code":
      return wrap("`", "`", textOf(element));
    case "pre": {
      const code = textOf(element).replace(/\r/g, "").replace(/^\n/, "").trimEnd(),
        fence = code.includes("```") ? "````" : "```";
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
      return BLOCKS.test(name) ? block(content()) : /^(dt|dd|li|tr|td|th)$/.test(name) ? `\n${content()}` : content();
  }
}

function listOf(list: Element, base: URL): string {
  const items = elementsOf(list).map((item) => tidy(render(item, base)).replace(/\n+/g, "\n")).filter(Boolean);
  return items.map((item, i) => {
    const mark = list.name === "ol" ? `${i + Number(list.attributes.start ?? 1)}. ` : "- ";
    return mark + item.replaceAll("\n", "\n" + KEPT_SPACE.repeat(mark.length));
  }).join("\n");
}

function tableOf(table: Element, base: URL): string {
  const rows = find(table, ({ name }) => name === "tr").map(elementsOf);
  // A table with tables in it, or of one column, lays out a page and holds no data.
  if (find(table, ({ name }) => name === "table").length || rows.every((row) => row.length < 2)) {
    return contentOf(table, base);
  }
  const span = (cell: Element, name: string) => Math.min(Math.max(Number(cell.attributes[name]) || 1, 1), 100);
  const grid: string[][] = rows.map(() => []);
  rows.forEach((cells, y) => {
    let x = 0;
    for (const cell of cells) {
      while (grid[y][x] !== undefined) x++;
      const text = inline(contentOf(cell, base)).replaceAll("|", "\\|");
      for (const row of grid.slice(y, y + span(cell, "rowspan"))) {
        for (let i = 0; i < span(cell, "colspan"); i++) row[x + i] = i ? "" : text;
      }
    }
  });
  const [head = [], ...body] = grid.filter((row) => row.some(Boolean));
  const caption = elementsOf(table).filter(({ name }) => name === "caption").map((one) => render(one, base));
  return caption.join("") + [head, Array.from(head, () => "-"), ...body].map((row) => `|${row.join("|")}|`).join("\n");
}
