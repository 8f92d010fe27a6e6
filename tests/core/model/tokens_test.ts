import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { getEncoding } from "js-tiktoken";
import { estimateTokens } from "../../../core/model/tokens.ts";

const encodings = [getEncoding("o200k_base"), getEncoding("cl100k_base")];
const real = (text: string) => Math.max(...encodings.map((encoding) => encoding.encode(text).length));
const numbers = Array.from({ length: 240 }, (_, i) => createHash("sha1").update(`${i}`).digest().readUInt32BE());
const each = (write: (n: number) => string, separator = "") => numbers.map(write).join(separator);
const range = (first: number, count: number) =>
  each((n) => String.fromCodePoint(first + n % count) + (n % 7 ? "" : "\n"));

const PROSE = `The quarterly figures arrived late again, in three spreadsheets that disagree about almost everything.
Before we can say whether the northern region really grew, someone has to decide which of the duplicate orders to keep,
and whether refunds belong to the month of the sale or the month in which the money went back.`;
const CODE = `async function totalsByRegion(path) {
  const rows = await fs.table(path);
  const totals = new Map();
  for (const { region, amount } of rows) {
    if (!region) throw new Error("A row has no region.");
    totals.set(region, (totals.get(region) ?? 0) + Number(amount));
  }
  return [...totals].sort((a, b) => b[1] - a[1]);
}`;

const TEXTS = {
  prose: PROSE,
  code: CODE,
  json: each((n) => JSON.stringify({ id: n % 9999, price: n % 777 / 10, tags: ["new", null] }), ","),
  digits: each(String),
  "spaced digits": each((n) => `${n % 10}`, " "),
  columns: each((n) => `${n % 999}`.padStart(8)),
  hex: each((n) => n.toString(16)),
  base64: btoa(each((n) => String.fromCharCode(n & 255, n >> 8 & 255, n >> 16 & 255))),
  "base64 of prose": btoa(PROSE),
  Chinese: "这个季度的销售数据有三份，彼此并不一致。请先去掉重复的订单，再按地区汇总。",
  German: "Die Quartalszahlen kamen wieder verspätet, und die Rückerstattungen fehlen vollständig.",
  "rare Han": range(0x4e00, 0x5200),
  kana: range(0x3041, 0xb0),
  Hangul: range(0xac00, 0x2ba0),
  emoji: range(0x1f300, 0x350) + "👩‍👩‍👧‍👦🇯🇵",
};

for (const [kind, text] of Object.entries(TEXTS)) {
  Deno.test(`the estimate for ${kind} is no less than the real count`, () => {
    assert.ok(estimateTokens(text) >= real(text), `${estimateTokens(text)} < ${real(text)}`);
  });
}

Deno.test("prose and code are overshot by less than two fifths, and nothing costs nothing", () => {
  for (const text of [PROSE, CODE]) assert.ok(estimateTokens(text) < real(text) * 1.4, `${estimateTokens(text)}`);
  assert.equal(estimateTokens(""), 0);
});
