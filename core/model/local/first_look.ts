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
/** With these, an address needs more than a GET, or must not get one. */
const NO_GET = /\b(post|put|patch|delete|send|submit|browser|click|download)\b/i;

/** Either the code itself, or a grammar in llama.cpp's GBNF, within which the model writes. */
export type Step = { code: string } | { grammar: string; temperature: number };

/** The look at what `words` name, as far as the `system` message offers the functions for it. */
export function firstLook(words: string, tables: string[] | undefined, system: string): Step | undefined {
  const inputs = inputsOf(words, tables).filter((name) => system.includes(`${readerOf(name)}(`));
  const address = inputs.find(isAddress);
  if (address && /\bsecret\b/i.test(words)) return lookWithKey(address);
  if (inputs.length) return { code: lookAt(inputs) };
  const servers = Array.from(system.matchAll(/help\("mcp\.(\w+)"\)/g));
  const [help] = servers.find(([, name]) => words.toLowerCase().includes(name.toLowerCase())) ?? [];
  return help ? { code: help } : undefined;
}

/** An address that gave no JSON is read as a page. */
export function secondLook(words: string): Step | undefined {
  const [input, ...others] = inputsOf(words);
  return input && isAddress(input) && !others.length ? { code: `await web.read(${JSON.stringify(input)})` } : undefined;
}

/** Only the question says how the key is sent, so the model writes the headers. */
function lookWithKey(address: string): Step {
  const start = "```js\n" + `const rows = await web.rows(${JSON.stringify(address)}, { headers: {`;
  const end = "} });\nrows.slice(0, 3)\n```";
  return { grammar: `root ::= ${JSON.stringify(start)} [^\\n{}]{1,160} ${JSON.stringify(end)}`, temperature: 0 };
}

const isAddress = (source: string) => source.includes("://");

function readerOf(source: string): string {
  return isAddress(source) ? "web.rows" : LINES.test(source) ? "fs.lines" : "fs.table";
}

/** The files and addresses that a question reads. `tables` are known to exist, under their whole names. */
export function inputsOf(words: string, tables: string[] = []): string[] {
  function isInput(name: string): boolean {
    if (isAddress(name)) return !NO_GET.test(words);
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
