/** A tool's result as the value that code wants. */
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { messageOf } from "../../../memory/errors.ts";
import { isRecord, parseJsonExactly } from "../../../memory/json.ts";
import { type Call, perEval } from "../../capability.ts";

/** How many pictures one eval shows to the model unasked. Code gets the bytes of all. */
const MAX_PICTURES = 4;

export function toolValue({ structuredContent, content = [] }: CallToolResult): unknown {
  if (structuredContent !== undefined) return withAttachments(structuredContent, content);
  const values = content.map(blockValue);
  if (values.length < 2) return values[0];
  return values.every((value) => typeof value === "string") ? values.join("\n") : values;
}

/** Text beside structured content repeats it. Pictures, sounds and resources do not, unless their data is in it. */
function withAttachments(value: unknown, content: ContentBlock[]): unknown {
  const others = content.filter((block) => block.type !== "text");
  if (!others.length || !isRecord(value)) return value;
  const json = JSON.stringify(value);
  const attachments = others.filter((block) => !("data" in block && json.includes(block.data))).map(blockValue);
  return attachments.length ? { ...value, $attachments: attachments } : value;
}

export function errorText({ structuredContent, content = [] }: CallToolResult): string {
  const texts = content.flatMap((block) => block.type === "text" ? [block.text] : []);
  return texts.join(" ") || (JSON.stringify(structuredContent) ?? "it gave no reason.");
}

const shown = perEval(() => ({ pictures: 0 }));

/** The call has happened, so a picture that cannot be shown is a remark and not a failure. */
export async function showPictures({ content = [] }: CallToolResult, name: string, call: Call): Promise<void> {
  for (const block of content) {
    if (block.type !== "image") continue;
    const nth = ++shown(call).pictures;
    if (nth === MAX_PICTURES + 1) call.note(`Only the first ${MAX_PICTURES} pictures from tools are shown.`);
    if (nth > MAX_PICTURES) return;
    try {
      const { toPicture } = await import("../fs/picture.ts");
      await call.look(name, await toPicture(Uint8Array.fromBase64(block.data), { name: "It" }));
    } catch (error) {
      call.note(`A picture from ${name} is not shown. ${messageOf(error)}`);
    }
  }
}

function blockValue(block: ContentBlock): unknown {
  if (block.type === "text") return parsed(block.text);
  if (block.type === "resource_link") return block;
  if (block.type !== "resource") {
    return { type: block.type, mimeType: block.mimeType, bytes: Uint8Array.fromBase64(block.data) };
  }
  const { resource } = block;
  const { uri, mimeType } = resource;
  const body = "text" in resource ? { text: resource.text } : { bytes: Uint8Array.fromBase64(resource.blob) };
  return { type: block.type, uri, mimeType, ...body };
}

/** Nothing is lost: "1.10" stays text, and so does an integer too long for a number. */
function parsed(text: string): unknown {
  const value = parseJsonExactly(text);
  return typeof value === "object" || JSON.stringify(value) === text.trim() ? value : text;
}
