import type { ComponentChildren, VNode } from "preact";

const KEYWORDS = "async await break case catch class const continue default do else export extends finally for " +
  "function if import in instanceof let new of return switch throw try typeof var while yield";

/** By the class that colours them. It is a guess at JavaScript: a wrong one only gives a wrong colour. */
const TOKENS = {
  comment: /\/\/.*|\/\*[^]*?(?:\*\/|$)/,
  string:
    /"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|`(?:\\[^]|[^`\\])*`?|(?<=[(,=:[] ?)\/(?:\\.|[^/\\\n]){1,200}\/[a-z]*/,
  keyword: new RegExp(`(?<!\\.)(?:${KEYWORDS.replaceAll(" ", "|")})\\b`),
  literal: /(?:\d[\w.]*|true|false|null|undefined)\b/,
  callee: /[\w$]+(?=\()/,
  "": /[\w$]+/,
};
const KINDS = Object.keys(TOKENS);
const TOKEN = new RegExp(Object.values(TOKENS).map(({ source }) => `(${source})`).join("|"), "g");
const COLOURED_CHARS = 20_000;

export function Code({ text, plain }: { text: string; plain?: boolean }): VNode {
  return <pre class="code" part="code" tabIndex={0}><code>{plain ? text : highlight(text)}</code></pre>;
}

/** A unified diff, with its added and removed lines coloured. */
export function Diff({ text, plain }: { text: string; plain?: boolean }): VNode {
  const lookOf = (line: string) => ({ "+": "added", "-": "removed", "@": "comment" })[line[0]];
  const lines = plain ? text : text.split(/^/m).map((line, i) => <span key={i} class={lookOf(line)}>{line}</span>);
  return <pre class="code" tabIndex={0}>{lines}</pre>;
}

function highlight(text: string): ComponentChildren[] {
  const parts: ComponentChildren[] = [];
  let end = 0;
  for (const match of text.slice(0, COLOURED_CHARS).matchAll(TOKEN)) {
    const kind = KINDS.find((_, group) => match[group + 1]);
    if (!kind) continue;
    parts.push(text.slice(end, match.index), <span class={kind}>{match[0]}</span>);
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}
