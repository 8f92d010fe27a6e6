import type { Controls } from "./controls.ts";
import type { Sight } from "./sight.ts";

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

export type Scanner = ReturnType<typeof createScanner>;

/** Reads the page as lines of text with the controls among them. `refOf` numbers a control. */
export function createScanner(sight: Sight, controls: Controls, refOf: (element: Element, name: string) => string) {
  const { styleOf, isElement, tidy, childrenOf, isGone, showsText, textOf } = sight;
  const LIST_ITEMS = 6, LABEL_CHARS = 80;
  const INNER = "a[href], button, input, select, textarea, [role=button], td";

  /** Siblings that look alike, with no prose between them, are a list. */
  function listsAmong(nodes: Node[]): Node[][] {
    if (nodes.length < LIST_ITEMS) return [];
    const runs = [new Map<string, Node[]>()];
    for (const node of nodes) {
      const isProse = isElement(node)
        ? /^(p|h\d|label|section)$/.test(node.localName)
        : node.nodeType === 3 && /[\p{L}\d]/u.test(node.nodeValue!);
      if (isProse) runs.push(new Map());
      if (isProse || !isElement(node) || /^(t[dh]|br|span|input|script)$/.test(node.localName)) continue;
      if (/cell$|header$/.test(node.getAttribute("role") ?? "")) continue;
      const kinds = runs.at(-1)!,
        kind = node.localName + (node.localName === "div" ? node.classList[0]?.replace(/\d+/g, "") : "");
      kinds.get(kind)?.push(node) ?? kinds.set(kind, [node]);
    }
    return runs.map((kinds) => [...kinds.values()].filter(({ length }) => length >= LIST_ITEMS).flat()).filter((
      { length },
    ) => length);
  }

  /** `seen` holds every element that shows, covered or not. */
  function scan({ urls = false } = {}): { snapshot: Snapshot; found: Element[]; seen: Element[] } {
    const lines: Line[] = [], lists: number[] = [], found: Element[] = [], seen: Element[] = [];
    const isCovered = sight.coverTest();
    let within: Line["within"] = [], text = "", prefix = "", cells = 0, rows = 0;

    function flush(): void {
      if (cells) return void (text += " ");
      if (/[^\s|]/.test(text)) lines.push({ text: prefix + tidy(text).replace(/^\| ?/, ""), within }), prefix = "";
      text = "";
    }

    function words(node: Node, parent: Element, style: CSSStyleDeclaration): void {
      const value = node.nodeValue!;
      if (!value.trim()) return void (text += " ");
      const range = node.ownerDocument!.createRange();
      range.selectNode(node);
      if (!showsText(style) || isCovered(parent, range.getClientRects()[0])) return;
      const [first, ...others] = style.whiteSpace.startsWith("pre") ? value.split("\n") : [value];
      text += first;
      for (const other of others) flush(), text += other;
    }

    /** True if that is all there is to say of it. */
    function control(element: Element, role: string): boolean {
      const isField = controls.takesText(element);
      const inner = element.localName === "label" ? "a[href], button" : INNER;
      const whole = isField || !element.querySelector(inner) && textOf(element).length <= LABEL_CHARS;
      if (isCovered(element)) return whole;
      const name = controls.nameOf(element), url = urls && (element as HTMLAnchorElement).href;
      if (!name && role === "clickable") return false;
      found.push(element);
      const label = whole || element.localName === "label" ? name : element.getAttribute("aria-label");
      text += ` [${refOf(element, name)} ${role}${label ? `: ${label}` : ""}${controls.stateOf(element)}${
        url ? ` → ${url}` : ""
      }] `;
      return whole;
    }

    /** A label's words are in its field's name already. */
    function isEchoed(element: Element): boolean {
      const field = controls.fieldOf(element);
      return field !== element && sight.isShown(field) && controls.nameOf(field) === textOf(element);
    }

    function visit(element: Element, mute: boolean): void {
      const style = styleOf(element), { localName } = element, aria = element.getAttribute("role") ?? "";
      if (isGone(element, style)) return;
      seen.push(element);
      const isRow = style.display === "table-row" || aria === "row";
      // A table with a table or a heading in it is there for layout.
      const isCell = rows > 0 && (style.display === "table-cell" || /cell$|(row|column)header/.test(aria)) &&
        !element.querySelector("table, h1, h2, form");
      const isBlock = !isCell && (!/^(inline|contents)/.test(style.display) || /^(br|iframe)$/.test(localName));
      if (isBlock) flush();
      if (isCell) text += " | ", cells++;
      if (isRow) rows++;
      const mark = /^h\d$/.test(localName) ? "#".repeat(Number(localName[1])) + " " : localName === "li" ? "- " : "";
      if (mark && !cells) prefix = mark;
      const role = style.visibility === "visible" && controls.roleOf(element, style);
      if (!role || !control(element, role)) contents(element, style, mute || isEchoed(element));
      if (isRow) rows--;
      if (isCell) cells--;
      if (isBlock) flush();
      if (mark) prefix = "";
    }

    function contents(element: Element, style: CSSStyleDeclaration, mute: boolean): void {
      const nodes = childrenOf(element), alt = element.localName === "img" && element.getAttribute("alt");
      if (alt && showsText(style) && !isCovered(element)) text += ` (image: ${alt}) `;
      if (/^i?frame$/.test(element.localName)) {
        if (style.visibility !== "visible" || isCovered(element)) return;
        if (!nodes.length) text += "(a frame from another site)";
      }
      const items = new Map<Node, number>(), outer = within;
      for (const run of cells ? [] : listsAmong(nodes)) {
        const list = lists.push(0) - 1;
        for (const node of run) items.set(node, list);
      }
      // What a flex row holds stands side by side, so it is one line.
      const isAcross = !items.size && /flex/.test(style.display) && style.flexDirection.startsWith("row") &&
        !element.querySelector("h1, h2, h3, li, tr, p, pre, iframe, slot") && element.textContent.length < 200 &&
        !element.shadowRoot;
      if (isAcross) cells++;
      for (const node of nodes) {
        if (node.nodeType === 3 && !mute) words(node, element, style);
        if (!isElement(node)) continue;
        const list = items.get(node);
        if (list === undefined) {
          visit(node, mute);
          continue;
        }
        flush();
        const before = lines.length;
        within = [...outer, [list, lists[list]]];
        visit(node, mute);
        flush();
        within = outer;
        if (lines.length > before) lists[list]++;
      }
      if (isAcross) cells--;
    }

    if (document.documentElement) visit(document.documentElement, false);
    flush();
    return { snapshot: { url: location.href, title: tidy(document.title), lines, lists }, found, seen };
  }

  /** The visible rows of a table or an ARIA grid. A cell that spans is repeated. */
  function grid(table: Element): { header: string[]; rows: string[][] } {
    const isTable = (element: Element) => element.matches("table, [role=table], [role=grid], [role=treegrid]");
    const below = (element: Element, selector: string): Element[] =>
      childrenOf(element).filter(isElement).filter((child) => !isGone(child, styleOf(child)))
        .flatMap((child) => child.matches(selector) ? [child] : isTable(child) ? [] : below(child, selector));
    const rows = below(table, "tr, [role=row]").filter((row) => !row.closest("tfoot"));
    const texts: string[][] = rows.map(() => []);
    const isHead = rows.map((row, y) => {
      const cells = below(row, "td, th, [role$=cell], [role$=header]") as HTMLTableCellElement[];
      let x = 0;
      for (const cell of cells) {
        const field = [...cell.querySelectorAll("input, select, textarea")].find((one) =>
          sight.isShown(one) && controls.roleOf(one) && controls.takesText(one)
        );
        const text = textOf(cell) || (field ? controls.valueOf(field) : "");
        while (texts[y][x] !== undefined) x++;
        for (const end = x + (cell.colSpan || 1); x < end; x++) {
          for (const spanned of texts.slice(y, y + (cell.rowSpan || 1))) spanned[x] = text;
        }
      }
      const heads = cells.filter((cell) => cell.matches("th, [role=columnheader]"));
      return row.parentElement?.localName === "thead" ||
        heads.length > 0 && cells.every((cell) => heads.includes(cell) || !textOf(cell));
    });
    const heads = isHead.includes(false) ? isHead.indexOf(false) : rows.length;
    const width = texts.reduce((most, { length }) => Math.max(most, length), 0);
    const header = Array.from(
      { length: width },
      (_, x) => tidy([...new Set(texts.slice(0, heads).map((row) => row[x]))].join(" ")),
    );
    return {
      header,
      rows: texts.slice(heads).filter((row) => row.length).map((row) => header.map((_, x) => row[x] ?? "")),
    };
  }

  return { scan, grid };
}
