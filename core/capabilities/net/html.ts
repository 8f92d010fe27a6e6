/** A page as a tree of what a visitor would see, and the part of it that is its content. */
import { Parser } from "htmlparser2";
import { LambkinError } from "../../../memory/errors.ts";

export interface Element {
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
const FURNITURE_ROLES = /^(navigation|banner|contentinfo|complementary|search|dialog|alertdialog)$/;
const FURNITURE_NAMES =
  /(^|\s)(nav|navbar|menu|sidebar|breadcrumbs?|footer|ads?|advert|skip-link|cookie-\w+|share)(\s|$)/i;

export function parseHtml(html: string): Element {
  const root: Element = { name: "", attributes: {}, children: [], size: 0 };
  const open = [root];
  let unseen = 0;
  let flattened = 0;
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
      else if (open.length > 1) {
        const { size } = open.pop()!;
        open.at(-1)!.size += size;
      }
    },
  }).end(html);
  return root;
}

export const elementsOf = ({ children }: Element): Element[] => children.filter((child) => typeof child !== "string");

export function textOf(node: Element | string): string {
  if (typeof node === "string") return node;
  const text = node.children.map(textOf).join("");
  // Some highlighters put each line of code in a div.
  return node.name === "br" || node.name === "div" && !text.endsWith("\n") ? `${text}\n` : text;
}

/** The outermost elements below `root` that have this name, or pass this test. */
export function find(root: Element, wanted: string | ((element: Element) => boolean)): Element[] {
  const test = typeof wanted === "string" ? ({ name }: Element) => name === wanted : wanted;
  return elementsOf(root).flatMap((element) => test(element) ? [element] : find(element, test));
}

const linkSize = (element: Element) => find(element, "a").reduce((sum, { size }) => sum + size, 0);

/** The page without its menus, banners and footers, which are taken out of the tree. */
export function mainContent(root: Element): Element {
  const main = markedAsMain(root);
  function prune(element: Element, inArticle: boolean): void {
    // The questions of a FAQ are buttons in headings.
    const isHeading = /^h[1-6]$/.test(element.name) && elementsOf(element)[0]?.size === element.size;
    // Whatever holds half of the text is content, whatever it is called.
    element.children = element.children.filter((child) =>
      typeof child === "string" || child.size > main.size / 2 || isHeading || !isFurniture(child, inArticle)
    );
    for (const child of elementsOf(element)) prune(child, inArticle || child.name === "article");
  }
  prune(main, main !== root);
  return main;
}

/** What the page marks as its content, if that is one element with a fair share of the text that is not links. */
function markedAsMain(root: Element): Element {
  const prose = (element: Element) => element.size - linkSize(element);
  const mains = find(root, ({ name, attributes }) => name === "main" || attributes.role === "main");
  if (mains.length === 1 && mains[0].size > prose(root) / 10) return mains[0];
  const articles = find(root, "article");
  return articles.length === 1 && prose(articles[0]) > prose(root) / 2 ? articles[0] : root;
}

function isFurniture(element: Element, inArticle: boolean): boolean {
  const { name, attributes: { role = "", id = "", class: classes = "" }, size } = element;
  const labels = `${id} ${classes}`;
  if (name === "header") return !inArticle && !find(element, "h1").length;
  if (/^(nav|button)$/.test(name) || !inArticle && /^(aside|footer)$/.test(name)) return true;
  if (FURNITURE_ROLES.test(role) || /cookie-(banner|notice|consent)/i.test(labels)) return true;
  return /^(div|ul)$/.test(name) && FURNITURE_NAMES.test(labels) && linkSize(element) >= size / 2;
}
