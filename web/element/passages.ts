/** Cuts a page into passages of plain text, each with the nearest heading and its anchor. */
import { trusted } from "../trusted.ts";
import type { Page } from "./pages.ts";

export interface Passage {
  url: string;
  title: string;
  text: string;
}

interface Section {
  heading?: string;
  anchor?: string;
  text: string;
}

const PASSAGE = /\S(?:.{0,700}$|.{350,700}?[.!?。](?=\s|$)|.{350,700}(?=\s)|.{0,700})/gu;
const NOT_CONTENT = "script,style,template,noscript,svg,nav,footer,button,lambkin-agent,[hidden],[aria-hidden=true]," +
  ".headerlink,body>header,body>aside";
const INLINE = /^(A|ABBR|B|CODE|EM|I|KBD|MARK|SMALL|SPAN|STRONG|SUB|SUP|U)$/;

/** The document is inert: it runs no script and loads nothing. */
const parse = (html: string) => new DOMParser().parseFromString(trusted().createHTML(html), "text/html");
const tidy = (text: string) => text.replace(/\s+/g, " ").trim();
const decoded = (text: string) => text.includes("&") ? parse(text.replaceAll("<", "&lt;")).body.textContent! : text;

/** `fetched` is the text of the page's source, if it has one and that could be had. */
export function passagesOf(page: Page, fetched?: string): Passage[] {
  const text = fetched ?? page.text;
  const isHtml = fetched ? /^\s*<(!doctype|html|head|meta|!--|\?xml)/i.test(text) : /<\/(p|li|div|h\d|pre)>/.test(text);
  const { title, sections } = isHtml ? fromHtml(text) : fetched ? fromMarkdown(text) : fromPlain(text);
  const name = tidy(decoded(page.title.replace(/<\/?(code|em|small|span)\b[^>]*>/g, "")) || title || "") ||
    new URL(page.url).pathname;
  const passages = sections.flatMap(({ heading, anchor, text }) =>
    (tidy(text).match(PASSAGE) ?? []).map((text) => ({
      url: anchor ? new URL(`#${anchor}`, page.url).href : page.url,
      title: heading && heading !== name ? `${name} › ${heading}` : name,
      text,
    }))
  );
  return passages.length ? passages : [{ url: page.url, title: name, text: "" }];
}

function fromPlain(text: string): { title?: string; sections: Section[] } {
  return { sections: [{ text: decoded(text) }] };
}

function fromHtml(html: string): { title?: string; sections: Section[] } {
  const page = parse(html), sections: Section[] = [{ text: "" }];
  for (const node of page.querySelectorAll(NOT_CONTENT)) node.remove();
  const main = page.querySelector("main,[role=main]") ?? page.body;
  function read(node: Node): void {
    if (node instanceof Text) return void (sections.at(-1)!.text += node.data);
    if (!(node instanceof Element) || node.tagName === "H1") return;
    if (/^H[2-4]$/.test(node.tagName)) {
      const anchor = node.id || node.querySelector("[id]")?.id || node.closest("section[id]")?.id;
      return void sections.push({ heading: tidy(node.textContent!), anchor, text: "" });
    }
    const gap = INLINE.test(node.tagName) ? "" : " ";
    sections.at(-1)!.text += gap;
    node.childNodes.forEach(read);
    sections.at(-1)!.text += gap;
  }
  read(main);
  return { title: main.querySelector("h1")?.textContent || page.title, sections };
}

function fromMarkdown(markdown: string): { title?: string; sections: Section[] } {
  const sections: Section[] = [{ text: "" }];
  let title: string | undefined, inCode = false;
  for (const line of markdown.replace(/^---\r?\n[^]*?\n---/, "").split(/\r?\n/)) {
    const plain = inCode ? line : line.replace(/!?\[([^\][]*)\]\([^()]*\)|\*\*|`|^>/g, "$1");
    const [, marks, heading] = !inCode && /^(#{1,4}) +(.*)/.exec(plain) || [];
    if (/^\s*(```|~~~)/.test(line)) inCode = !inCode;
    else if (marks === "#") title ??= heading;
    else if (marks) sections.push({ heading, text: "" });
    else sections.at(-1)!.text += `${plain} `;
  }
  return { title, sections };
}
