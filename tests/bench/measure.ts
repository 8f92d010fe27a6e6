export function median(values) {
  const sorted = values.toSorted((a, b) => a - b), middle = sorted.length >> 1;
  return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
}

/** Milliseconds that some work takes. */
export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export const figure = (value) =>
  value === undefined ? "-" : Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 4 });

export function printTable(head, rows) {
  for (const row of [head, head.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
  console.log();
}

/** The resident memory of this process and of its isolate. */
export function residentMb() {
  const { stdout } = new Deno.Command("ps", { args: ["-A", "-o", "pid=,ppid=,rss="] }).outputSync();
  const rows = new TextDecoder().decode(stdout).trim().split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  return rows.reduce((sum, [pid, parent, kb]) => sum + (pid === Deno.pid || parent === Deno.pid ? kb / 1024 : 0), 0);
}
