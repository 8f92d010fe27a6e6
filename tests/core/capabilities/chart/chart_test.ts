import assert from "node:assert/strict";
import * as fc from "fast-check";
import { checkChart } from "../../../../core/capabilities/chart/spec.ts";
import { chartSvg } from "../../../../core/capabilities/chart/svg.ts";
import { chartText } from "../../../../core/capabilities/chart/text.ts";

const TYPES = ["bar", "line", "scatter", "pie"];
const data = [{ month: "Jan", net: 30, note: "a" }, { month: "Feb", net: -10, note: "b" }];
const BAR = { type: "bar", data, x: "month", y: "net" };
const textsOf = (svg: string) => [...svg.matchAll(/<text[^>]*>([^<]*)/g)].map((match) => match[1]);

Deno.test("a checked chart keeps only the columns it draws, and passes the check again", () => {
  const chart = checkChart({ ...BAR, data: [{ month: "Jan", net: "1.50", note: "a" }, { month: "Feb" }] });
  assert.deepEqual(chart, { ...BAR, y: ["net"], data: [{ month: "Jan", net: 1.5 }, { month: "Feb", net: null }] });
  assert.deepEqual(checkChart(chart), chart);
});

Deno.test("a wrong spec is an error that says what would be right", () => {
  const wrong: [object, RegExp][] = [
    [{ type: "donut" }, /"bar", "line", "scatter" or "pie"/],
    [{ color: "red" }, /no "color"; its keys are type, data, x, y, title/],
    [{ y: "total" }, /columns are "month", "net", "note"/],
    [{ x: "constructor" }, /must name a column/],
    [{ y: "note" }, /data\[0\]\["note"\] is "a"/],
    [{ data: [] }, /no rows/],
    [{ data: [1, 2] }, /array of row objects/],
    [{ data: Array(1001).fill(data[0]) }, /at most 1000 rows/],
    [{ type: "pie" }, /Math\.abs/],
  ];
  for (const [change, message] of wrong) {
    assert.throws(() => checkChart({ ...BAR, ...change }), { code: "bad_chart", message });
  }
});

Deno.test("bars are in proportion, meet at zero and carry tooltips", () => {
  const svg = chartSvg(checkChart(BAR));
  const [up, down] = [...svg.matchAll(/ y="([\d.]+)" width="[\d.]+" height="([\d.]+)"[^>]*><title>(\w+, [^<]*)/g)];
  assert.deepEqual([up[3], down[3]], ["Jan, net: 30", "Feb, net: -10"]);
  assert.ok(Math.abs(+up[2] / +down[2] - 3) < 0.01 && Math.abs(+up[1] + +up[2] - +down[1]) < 0.02);
  assert.deepEqual(textsOf(svg), ["net", "-10", "0", "10", "20", "30", "Jan", "Feb", "month"]);
});

Deno.test("ISO dates make a time axis", () => {
  const rows = [{ month: "2026-02-01", net: 2 }, { month: "2025-11-01", net: 1 }];
  const texts = textsOf(chartSvg(checkChart({ ...BAR, type: "line", data: rows })));
  assert.deepEqual(texts.slice(-5, -1), ["Nov 2025", "Dec", "Jan 2026", "Feb"]);
});

Deno.test("many points make a small picture that keeps its spike", () => {
  const rows = Array.from({ length: 20_000 }, (_, i) => ({ month: i, net: i === 777 ? 999 : i % 97 }));
  for (const type of ["line", "scatter"]) {
    const svg = chartSvg(checkChart({ ...BAR, type, data: rows }));
    assert.ok(svg.length < 400_000 && svg.includes("777, net: 999"));
  }
});

Deno.test("hostile text stays text, and the SVG needs no styles", () => {
  const evil = `"><script>\x1b[2J&`;
  for (const type of TYPES) {
    const chart = checkChart({ type, title: evil, x: evil, y: evil + 2, data: [{ [evil]: evil, [evil + 2]: 1 }] });
    assert.doesNotMatch(chartSvg(chart), /<script|style|\p{Cc}|&(?!#\d+;)/u);
    assert.doesNotMatch(chartText(chart, { columns: 60 }), /(?!\n)\p{Cc}/u);
  }
});

Deno.test("the terminal draws negative bars to the left of the axis", () => {
  assert.equal(chartText(checkChart(BAR), { columns: 18 }), "net by month\nJan   30   │██████\nFeb  -10 ██│");
});

Deno.test("any valid chart draws with finite coordinates and within the terminal", async () => {
  const x = fc.oneof(fc.string(), fc.double(), fc.constantFrom(null, "2026-04-03", "0001-01", "2026-04-03T10:00:01"));
  const rows = fc.array(fc.record({ x, y: fc.double({ noNaN: true, noDefaultInfinity: true }) }), {
    minLength: 1,
    maxLength: 4,
  });
  const draws = fc.property(fc.constantFrom(...TYPES), rows, (type, list) => {
    const data = list.map(({ x, y }) => ({ x, y: type === "pie" ? Math.abs(y) || 1 : y }));
    const chart = checkChart({ type, data, x: "x", y: "y" });
    assert.doesNotMatch(chartSvg(chart, { width: 320 }), /="[^"]*(?:NaN|Infinity)|(?:width|height)="-/);
    assert.ok(chartText(chart, { columns: 30 }).split("\n").every((line) => line.length <= 30));
  });
  await fc.assert(draws, { seed: 7, numRuns: 300 });
});
