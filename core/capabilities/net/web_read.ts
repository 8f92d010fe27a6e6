import type { Action, Call } from "../../capability.ts";
import { optionsArgument, textArgument } from "../arguments.ts";
import { readDocument } from "../fs/document.ts";
import { decodeText, isEncoding } from "../fs/encoding.ts";
import { kindOf } from "../fs/file_kind.ts";
import { download, hopTo, intentOf, type Received } from "./http.ts";
import { pageToMarkdown } from "./markdown.ts";

const ACCEPT = "text/html, text/markdown, text/plain;q=0.9, */*;q=0.5";

export function planWebRead([given, options]: unknown[], call: Call): Action {
  const hop = hopTo(textArgument(given, "The URL"), { headers: [["accept", ACCEPT]] });
  const { all } = optionsArgument(options, "web.read", ["all"]);
  return {
    ...intentOf(hop, call),
    preview: undefined,
    async run() {
      const received = await download(hop, call);
      const type = received.response.headers.get("content-type") ?? "";
      const kind = kindOf(received.bytes);
      if (kind === "pdf" || kind === "zip") {
        return await readDocument(received.bytes, { name: received.url.href }, call);
      }
      const text = call.secrets.scrub(decodeBody(received, type));
      const isHtml = type ? /html/i.test(type) : /^\s*</.test(text);
      if (!isHtml) return text;
      const markdown = pageToMarkdown(text, received.url, { all: Boolean(all) });
      if (markdown.length < 200 && /<script/i.test(text)) {
        call.note(`${received.url} has little text, and may be drawn by its scripts, which web.read does not run.`);
      }
      return markdown;
    },
  };
}

function decodeBody({ bytes, url }: Received, type: string): string {
  const start = String.fromCharCode(...bytes.subarray(0, 2048));
  const declared = /charset=["']?([\w-]+)/i.exec(type) ?? /<meta[^>]+charset=["']?([\w-]+)/i.exec(start);
  // These are declared by default and often wrongly, and can be told apart by looking.
  const trusted = declared && isEncoding(declared[1]) &&
    !/^(utf|iso-8859-1$|windows-1252|(us-)?ascii)/i.test(declared[1]);
  return decodeText(bytes, trusted ? declared[1] : undefined, url.href).text;
}
