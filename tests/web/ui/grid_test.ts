import assert from "node:assert/strict";
import { columnLooks, gridOf, lookOf, sortRows } from "../../../web/ui/grid.ts";

const column = (...cells) => cells.map((cell) => [cell]);
const shown = (...cells) => cells.map(lookOf(column(...cells), 0).format);

Deno.test("rows with different keys share all their columns, whatever those are called", () => {
  assert.deepEqual(gridOf(JSON.parse('[{"a": 1}, {"__proto__": 2, "constructor": 3}]')), {
    columns: ["a", "__proto__", "constructor"],
    rows: [[1, null, null], [null, 2, 3]],
  });
});

Deno.test("numbers sort by value and before text, and blanks come last either way", () => {
  const rows = column(null, "item 10", 10, "", "item 9", -2, 9);
  assert.deepEqual(sortRows(rows, 0, 1).flat(), [-2, 9, 10, "item 9", "item 10", null, ""]);
  assert.deepEqual(sortRows(rows, 0, -1).flat(), [10, 9, -2, "item 10", "item 9", null, ""]);
});

Deno.test("amounts get two decimals, and no other number loses or gains a digit", () => {
  const amount = (n) => n.toLocaleString(undefined, { minimumFractionDigits: 2 });
  assert.deepEqual(shown(1200, 0.1 + 0.2), [amount(1200), amount(0.3)]);
  assert.deepEqual(shown(2026, 9007199254740991), ["2026", "9007199254740991"]);
  assert.deepEqual(shown(1.5, 0.00001), ["1.5", "0.00001"]);
  assert.deepEqual(shown(123456789012.125), ["123456789012.125"]);
});

Deno.test("amounts sort by value when one cell has kept their column text", () => {
  const sorted = sortRows(column("-9,50", "pending", "1.200,00", "-80,00"), 0, 1);
  assert.deepEqual(sorted.flat(), ["-80,00", "-9,50", "1.200,00", "pending"]);
});

Deno.test("whole amounts get cents beside a column that has them, and counts do not", () => {
  const row = [2.5, 40, 3];
  const looks = columnLooks(["Paid out", "Paid in", "Items"], [row]);
  assert.deepEqual(looks.map(({ format }, i) => format(row[i])), ["2.50", "40.00", "3"]);
});
