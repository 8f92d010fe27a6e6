export type Visibility = ReturnType<typeof createVisibility>;

/**
 * What a person can see of a page. Like every maker in in_page.ts, it names nothing outside itself. Elements of
 * frames belong to other realms, so `instanceof` is of no use here.
 */
export function createVisibility() {
  /** Lambkin's own element is among them: an agent must never reach the buttons that approve its actions. */
  const UNSEEN = /^(script|style|noscript|template|head|datalist|lambkin-agent)$/;
  const styleOf = (element: Element) => element.ownerDocument.defaultView!.getComputedStyle(element);
  const ELEMENT_NODE = 1;
  const TEXT_NODE = 3;
  const isElement = (node: Node): node is Element => node.nodeType === ELEMENT_NODE;
  const isText = (node: Node) => node.nodeType === TEXT_NODE;
  const tidy = (text: string) => text.replace(/\s+/g, " ").trim();

  /** In the order of rendering: through open shadow roots, slots, and frames of the same origin. */
  function childrenOf(element: Element): Node[] {
    const { localName, shadowRoot, childNodes } = element;
    if (localName === "iframe" || localName === "frame") {
      const root = (element as HTMLIFrameElement).contentDocument?.documentElement;
      return root ? [root] : [];
    }
    if (/^(svg|canvas|video|audio|object|select|textarea)$/.test(localName)) return [];
    const assigned = localName === "slot" ? (element as HTMLSlotElement).assignedNodes() : [];
    const nodes = assigned.length ? assigned : [...(shadowRoot ?? { childNodes }).childNodes];
    const closed = localName === "details" && !element.hasAttribute("open");
    return closed ? nodes.filter((node) => node.nodeName === "SUMMARY") : nodes;
  }

  function parentOf(element: Element): Element | null {
    return element.assignedSlot ?? element.parentElement ?? (element.parentNode as ShadowRoot | null)?.host ?? null;
  }

  /** The element and all that is around it, from the inside out. */
  function lineageOf(element: Element): Element[] {
    const all = [];
    for (let at: Element | null = element; at; at = parentOf(at)) all.push(at);
    return all;
  }

  const holds = (outer: Element, inner: Element) => lineageOf(inner).includes(outer);

  /** Nothing in it shows, whatever its children's styles say. */
  function isGone(element: Element, style: CSSStyleDeclaration): boolean {
    if (UNSEEN.test(element.localName) || style.display === "none" || element.hasAttribute("inert")) return true;
    if (style.opacity === "0" || style.contentVisibility === "hidden") return true;
    const clips = style.overflow !== "visible";
    const placed = /absolute|fixed/.test(style.position);
    if (!clips && !placed || style.display === "contents" || /^(html|body)$/.test(element.localName)) return false;
    if (style.clipPath === "inset(50%)" || placed && /^rect\([01]px, [01]px, [01]px/.test(style.clip)) return true;
    const box = element.getBoundingClientRect();
    const view = element.ownerDocument.defaultView!;
    // What is placed against something further out is not cut off.
    const escapes = (child: Element) =>
      (style.position === "static" ? /absolute|fixed/ : /fixed/).test(styleOf(child).position);
    if (clips && (box.width <= 1 || box.height <= 1)) return !childrenOf(element).filter(isElement).some(escapes);
    if (!box.width || !box.height) return false;
    if (style.position === "fixed") {
      return box.right <= 0 || box.bottom <= 0 || box.left >= view.innerWidth || box.top >= view.innerHeight;
    }
    // Pushed to where no scrolling reaches.
    let { right, bottom } = box;
    if (!placed || right > 0 && bottom > 0) return false;
    for (const outer of lineageOf(element).slice(1)) {
      right += outer.scrollLeft;
      bottom += outer.scrollTop;
    }
    return right <= 0 && style.direction === "ltr" || bottom <= 0;
  }

  const showsText = (style: CSSStyleDeclaration) => style.visibility === "visible" && style.fontSize !== "0px";

  function isShown(element: Element): boolean {
    if (!element.isConnected || !element.ownerDocument.defaultView) return false;
    return element.checkVisibility({ visibilityProperty: true }) &&
      !lineageOf(element).some((one) => isGone(one, styleOf(one)));
  }

  /** With `screenReader`, also what is written for those who cannot see an icon. */
  function textOf(element: Element, screenReader = false): string {
    function gather(at: Element): string {
      const style = styleOf(at);
      if (screenReader ? UNSEEN.test(at.localName) || style.display === "none" : isGone(at, style)) return "";
      const said = screenReader && (at.getAttribute("aria-label") ?? at.getAttribute("alt") ??
        (at.localName === "svg" && at.querySelector("title")?.textContent));
      const own = (node: Node) => isText(node) && showsText(style) ? node.nodeValue : "";
      const text = said
        ? ` ${said} `
        : childrenOf(at).map((node) => isElement(node) ? gather(node) : own(node)).join("");
      return /^(inline|contents)/.test(style.display) && at.localName !== "br" ? text : ` ${text} `;
    }
    return tidy(gather(element));
  }

  function fillsView(element: Element): boolean {
    const { width, height } = element.getBoundingClientRect();
    const view = element.ownerDocument.defaultView!;
    return width >= view.innerWidth * 0.9 && height >= view.innerHeight * 0.9;
  }

  function fixedAround(element: Element): Element | undefined {
    return lineageOf(element).find((one) => /fixed|sticky/.test(styleOf(one).position));
  }

  /** The outermost z-index, which is the one that counts between strangers. */
  function levelOf(element: Element): number {
    return lineageOf(element).map((one) => parseInt(styleOf(one).zIndex)).findLast(Boolean) ?? 0;
  }

  /** A bar along the edge hides nothing that can be scrolled out from under it, and a clear layer hides nothing. */
  function hides(layer: Element, element: Element): boolean {
    if (holds(element, layer) || holds(layer, element) || layer.closest("lambkin-agent")) return false;
    if (layer.closest("label")?.control === element) return false;
    const fixed = fixedAround(layer);
    const view = layer.ownerDocument.defaultView!;
    const style = styleOf(layer);
    if (fixed && !holds(fixed, element)) {
      const { top, bottom, height } = fixed.getBoundingClientRect();
      const scrolls = layer.ownerDocument.documentElement.scrollHeight > view.innerHeight + height;
      const atEdge = height < view.innerHeight / 3 && (top < 1 || bottom > view.innerHeight - 1);
      if (styleOf(fixed).position === "sticky" || scrolls && atEdge && !fixedAround(element)) return false;
      if (fillsView(layer)) return true;
    }
    const clear = /^rgba\(.*, 0(\.[01]\d*)?\)$/.test(style.backgroundColor) && style.backgroundImage === "none";
    return style.opacity !== "0" && (!clear || /^(img|video|canvas|iframe|dialog)$/.test(layer.localName));
  }

  /** Gives a test for "something lies over it", which is good until the page changes. */
  function coverTest(): (element: Element, box?: DOMRect) => boolean {
    const veils = new Map<Document, Element | undefined>();
    /** Only what is in the window can be probed. The rest is covered if a layer over all of the window is. */
    function veilOf(page: Document): Element | undefined {
      const { innerWidth, innerHeight } = page.defaultView!;
      const stack = page.elementsFromPoint(innerWidth / 2, innerHeight / 2);
      const layer = stack.find((one) => fillsView(one) && fixedAround(one) && one.localName !== "lambkin-agent");
      const isAbove = layer && stack.slice(0, stack.indexOf(layer)).every(fixedAround);
      return page.querySelector("dialog:modal") ?? (isAbove ? layer : undefined);
    }
    return (element, box = element.getClientRects()[0]) => {
      const page = element.ownerDocument;
      const { innerWidth, innerHeight } = page.defaultView!;
      if (!box) return false;
      const y = box.top + box.height / 2;
      const root = element.getRootNode() as Document;
      function coveredAt(share: number): boolean | undefined {
        const x = box.left + box.width * share;
        const stack = x < 0 || y < 0 || x >= innerWidth || y >= innerHeight ? [] : root.elementsFromPoint(x, y);
        const depth = stack.indexOf(element);
        return depth < 0 ? undefined : stack.slice(0, depth).some((layer) => hides(layer, element));
      }
      const middle = coveredAt(0.5);
      if (middle !== undefined) return middle && coveredAt(0.1) !== false && coveredAt(0.9) !== false;
      if (!veils.has(page)) veils.set(page, veilOf(page));
      const veil = veils.get(page);
      if (!veil || holds(veil, element) || holds(element, veil)) return false;
      return veil.matches(":modal") || !fixedAround(element) && levelOf(veil) >= levelOf(element);
    };
  }

  return {
    styleOf,
    isElement,
    isText,
    tidy,
    childrenOf,
    parentOf,
    holds,
    isGone,
    showsText,
    isShown,
    textOf,
    coverTest,
  };
}
