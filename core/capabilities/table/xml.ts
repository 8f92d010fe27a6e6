const [QUOTE, SPACE, SLASH, COLON, CLOSE] = [...'" /:>'].map((character) => character.charCodeAt(0));
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/**
 * Visits each tag ("row", or "/row" as it closes) with its raw attributes and the text that follows it, which is its
 * `tail` if the tag closes itself. A workbook's
 * XML is flat and regular, and a tree of a million cells would cost far more than the table.
 */
export function scanXml(
  xml: string,
  visit: (tag: string, attributes: string, text: string, tail: string) => void,
): void {
  // A search for "<![CDATA[" would stop at every tag.
  const plain = xml.includes("[CDATA[")
    ? xml.replace(/<!\[CDATA\[(.*?)(?:\]\]>|$)/gs, (_, text) => escapeXml(text))
    : xml;
  for (let at = plain.indexOf("<"); at >= 0;) {
    const closing = plain.charCodeAt(at + 1) === SLASH;
    let start = at + 1;
    let end = at + 2;
    for (let code; (code = plain.charCodeAt(end)) > SPACE && code !== SLASH && code !== CLOSE; end++) {
      if (code === COLON) start = end + 1;
    }
    let close = end;
    for (let quoted = false; close < plain.length && (quoted || plain.charCodeAt(close) !== CLOSE); close++) {
      if (plain.charCodeAt(close) === QUOTE) quoted = !quoted;
    }
    const tag = (closing && start > at + 1 ? "/" : "") + plain.slice(start, end);
    at = plain.indexOf("<", close);
    const empty = plain.charCodeAt(close - 1) === SLASH;
    const text = at < 0 ? "" : plain.slice(close + 1, at);
    visit(tag, plain.slice(end, close), empty ? "" : text, empty ? text : "");
  }
}

/** A reader of one attribute, whatever its namespace prefix. */
export function attribute(name: string): (attributes: string) => string | undefined {
  const key = name + "=";
  return (attributes) => {
    for (let at = attributes.indexOf(key); at > 0; at = attributes.indexOf(key, at + 1)) {
      const before = attributes.charCodeAt(at - 1);
      const start = at + key.length + 1;
      if (before > SPACE && before !== COLON) continue;
      return unescapeXml(attributes.slice(start, attributes.indexOf(attributes[start - 1], start)));
    }
  };
}

/** Workbooks write characters that XML forbids as `_x000B_`. */
export function unescapeXml(text: string): string {
  if (!text.includes("&") && !text.includes("_x")) return text;
  return text.replace(
    /&(?:#(x[\da-fA-F]{1,5}|\d{1,6})|(amp|lt|gt|quot|apos));|_(x[\da-fA-F]{4})_/g,
    (_, code, name, unit) => name ? ENTITIES[name] : String.fromCodePoint(Number("0" + (code ?? unit))),
  );
}

export function escapeXml(text: string): string {
  return text.replace(/[&<>"]|_(?=x[\da-fA-F]{4})|(?![\t\n])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, (character) => {
    const code = character.charCodeAt(0);
    return '&<>"\r'.includes(character) ? `&#${code};` : `_x${code.toString(16).toUpperCase().padStart(4, "0")}_`;
  });
}
