import assert from "node:assert/strict";
import { askConstrained } from "../../../../core/model/local/constrained.ts";
import { plainNames } from "../../../../core/model/local/plain_names.ts";

Deno.test("files with dashes are shown under plain names that no other file has, and code gets the real ones", async () => {
  const text = "compare in/sales-09.csv with sales-10.csv, and save it to sales.csv";
  let shown;
  const complete = ({ messages }) => {
    shown = messages.at(-1).content;
    return { text: '```js\nf("sales_09.csv", "sales_10.csv", "sales.csv", "old-sales_09.csv")\n```', usage: {} };
  };
  const history = [{ role: "system", text: "" }, { role: "user", text, ownChars: text.length }];
  const { calls } = await askConstrained(complete, history, { tool: true });
  assert.equal(shown, "compare sales_09.csv with sales_10.csv, and save it to sales.csv");
  assert.equal(calls[0].code, 'f("in/sales-09.csv", "sales-10.csv", "sales.csv", "old-sales_09.csv")');
});

Deno.test("files that start alike keep what tells them apart", () => {
  const shown = (text) => plainNames([{ role: "user", text, ownChars: text.length }]).hide(text);
  assert.equal(
    shown("branch-north.csv 2026-branch.csv prices-2026.csv"),
    "branch_north.csv branch_2026.csv prices.csv",
  );
  assert.equal(shown("a/staff-1.csv b/staff-1.csv"), "staff_1.csv staff_1_2.csv");
});

Deno.test("an answer streams with the real names", async () => {
  const text = "total of sales-09.csv", parts = ["It is 5 in sal", "es.c", "sv"];
  const complete = (_, onText) => (parts.forEach(onText), { text: parts.join(""), usage: {} });
  const history = [{ role: "system", text: "" }, { role: "user", text, ownChars: text.length }];
  let streamed = "";
  await askConstrained(complete, history, { tool: true, onProgress: ({ text }) => streamed += text });
  assert.equal(streamed, "It is 5 in sales-09.csv");
});
