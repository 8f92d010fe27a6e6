/** The pieces of a report's page. Whatever comes from a user, a file or a model stays text in them. */
import { Marked } from "marked";
import { clip, count } from "../../memory/text.ts";

/** Longer text is shown as it is: some of it takes the lexer quadratic time. */
const MAX_MARKDOWN_CHARS = 50_000;
const MAX_ROWS = 5000;
const MAX_CELL_CHARS = 2000;
/** A longer table scrolls in its own box, except in print. */
const LONG_ROWS = 30;

const STYLE = `
body { margin: 0 auto; max-width: 54rem; padding: 2rem 1rem; font: 16px/1.55 system-ui, sans-serif; color: #1c2330; overflow-wrap: break-word }
h1 { font-size: 1.4rem; line-height: 1.3; margin: 0; white-space: pre-wrap }
h1.long { font-size: 1.05rem; font-weight: 500 }
h2, h3, h4 { font-size: 1.1rem; margin: 1.5rem 0 .5rem }
small { display: block; margin: .4rem 0 1rem; color: #5a6475 }
figure { margin: 1.5rem 0; overflow: auto }
figure.long { max-height: 36rem }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
main > table { display: block; overflow: auto }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #e6e9ef; vertical-align: top }
th { position: sticky; top: 0; background: #f4f6f9 }
th:not([align]) { text-align: start }
td[align=right] { white-space: nowrap }
pre { padding: .8rem; border-radius: 6px; background: #f4f6f9; font-size: .82rem; white-space: pre-wrap }
details { padding: .6rem 0; border-top: 1px solid #e6e9ef }
summary { cursor: pointer; color: #5a6475 }
@media print { figure, figure.long { max-height: none; overflow: visible } svg, tr { break-inside: avoid } }
`;

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** It has no script, and its policy lets it load nothing. */
export function page(title: string, body: string): string {
  return `<!doctype html>
<html>
<meta charset="utf-8">
<meta name="generator" content="Lambkin report">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escapeHtml(title)}</title>
<style>${STYLE}</style>
<main dir="auto">
${body}
</main>
</html>
`;
}

const marked = new Marked({
  breaks: true,
  renderer: {
    html: ({ text }) => /^<br ?\/?>$/i.test(text) ? "<br>" : escapeHtml(text),
    image: ({ text }) => escapeHtml(text),
    // After a tag such as <code>, the library would pass text on as it is.
    text: (token) => token.type === "text" && token.escaped ? escapeHtml(token.text) : false,
    link({ href, tokens }) {
      const text = this.parser.parseInline(tokens);
      return /^(https?|mailto):/i.test(href) ? `<a href="${escapeHtml(href)}" rel="noreferrer">${text}</a>` : text;
    },
  },
});

export function markdown(text: string): string {
  try {
    if (text.length <= MAX_MARKDOWN_CHARS) return marked.parse(text, { async: false });
  } catch {
    // It is nested too deeply for the stack.
  }
  return verbatim(text);
}

export function verbatim(text: string): string {
  return `<pre>${escapeHtml(text)}</pre>`;
}

export function aside(text: string): string {
  return `<small>${escapeHtml(text)}</small>`;
}

export function folded(summary: string, body: string): string {
  return `<details><summary>${escapeHtml(summary)}</summary>\n${body}\n</details>`;
}

export function list(items: string[]): string {
  return `<ul>${items.map((item) => `<li>${escapeHtml(item)}</li>`).join("")}</ul>`;
}

export function table(all: Record<string, unknown>[]): string {
  const rows = all.slice(0, MAX_ROWS);
  const columns = [...new Set(rows.flatMap(Object.keys))].map((name) => {
    const cells = rows.map((row) => Object.hasOwn(row, name) ? row[name] : null);
    const numbers = cells.filter((cell) => typeof cell === "number");
    const align = numbers.length * 2 > cells.filter((cell) => cell != null).length ? ' align="right"' : "";
    const format = formatFor(numbers);
    return [
      `<th${align}>${escapeHtml(name)}</th>`,
      ...cells.map((cell) =>
        `<td${align}>${typeof cell === "number" ? format(cell) : escapeHtml(cellText(cell))}</td>`
      ),
    ];
  });
  const [head, ...body] = Array.from(
    { length: rows.length + 1 },
    (_, y) => `<tr>${columns.map((cells) => cells[y]).join("")}</tr>`,
  );
  const start = rows.length > LONG_ROWS ? '<figure class="long" tabindex="0">' : "<figure>";
  const cut = all.length > rows.length
    ? aside(`These are the first ${count(rows.length, "row")} of ${all.length.toLocaleString("en")}.`)
    : "";
  return `${start}<table><thead>${head}</thead><tbody>\n${body.join("\n")}\n</tbody></table></figure>${cut}`;
}

function cellText(cell: unknown): string {
  return cell == null ? "" : clip(typeof cell === "object" ? JSON.stringify(cell) : String(cell), MAX_CELL_CHARS);
}

/** Amounts line up on two decimals. Whole numbers may be years or ids, and finer ones keep their digits. */
function formatFor(numbers: number[]): (value: number) => string {
  const isCents = (value: number) =>
    Math.abs(value * 100 - Math.round(value * 100)) <= Math.min(0.01, Math.abs(value) * 1e-11);
  if (numbers.every(isCents) && !numbers.every(Number.isInteger)) {
    return new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 }).format;
  }
  return (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
}
