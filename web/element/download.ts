import { LambkinError } from "../../memory/errors.ts";

const files = new Map<string, Promise<string>>();

/** The text of one of the owner's files. */
export async function download(url: string): Promise<string> {
  const response = await fetch(url).catch(() => undefined);
  const fail = (why: string) => new LambkinError("load_failed", `${url} did not load${why}.`);
  if (!response) throw fail(". Another origin must send CORS headers, and a CSP must allow it in connect-src");
  if (!response.ok) throw fail(` (status ${response.status}). Check the address, which is relative to the page`);
  return await response.text();
}

/** The same, fetched once for the page unless it fails. */
export function downloadOnce(url: string): Promise<string> {
  if (!files.has(url)) files.set(url, download(url).catch((error) => (files.delete(url), Promise.reject(error))));
  return files.get(url)!;
}

/** The functions in a skills file, which get a button each. Reading it fully takes the parser, and waits for a click. */
export async function skillNames(url?: string): Promise<string[]> {
  const text = url ? await downloadOnce(url) : '{"skills": []}';
  try {
    const skills: { name: string; kind: string }[] = JSON.parse(text).skills;
    return skills.filter(({ kind, name }) => kind !== "procedure" && name).map(({ name }) => name);
  } catch {
    throw new LambkinError("load_failed", `${url} is not a file of skills, as \`lambkin skills export\` writes.`);
  }
}
