import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Editor } from "../../../repl/terminal/editor.ts";
import { progressBar, usageText } from "../../../repl/terminal/format.ts";
import { readKeys } from "../../../repl/terminal/keyboard.ts";
import { Markdown } from "../../../repl/terminal/markdown.ts";
import { shownText } from "../../../repl/terminal/shown.ts";
import { cells, safe, unstyled, wrap } from "../../../repl/terminal/text.ts";

const SEEDED = { seed: 1, numRuns: 200 };
const PIECES = ["a", "word ", " ", "\n", "\t", "東", "👩‍👩‍👧", "e\u0301", "\x1b[31m", "\x9b", "\r", "**", "`", "|", "- "];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 60, size: "max" }).map((pieces) => pieces.join(""));

function rendered(pieces, columns = 40) {
  const markdown = new Markdown(() => columns);
  return unstyled([...pieces.flatMap((piece) => markdown.push(piece)), ...markdown.end()].join("\n"));
}

async function keysOf(...chunks) {
  const read = (buffer) => {
    const chunk = chunks.shift();
    return Promise.resolve(chunk ? (buffer.set(chunk), chunk.length) : null);
  };
  return (await Array.fromAsync(readKeys({ read }))).map(({ name, text }) => text ?? `<${name}>`);
}

function edited(editor, ...keys) {
  for (const key of keys) editor.press(key[0] === "<" ? { name: key.slice(1, -1) } : { name: "text", text: key });
  return `${editor.before}|${editor.after}`;
}

Deno.test("folded text fits its width and loses nothing but spaces", async () => {
  await fc.assert(
    fc.property(texts, fc.integer({ min: 2, max: 30 }), fc.boolean(), (text, columns, words) => {
      const rows = wrap(safe(text), columns, { words });
      assert.ok(rows.every((row) => cells(row) <= columns));
      assert.equal(rows.join("").replace(/\s/g, ""), safe(text).replace(/\s/g, ""));
    }),
    SEEDED,
  );
});

Deno.test("Markdown looks the same however it is cut, and lets no control character through", async () => {
  await fc.assert(
    fc.property(texts, (text) => {
      const whole = rendered(["x" + text]);
      assert.equal(rendered([..."x" + text]), whole);
      assert.doesNotMatch(whole, /[^\P{Cc}\n\t]/u);
    }),
    SEEDED,
  );
});

Deno.test("Markdown keeps arithmetic, code and every cell of a table", () => {
  assert.equal(rendered(["# Sum\n**a** is 2*3*4, 2**8 or a_b_c"]), "Sum\na is 2*3*4, 2**8 or a_b_c");
  assert.equal(rendered(["```js\n# **x**\n```\n1. [here](https://a.example)"]), "# **x**\n1. here (https://a.example)");
  const table = rendered(["| a | n |\n|--|--:|\n| one two three | 1,200 |"], 16);
  assert.equal(table, "a              n\n─────────  ─────\none two    1,200\nthree");
});

Deno.test("a table fits a narrow terminal, cuts no number, and says what it left out", () => {
  const rows = Array.from(
    { length: 45 },
    () => ({ town: "東京".repeat(20), total: 123456789012.5, note: "a\nb", far: 1 }),
  );
  const lines = unstyled(shownText("table", rows, 30)).split("\n");
  assert.ok(lines.every((line) => cells(line) <= 30));
  assert.match(lines[2], /^東京.*… +123456789012\.5 {2}a b$/);
  assert.deepEqual(lines.slice(-2), ["… and 1 more column: far", "… and 5 more rows"]);
});

Deno.test("usage names cached tokens and cost where there are any, and a download shows its size", () => {
  const usage = { inputTokens: 12_000, cachedTokens: 9000, outputTokens: 80, costUsd: 0.00123 };
  const text = usageText({ modelCalls: 1, usage, ms: 1500 });
  assert.equal(text, "1 model call · 12,000 tokens in (9,000 cached), 80 out · 1.5 s · $0.0012");
  assert.equal(unstyled(progressBar(5e8, 2e9, 36)), "  ██░░░░░░ 25% 500 MB of 2.0 GB");
});

Deno.test("keys and pastes are read whole, wherever the reads cut them", async () => {
  const bytes = new TextEncoder().encode("é\x1b[1;5D\x1b[3~\x1bOA\x1b[200~a\r\n\tb\x1b[201~\x1b\r\r\x03");
  const expected = ["é", "<alt-left>", "<delete>", "<up>", "a\n\tb", "<alt-enter>", "<enter>", "<ctrl-c>"];
  for (let cut = 1; cut < bytes.length; cut++) {
    // An escape that comes alone is the Escape key.
    if (bytes[cut - 1] !== 0x1b) assert.deepEqual(await keysOf(bytes.slice(0, cut), bytes.slice(cut)), expected);
  }
});

Deno.test("the editor moves by characters, words and lines", () => {
  assert.equal(edited(new Editor(), "a👩‍👩‍👧b", "<left>", "<backspace>"), "a|b");
  assert.equal(edited(new Editor(), "one two.three", "<alt-left>", "<ctrl-w>", "<end>", "<ctrl-y>"), "one threetwo.|");
  assert.equal(edited(new Editor(), "long line\nab", "<up>"), "lo|ng line\nab");
  assert.equal(edited(new Editor(), "long line\nab", "<up>", "<end>", "<down>"), "long line\nab|");
  const editor = new Editor();
  edited(editor, "東京東京");
  assert.deepEqual(editor.draw("› ", { columns: 10, rows: 9 }), {
    rows: ["› 東京東", "  京"],
    cursor: { row: 1, column: 4 },
  });
});

Deno.test("the history is searched by what was typed, and gives the draft back", () => {
  const editor = new Editor(["sum a", "two\nlines", "sum b"]);
  assert.equal(edited(editor, "su", "<up>", "<up>", "<up>"), "sum a|");
  assert.equal(edited(editor, "<down>", "<down>"), "su|");
  assert.equal(edited(editor, "<ctrl-u>", "<up>", "<up>", "<up>"), "sum a|");
});
