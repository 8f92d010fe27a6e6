// How long 100,000 rows of ten columns take from bytes to objects in QuickJS, as a multiple of its own JSON.parse.
import { newQuickJSWASMModuleFromVariant } from "quickjs-emscripten-core";
import { readTable } from "../../core/capabilities/table/read_table.ts";
import { writeTable } from "../../core/capabilities/table/write_table.ts";

const ROUNDS = 3;
const engine = await newQuickJSWASMModuleFromVariant(import("@jitl/quickjs-wasmfile-release-sync"));
const rows = Array.from({ length: 100_000 }, (_, i) => ({
  id: i,
  date: new Date(Date.UTC(2024, 0, 1 + i % 730)).toISOString().slice(0, 10),
  name: `Customer ${i % 977}`,
  city: ["Berlin", "Paris", "Rome"][i % 3],
  amount: (i * 7919 % 500_000 - 250_000) / 100,
  quantity: i % 40,
  price: i % 9000 / 100,
  zip: String(i).padStart(5, "0"),
  paid: i % 2 === 0,
  note: `order number ${i}`,
}));
const german = new Intl.NumberFormat("de", { minimumFractionDigits: 2 });
const germanLines = rows.map((row) => {
  const date = row.date.split("-").reverse().join(".");
  return Object.values({ ...row, date, amount: german.format(row.amount), price: german.format(row.price) }).join(";");
});
const files = {
  "CSV": await writeTable(rows, "a.csv"),
  "German CSV": new TextEncoder().encode([Object.keys(rows[0]).join(";"), ...germanLines].join("\r\n")),
  "JSON Lines": await writeTable(rows, "a.jsonl"),
  ".xlsx": await writeTable(rows, "a.xlsx"),
};

/** The moments at which `code` started and ended, with `text` already copied in. */
function evaluate(text: string, code: string): [start: number, end: number] {
  using vm = engine.newContext();
  using handle = vm.newString(text);
  vm.setProp(vm.global, "text", handle);
  const start = performance.now();
  vm.unwrapResult(vm.evalCode(code)).dispose();
  return [start, performance.now()];
}

const json = JSON.stringify(rows), fields = Object.keys(rows[0]).map((name, i) => `${name}: row[${i}]`);
const bestMs: Record<string, number> = {};
const record = (name: string, start: number, end: number) =>
  bestMs[name] = Math.min(bestMs[name] ?? Infinity, end - start);
for (let round = 0; round < ROUNDS; round++) {
  record("JSON.parse", ...evaluate(json, "var rows = JSON.parse(text)"));
  for (const [name, bytes] of Object.entries(files)) {
    const start = performance.now(), text = JSON.stringify(await readTable(bytes, "-"));
    record(name, start, evaluate(text, `var rows = JSON.parse(text).rows.map((row) => ({ ${fields} }))`)[1]);
  }
}
for (const [name, ms] of Object.entries(bestMs)) {
  console.log(`${name.padEnd(12)} ${ms.toFixed(0).padStart(6)} ms  ${(ms / bestMs["JSON.parse"]).toFixed(1)}x`);
}
