const TAG = /<(\/?)(?:[\w.-]+:)?([\w.-]+)((?:\s(?:"[^"<]*"|[^<>"])*)?\/?)>([^<]*)/g;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/**
 * Visits each tag ("row", or "/row" as it closes) with its raw attributes and the text that follows it. A workbook's
 * XML is flat and regular, and a tree of a million cells would cost far more than the table.
 */
export function scanXml(xml: string, visit: (tag: string, attributes: string, text: string) => void): void {
  const plain = xml.includes("<![CDATA[")
    ? xml.replace(/<!\[CDATA\[(.*?)(?:\]\]>|$)/gs, (_, text) => escapeXml(text))
    : xml;
  for (const [, slash, tag, attributes, text] of plain.matchAll(TAG)) {
    visit(slash + tag, attributes, attributes.endsWith("/") ? "" : text);
  }
}

/** A reader of one attribute, whatever its namespace prefix. */
export function attribute(name: string): (attributes: string) => string | undefined {
  const pattern = new RegExp(`[\\s:]${name}\\s*=\\s*(?:"([^"]*)"|'([^']*)')`);
  return (attributes) => {
    const match = pattern.exec(attributes);
    return match ? unescapeXml(match[1] ?? match[2]) : undefined;
  };
}

/** Workbooks write characters that XML forbids as `_x000B_`. */
export function unescapeXml(text: string): string {
  if (!text.includes("&") && !text.includes("_x")) return text;
  return text.replace(
    /&(?:#(x[\da-fA-F]{1,5}|\d{1,6})|(amp|lt|gt|quot|apos));|_(x[\da-fA-F]{4})_/g,
    (_, code, name, unit) => {
      return name ? ENTITIES[name] : String.fromCodePoint(Number("0" + (code ?? unit)));
    },
  );
}

export function escapeXml(text: string): string {
  return text.replace(/[&<>"]|_(?=x[\da-fA-F]{4})|(?![\t\n])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, (character) => {
    const code = character.charCodeAt(0);
    return '&<>"'.includes(character) ? `&#${code};` : `_x${code.toString(16).toUpperCase().padStart(4, "0")}_`;
  });
}
