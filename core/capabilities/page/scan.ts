import type { Controls } from "./controls.ts";
import type { Refs } from "./refs.ts";
import type { Visibility } from "./visibility.ts";

export interface Line {
  text: string;
  /** The lists that it is in, outermost first: which list, and which of its items. */
  within: [list: number, item: number][];
}

/** All that is visible, before any folding. */
export interface Snapshot {
  url: string;
  title: string;
  lines: Line[];
  /** How many items each list has. */
  lists: number[];
}

/** A scan that is under way. */
interface Walk extends Pick<Snapshot, "lines" | "lists"> {
  /** Whether links say where they lead. */
  urls: boolean;
  isCovered: ReturnType<Visibility["coverTest"]>;
  /** The controls in the lines, and every element that shows, covered or not. */
  found: Element[];
  seen: Element[];
  /** The line that is being written. */
  text: string;
  prefix: string;
  within: Line["within"];
  /** How many cells and rows are around it. */
  cells: number;
  rows: number;
}

/** Reads the page as lines of text with the controls among them. */
export function createScanner(visibility: Visibility, controls: Controls, { refOf }: Refs) {
  const { styleOf, isElement, isText, tidy, childrenOf, isGone, showsText, textOf } = visibility;
  const LIST_ITEMS = 6;
  const LABEL_CHARS = 80;
  const ACROSS_CHARS = 200;
  const INNER = "a[href], button, input, select, textarea, [role=button], td";

  /** Siblings that look alike, with no prose between them, are a list. */
  function listsAmong(nodes: Node[]): Node[][] {
    if (nodes.length < LIST_ITEMS) return [];
    const runs: Element[][] = [[]];
    for (const node of nodes) {
      const isProse = isElement(node)
        ? /^(p|h\d|label|section)$/.test(node.localName)
        : isText(node) && /[\p{L}\d]/u.test(node.nodeValue!);
      if (isProse) runs.push([]);
      if (isProse || !isElement(node) || /^(t[dh]|br|span|input|script)$/.test(node.localName)) continue;
      if (/cell$|header$/.test(node.getAttribute("role") ?? "")) continue;
      runs.at(-1)!.push(node);
    }
    const kindOf = ({ localName, classList }: Element) =>
      localName === "div" ? `div ${classList[0]?.replace(/\d+/g, "")}` : localName;
    const itemsOf = (run: Element[]) =>
      [...Map.groupBy(run, kindOf).values()].filter(({ length }) => length >= LIST_ITEMS).flat();
    return runs.map(itemsOf).filter(({ length }) => length);
  }

  /** A label's words are in its field's name already. */
  function isEchoed(element: Element): boolean {
    const field = controls.fieldOf(element);
    return field !== element && visibility.isShown(field) && controls.nameOf(field) === textOf(element);
  }

  /** What a flex row holds stands side by side, so it is one line. */
  function isAcross(element: Element, style: CSSStyleDeclaration): boolean {
    return /flex/.test(style.display) && style.flexDirection.startsWith("row") && !element.shadowRoot &&
      !element.querySelector("h1, h2, h3, li, tr, p, pre, iframe, slot") && element.textContent.length < ACROSS_CHARS;
  }

  /** What starts its line, as in Markdown. */
  function markOf({ localName }: Element): string {
    if (/^h\d$/.test(localName)) return "#".repeat(Number(localName[1])) + " ";
    return localName === "li" ? "- " : "";
  }

  /** Ends the line, unless it is within a cell. */
  function flush(walk: Walk): void {
    if (walk.cells) {
      walk.text += " ";
      return;
    }
    if (/[^\s|]/.test(walk.text)) {
      walk.lines.push({ text: walk.prefix + tidy(walk.text).replace(/^\| ?/, ""), within: walk.within });
      walk.prefix = "";
    }
    walk.text = "";
  }

  function words(walk: Walk, node: Node, parent: Element, style: CSSStyleDeclaration): void {
    const value = node.nodeValue!;
    if (!value.trim()) {
      walk.text += " ";
      return;
    }
    const range = node.ownerDocument!.createRange();
    range.selectNode(node);
    if (!showsText(style) || walk.isCovered(parent, range.getClientRects()[0])) return;
    const parts = style.whiteSpace.startsWith("pre") ? value.split("\n") : [value];
    for (const [index, part] of parts.entries()) {
      if (index) flush(walk);
      walk.text += part;
    }
  }

  /** True if that is all there is to say of it. */
  function control(walk: Walk, element: Element, role: string): boolean {
    const isLabel = element.localName === "label";
    const inner = isLabel ? "a[href], button" : INNER;
    const whole = controls.takesText(element) || !element.querySelector(inner) && textOf(element).length <= LABEL_CHARS;
    if (walk.isCovered(element)) return whole;
    const name = controls.nameOf(element);
    const url = walk.urls && (element as HTMLAnchorElement).href;
    if (!name && role === "clickable") return false;
    walk.found.push(element);
    const label = whole || isLabel ? name : element.getAttribute("aria-label");
    const details = (label ? `: ${label}` : "") + controls.stateOf(element) + (url ? ` → ${url}` : "");
    walk.text += ` [${refOf(element, name)} ${role}${details}] `;
    return whole;
  }

  /** With `mute`, its words are left out and its controls are not. */
  function visit(walk: Walk, element: Element, mute: boolean): void {
    const style = styleOf(element);
    const aria = element.getAttribute("role") ?? "";
    const mark = markOf(element);
    if (isGone(element, style)) return;
    walk.seen.push(element);
    const isRow = style.display === "table-row" || aria === "row";
    // A table with a table or a heading in it is there for layout.
    const isCell = walk.rows > 0 && (style.display === "table-cell" || /cell$|(row|column)header/.test(aria)) &&
      !element.querySelector("table, h1, h2, form");
    const isBlock = !isCell && (!/^(inline|contents)/.test(style.display) || /^(br|iframe)$/.test(element.localName));
    if (isBlock) flush(walk);
    if (isCell) walk.text += " | ";
    if (isCell) walk.cells++;
    if (isRow) walk.rows++;
    if (mark && !walk.cells) walk.prefix = mark;
    const role = style.visibility === "visible" && controls.roleOf(element, style);
    if (!role || !control(walk, element, role)) contents(walk, element, style, mute || isEchoed(element));
    if (isRow) walk.rows--;
    if (isCell) walk.cells--;
    if (isBlock) flush(walk);
    if (mark) walk.prefix = "";
  }

  function contents(walk: Walk, element: Element, style: CSSStyleDeclaration, mute: boolean): void {
    const nodes = childrenOf(element);
    const alt = element.localName === "img" && element.getAttribute("alt");
    if (alt && showsText(style) && !walk.isCovered(element)) walk.text += ` (image: ${alt}) `;
    if (/^i?frame$/.test(element.localName)) {
      if (style.visibility !== "visible" || walk.isCovered(element)) return;
      if (!nodes.length) walk.text += "(a frame from another site)";
    }
    const listOf = new Map<Node, number>();
    for (const items of walk.cells ? [] : listsAmong(nodes)) {
      for (const item of items) listOf.set(item, walk.lists.length);
      walk.lists.push(0);
    }
    const across = !listOf.size && isAcross(element, style);
    if (across) walk.cells++;
    for (const node of nodes) {
      if (isText(node) && !mute) words(walk, node, element, style);
      if (!isElement(node)) continue;
      const list = listOf.get(node);
      if (list === undefined) visit(walk, node, mute);
      else visitItem(walk, node, list, mute);
    }
    if (across) walk.cells--;
  }

  /** It counts as an item of its list only if something of it shows. */
  function visitItem(walk: Walk, item: Element, list: number, mute: boolean): void {
    flush(walk);
    const { within, lines, lists } = walk;
    const before = lines.length;
    walk.within = [...within, [list, lists[list]]];
    visit(walk, item, mute);
    flush(walk);
    walk.within = within;
    if (lines.length > before) lists[list]++;
  }

  function scan({ urls = false } = {}): { snapshot: Snapshot; found: Element[]; seen: Element[] } {
    const gathered = { lines: [], lists: [], found: [], seen: [] };
    const { lines, lists, found, seen } = gathered;
    const place = { text: "", prefix: "", within: [], cells: 0, rows: 0 };
    const walk: Walk = { ...gathered, ...place, urls, isCovered: visibility.coverTest() };
    if (document.documentElement) visit(walk, document.documentElement, false);
    flush(walk);
    return { snapshot: { url: location.href, title: tidy(document.title), lines, lists }, found, seen };
  }

  return { scan };
}
