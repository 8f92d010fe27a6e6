/** Markdown goes from tokens straight to nodes. No tag is ever parsed and no image loaded, so text stays text. */
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, createContext, h, type VNode } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { trusted } from "../host/trusted.ts";
import { Code } from "./code.tsx";
import { type Say, useSay } from "./labels.ts";

/** Longer text is shown as it is: some of it takes the lexer quadratic time. */
const MAX_CHARS = 50_000;

/** The address against which relative links are resolved, if not the page's. */
export const BaseUrlContext = createContext<string | undefined>(undefined);

/** Decides where a link to the web leads, and in which tab. Without an answer, it is plain text. */
export const LinkContext = createContext<(url: URL) => { href: string; target?: string } | undefined>(
  ({ href }) => ({ href, target: "_blank" }),
);

export function Markdown({ text }: { text: string }): VNode {
  const say = useSay();
  const nodes = useMemo(() => {
    try {
      if (text.length <= MAX_CHARS) return render(Lexer.lex(text, { gfm: true, breaks: true }), say);
    } catch {
      // Nested too deeply for the stack.
    }
    return <p class="verbatim">{text}</p>;
  }, [text]);
  return <div class="markdown" part="markdown" dir="auto">{nodes}</div>;
}

function render(tokens: Token[], say: Say): ComponentChildren[] {
  return (tokens as MarkedToken[]).map((token) => {
    const inner = "tokens" in token && token.tokens ? render(token.tokens, say) : undefined;
    switch (token.type) {
      case "space":
      case "def":
        return null;
      case "paragraph":
        return <p>{inner}</p>;
      case "heading":
        return h(`h${Math.min(6, token.depth + 1)}`, null, inner);
      case "blockquote":
      case "strong":
      case "em":
      case "del":
      case "br":
      case "hr":
        return h(token.type, null, inner);
      case "list":
        return h(token.ordered ? "ol" : "ul", { start: token.start || undefined }, render(token.items, say));
      case "list_item":
        return <li>{inner}</li>;
      case "checkbox":
        return token.checked ? "☑ " : "☐ ";
      case "code":
        return <Code text={token.text} plain={!/^(js|ts|javascript|typescript|json)/.test(token.lang ?? "")} />;
      case "codespan":
        return <code>{token.text}</code>;
      case "link":
        return <Link href={token.href}>{inner}</Link>;
      case "image":
        return <Link href={token.href}>{say("image", token.text || token.href)}</Link>;
      case "table":
        return table(token, say);
      case "html":
        return /^<br ?\/?>$/i.test(token.text) ? <br /> : h(token.block ? "p" : "span", null, token.text);
      default:
        return inner ?? decode(token.text);
    }
  });
}

function Link({ href, children }: { href: string; children: ComponentChildren }): ComponentChildren {
  const resolve = useContext(LinkContext);
  const url = URL.parse(decode(href), useContext(BaseUrlContext) ?? document.baseURI);
  const link = url && /^(https?|mailto):$/.test(url.protocol) && resolve(url);
  return link ? <a part="link" title={link.href} rel="noopener noreferrer" {...link}>{children}</a> : children;
}

function table({ header, rows }: Tokens.Table, say: Say): VNode {
  const row = (cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(cell.header ? "th" : "td", { class: cell.align }, render(cell.tokens, say)))}</tr>
  );
  return (
    <div class="scroller" tabIndex={0}>
      <table>
        <thead>{row(header)}</thead>
        <tbody>{rows.map(row)}</tbody>
      </table>
    </div>
  );
}

/** The browser knows every entity, and is handed nothing but one. */
function decode(text: string): string {
  return text.replace(/&#?\w{1,32};/g, (entity) => {
    const page = new DOMParser().parseFromString(trusted().createHTML(`<p>${entity}`), "text/html");
    // HTML also reads the start of an unknown name, as in "&notable;".
    return page.body.textContent.length > 2 ? entity : page.body.textContent;
  });
}
