import assert from "node:assert/strict";
import { unsupportedFigures } from "../../../core/checks/figures.ts";
import { sourcesIn } from "../../../core/checks/sources.ts";

const OUTPUT = '{ total: -1234567.891, share: 0.4267, north: 2150, south: 1875, day: "2026-03-14", list: [17,250] }';

Deno.test("a figure may be rounded, scaled, grouped or rightly derived", () => {
  for (
    const answer of [
      "You spent $1,234,567.89, or 1.234.567,89 €, or 1 234 568 kr, or 12,34,567.9 rupees.",
      "That is 1.2 million, about 1,200,000, and 42.7% or 43 percent of it.",
      "North has 2,150 and south 1,875: 275 more, or 14.7%, and 4,025 together.",
      "On 14 March 2026 (14.03.2026), at 10:45, there were 17 and 250 in 3 groups.",
      "Like this:\n```js\nconst limit = 5000;\n```",
      "44. See line 88 of ES2020.md, `slice(0, 99)`, UTF-16 and https://example.com/77.",
    ]
  ) assert.deepEqual(unsupportedFigures(answer, OUTPUT, 12), [], answer);
});

Deno.test("a figure that was made up, mistyped or wrongly derived is found", () => {
  const found = (answer, countable = 12) => unsupportedFigures(answer, OUTPUT, countable);
  assert.deepEqual(found("The total is **$1,234,576.89**, in 48 rows."), ["1,234,576.89", "48"]);
  assert.deepEqual(found("North has 2,150 and south 1,875, so 4,125 together."), ["4,125"]);
  assert.deepEqual(found("Total:950. It is EUR77."), ["950", "77"]);
  assert.deepEqual(found("There are 7.", 1), ["7"]);
});

Deno.test("a prompt's sources are the data files and addresses that it asks about", () => {
  assert.deepEqual(sourcesIn("sum 'data/märz.csv' and https://example.com/a.json?"), [
    "https://example.com/a.json",
    "data/märz.csv",
  ]);
  for (
    const prompt of ["Write a package.json", "Is Node.js fast? Why console.log?", "Why?\nGET http://a.test\nThanks"]
  ) {
    assert.deepEqual(sourcesIn(prompt), [], prompt);
  }
});

Deno.test("an address with a port is not cut up as if it held a time of day", () => {
  const text = "get 127.0.0.1:45255 at 10:45";
  assert.deepEqual(unsupportedFigures(text, text, 1), []);
});
