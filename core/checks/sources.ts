/** Finds the data files and addresses that a prompt asks about. */

const DATA_FILE =
  /(?<!\ban? |[^\s"'`(])[^\s"'`(),;]*[\p{L}\p{N})]\.([ct]sv|xls[xm]?|ods|parquet|jsonl?|ndjson|sqlite3?|db|log|txt|pdf|docx|xml|ya?ml|conf|zip)(\.gz)?\b(?!\()/giu;
const ADDRESS = /\bhttps?:\/\/[^\s"'`<>]*[\w/]/g;
const LINE_CHARS = 1000;

/** Only the first and the last line count, since what stands between them is often pasted, as an error message is. */
export function sourcesIn(prompt: string): string[] {
  const lines = prompt.replace(/```[^]*?(```|$)/g, "").trim().split("\n");
  const words = [lines[0], lines.at(-1)!].map((line) => line.slice(0, LINE_CHARS)).join("\n");
  const files = words.replace(ADDRESS, "").match(DATA_FILE)?.filter((name) => name !== "console.log");
  return [...new Set([...words.match(ADDRESS) ?? [], ...files ?? []])];
}
