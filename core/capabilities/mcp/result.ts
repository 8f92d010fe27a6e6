/** A tool's result as the value that code wants. */
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";

export function valueOf({ structuredContent, content = [] }: CallToolResult): unknown {
  if (structuredContent !== undefined) return structuredContent;
  const values = content.map(blockValue);
  if (values.length < 2) return values[0];
  return values.every((value) => typeof value === "string") ? values.join("\n") : values;
}

export function textOf({ structuredContent, content = [] }: CallToolResult): string {
  const texts = content.flatMap((block) => block.type === "text" ? [block.text] : []);
  return texts.join(" ") || (JSON.stringify(structuredContent) ?? "it gave no reason.");
}

function blockValue(block: ContentBlock): unknown {
  if (block.type === "text") return parsed(block.text);
  if (block.type === "resource_link") return block;
  if (block.type !== "resource") {
    return { type: block.type, mimeType: block.mimeType, bytes: Uint8Array.fromBase64(block.data) };
  }
  const { resource } = block, { uri, mimeType } = resource;
  const body = "text" in resource ? { text: resource.text } : { bytes: Uint8Array.fromBase64(resource.blob) };
  return { type: block.type, uri, mimeType, ...body };
}

/** Nothing is lost: "1.10" stays text, and so does an integer too long for a number. */
function parsed(text: string): unknown {
  const exact = (_: string, value: unknown, { source = "" }: { source?: string } = {}) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
  try {
    const value: unknown = JSON.parse(text, /\d{16}/.test(text) ? exact : undefined);
    return typeof value === "object" || JSON.stringify(value) === text.trim() ? value : text;
  } catch {
    return text;
  }
}
