/** The files that the owner names in attributes. */
import { LambkinError } from "../../memory/errors.ts";
import { functionNames } from "./shell.ts";

const files = new Map<string, Promise<string>>();

export async function fetchText(url: string): Promise<string> {
  const response = await fetch(url).catch(() => undefined);
  const fail = (why: string) => new LambkinError("load_failed", `${url} did not load${why}.`);
  if (!response) throw fail(". Another origin must send CORS headers, and a CSP must allow it in connect-src");
  if (!response.ok) throw fail(` (status ${response.status}). Check the address, which is relative to the page`);
  return await response.text();
}

/** The same, fetched once for the page unless it fails. */
export function fetchTextOnce(url: string): Promise<string> {
  const text = files.get(url) ?? fetchText(url);
  files.set(url, text);
  text.catch(() => files.delete(url));
  return text;
}

export async function skillNames(url?: string): Promise<string[]> {
  if (!url) return [];
  const text = await fetchTextOnce(url);
  try {
    return functionNames(JSON.parse(text));
  } catch {
    throw new LambkinError("load_failed", `${url} is not a file of skills, as \`lambkin skills export\` writes.`);
  }
}
