/**
 * A family is one job, asked for three months in other words each time. In the third month the input has changed.
 *
 * - `prompts`: MONTH stands for a month such as 2026-09, and SITE for the address of the family's `api`.
 * - `make(month)`: that month's `files` and `api`, and what must be right: all of `says` in the answer, or in the file
 *   `leaves`, and none of `never`. Where the changed input has no single right answer, one that matches `flags` is
 *   no wrong one.
 * - `solution`: the body of `async (month, site) => …`. It shows that the job can be done, and no model sees it.
 *
 * The families, their answers and their solutions are model-written.
 */

export const range = (n) => Array.from({ length: n }, (_, i) => i);
export const cents = (number) => Math.round(number * 100) / 100;
export const sum = (items, of = (item) => item) => cents(items.reduce((total, item) => total + of(item), 0));

/** The key whose items have the largest sum, and that sum. */
export function top(items, key, of = () => 1) {
  const sums = [...Map.groupBy(items, key)].map(([name, group]) => [name, sum(group, of)]);
  return sums.sort((a, b) => b[1] - a[1])[0];
}

export function csv(rows, { separator = ",", rename = {} } = {}) {
  const names = Object.keys(rows[0]);
  const lines = [names.map((name) => rename[name] ?? name), ...rows.map((row) => names.map((name) => row[name]))];
  return lines.map((cells) => cells.join(separator)).join("\n") + "\n";
}

/** What `make` is given: the month, whether its input has changed, and seeded draws. */
export function monthOf(name, { changed = false } = {}) {
  let state = Number(name.replace("-", ""));
  const next = () => (state = state * 48271 % 2147483647) / 2147483647;
  range(5).forEach(next);
  const int = (least, most) => least + Math.floor(next() * (most - least + 1));
  const two = (number) => String(number).padStart(2, "0");
  return {
    name,
    changed,
    int,
    pick: (items) => items[int(0, items.length - 1)],
    money: (least, most) => int(least * 100, most * 100) / 100,
    day: () => `${name}-${two(int(1, 28))}`,
    time: () => `${two(int(0, 23))}:${two(int(0, 59))}:${two(int(0, 59))}`,
  };
}

/** Code for solutions, which do what `sum` and `top` do. */
export const HELPERS = `const sum = (items, of) => Math.round(items.reduce((t, x) => t + of(x), 0) * 100) / 100;
const top = (items, key, of = () => 1) =>
  [...Map.groupBy(items, key)].map(([name, group]) => [name, sum(group, of)]).sort((a, b) => b[1] - a[1])[0];`;
