import assert from "node:assert/strict";
import { rank, termsOf } from "../../memory/search.ts";

const TEXTS = [
  "parseHTTPResponse",
  "GitHub_token",
  "Crème brûlée",
  "Straße",
  "データベースの設定",
  "我的猫叫小白",
  "slow queries",
  "ＵＲＬ一覧",
];

Deno.test("search copes with camelCase, accents, endings, and Chinese and Japanese", () => {
  const queries = ["http responses", "github", "CREME", "strasse", "ﾃﾞｰﾀﾍﾞｰｽ", "猫", "slowest query", "url"];
  queries.forEach((query, index) =>
    assert.deepEqual(rank(query, TEXTS, termsOf).map(({ item }) => item), [TEXTS[index]])
  );
  assert.deepEqual(rank("what is the", TEXTS, termsOf), []);
});

Deno.test("a rare word counts for more than a common one, and a word for more than its synonym", () => {
  const first = (query, texts) => rank(query, texts, termsOf)[0].item;
  assert.equal(first("sales walrus", ["sales north", "sales south", "walrus east"]), "walrus east");
  assert.equal(first("delete", ["remove rows", "delete rows"]), "delete rows");
  assert.equal(first("delete", ["copy rows", "remove rows"]), "remove rows");
});
