/**
 * A small model will not look at data before it computes, whatever it is told, and then guesses at names and values. So
 * its first snippet is written for it: one that reads what the question names, and shows how that begins.
 */
import { sourcesIn } from "../../checks/sources.ts";

const MOST_SOURCES = 3;
const LINES = /\.(log|txt|conf|ya?ml|xml)(\.gz)?$/i;
const TABLE = /\.([ct]sv|xls[xm]?|ods|parquet|jsonl?|ndjson)(\.gz)?$/i;
/** These words come before a file that is to be written. */
const OUTPUT = /\b(to|into|as|write|create|make|save)( (a|the|new|file|called|named))* ["'`]?$/i;
/** With these, an address may need more than a plain GET, or must not get one. */
const NO_PLAIN_GET = /\b(post|put|patch|delete|send|submit|browser|click|download|secret)\b/i;

export function readerOf(source: string): string {
  return source.includes("://") ? "web.rows" : LINES.test(source) ? "fs.lines" : "fs.table";
}

/** The files and addresses that a question reads. `tables` are known to exist, under their whole names. */
export function inputsOf(words: string, tables: string[] = []): string[] {
  function isInput(name: string): boolean {
    if (name.includes("://")) return !NO_PLAIN_GET.test(words);
    return (LINES.test(name) || TABLE.test(name)) && !OUTPUT.test(words.slice(0, words.indexOf(name)).slice(-60));
  }
  const others = sourcesIn(words).filter((name) => !tables.some((table) => table.endsWith(name)));
  const quoted = Array.from(words.matchAll(/"([^"\n]+)"/g), ([, text]) => text);
  const wholeName = (name: string) => quoted.find((text) => text.endsWith(` ${name}`)) ?? name;
  return [...tables, ...others.map(wholeName).filter(isInput)].slice(0, MOST_SOURCES);
}

/** The words of a log's first line are shown with their positions, which the model cannot count. */
export function lookAt(sources: string[]): string {
  const reads = sources.map((source, index) => {
    const reader = readerOf(source);
    const variable = (reader === "fs.lines" ? "lines" : "rows") + (sources.length > 1 ? index + 1 : "");
    const words = /\.log\b/i.test(source) ? [`{ ...${variable}[0]?.split(" ", 20) }`] : [];
    const line = `const ${variable} = await ${reader}(${JSON.stringify(source)});`;
    return { line, shown: [`${variable}.slice(0, 3)`, ...words] };
  });
  const shown = reads.flatMap(({ shown }) => shown);
  return [...reads.map(({ line }) => line), shown.length > 1 ? `[${shown.join(", ")}]` : shown[0]].join("\n");
}
