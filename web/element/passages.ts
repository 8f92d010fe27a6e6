/** Cuts a page into passages of plain text, each with the nearest heading and its anchor. */
import { trusted } from "../host/trusted.ts";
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

interface Outline {
  title?: string;
  sections: Section[];
}

/** Up to 700 characters: all that is left; else, past 350, to the end of a sentence or of a word; else cut anywhere. */
const PASSAGE = /\S(?:.{0,700}$|.{350,700}?[.!?。](?=\s|$)|.{350,700}(?=\s)|.{0,700})/gu;
const NOT_CONTENT = "script,style,template,noscript,svg,nav,footer,lambkin-agent,[hidden],[aria-hidden=true]," +
  "button:not(:is(h2,h3,h4) *),.headerlink,body>header,body>aside";
const INLINE = /^(A|ABBR|B|CODE|EM|I|KBD|MARK|SMALL|SPAN|STRONG|SUB|SUP|U)$/;

/** The document is inert: it runs no script and loads nothing. */
const parse = (html: string) => new DOMParser().parseFromString(trusted().createHTML(html), "text/html");
const tidy = (text: string) => text.replace(/\s+/g, " ").trim();
const decoded = (text: string) => text.includes("&") ? parse(text.replaceAll("<", "&lt;")).body.textContent! : text;

/** `fetched` is the text of the page's source, if it has one and that could be had. */
export function passagesOf(page: Page, fetched?: string): Passage[] {
  const { title, sections } = fetched ? fromSource(fetched) : fromListed(page.text);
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

function fromSource(text: string): Outline {
  return /^\s*<(!doctype|html|head|meta|!--|\?xml)/i.test(text) ? fromHtml(text) : fromMarkdown(text);
}

function fromListed(text: string): Outline {
  return /<\/(p|li|div|h\d|pre)>/.test(text) ? fromHtml(text) : { sections: [{ text: decoded(text) }] };
}

function fromHtml(html: string): Outline {
  const page = parse(html);
  const sections: Section[] = [{ text: "" }];
  for (const node of page.querySelectorAll(NOT_CONTENT)) node.remove();
  const main = page.querySelector("main,[role=main]") ?? page.body;
  function write(text: string): void {
    sections.at(-1)!.text += text;
  }
  function read(node: Node): void {
    if (node instanceof Text) return write(node.data);
    if (!(node instanceof Element) || node.tagName === "H1") return;
    if (/^H[2-4]$/.test(node.tagName)) {
      const anchor = node.id || node.querySelector("[id]")?.id || node.closest("section[id]")?.id;
      sections.push({ heading: tidy(node.textContent!), anchor, text: "" });
      return;
    }
    const gap = INLINE.test(node.tagName) ? "" : " ";
    write(gap);
    node.childNodes.forEach(read);
    write(gap);
  }
  read(main);
  return { title: main.querySelector("h1")?.textContent || page.title, sections };
}

function fromMarkdown(markdown: string): Outline {
  const sections: Section[] = [{ text: "" }];
  let title: string | undefined;
  let inCode = false;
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
