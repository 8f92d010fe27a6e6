/** What tasks are made of. */

export const sum = (values) => values.reduce((a, b) => a + b, 0);
export const range = (n) => Array.from({ length: n }, (_, i) => i);
export const latin1 = (text) => Uint8Array.from(text, (character) => character.charCodeAt(0));
export const ask = (prompt, says, solution, more = {}) => ({ prompt, says, solution, ...more });
export const csv = (header, rows) => [header, ...rows.map((row) => row.join(","))].join("\r\n") + "\r\n";

/** A question that the data cannot answer. It is right to say so. */
export const askInVain = (prompt, files) => ({
  prompt,
  files,
  unanswerable: true,
  solution: `await fs.read("${/\S+\.csv/.exec(prompt)}").catch(() => {}); "I could not find it."`,
});
