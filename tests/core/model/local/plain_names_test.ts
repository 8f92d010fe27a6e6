import assert from "node:assert/strict";
import { askConstrained } from "../../../../core/model/local/constrained.ts";

Deno.test("files with dashes are shown under plain names that no other file has, and code gets the real ones", async () => {
  const text = "compare in/sales-09.csv with sales-10.csv, and save it to sales.csv";
  let shown;
  const complete = ({ messages }) => {
    shown = messages.at(-1).content;
    return { text: '```js\nf("sales2.csv", "sales3.csv", "sales.csv", "old-sales2.csv")\n```', usage: {} };
  };
  const history = [{ role: "system", text: "" }, { role: "user", text, ownChars: text.length }];
  const { calls } = await askConstrained(complete, history, { tool: true });
  assert.equal(shown, "compare sales2.csv with sales3.csv, and save it to sales.csv");
  assert.equal(calls[0].code, 'f("in/sales-09.csv", "sales-10.csv", "sales.csv", "old-sales2.csv")');
});

Deno.test("an answer streams with the real names", async () => {
  const text = "total of sales-09.csv", parts = ["It is 5 in sal", "es.c", "sv"];
  const complete = (_, onText) => (parts.forEach(onText), { text: parts.join(""), usage: {} });
  const history = [{ role: "system", text: "" }, { role: "user", text, ownChars: text.length }];
  let streamed = "";
  await askConstrained(complete, history, { tool: true, onProgress: ({ text }) => streamed += text });
  assert.equal(streamed, "It is 5 in sales-09.csv");
});
