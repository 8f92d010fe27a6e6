/** What was typed in a session, one JSON string a line. It lies with the session's cache, and is removed with it. */
import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import type { Runtime } from "../../core/runtime.ts";
import { parseJson } from "../../memory/json.ts";
import { cacheFolder } from "../../memory/transcript/format.ts";
import { readText } from "../../memory/store.ts";

const KEPT = 1000;
const MAX_CHARS = 20_000;

const keyOf = ({ session }: Runtime) => `${cacheFolder(session.name)}/history-1.jsonl`;

export async function readHistory(runtime: Runtime): Promise<string[]> {
  const text = await readText(runtime.store, keyOf(runtime)).catch(() => undefined) ?? "";
  return text.split("\n").map(parseJson).filter((entry) => typeof entry === "string");
}

/** Nothing that is a secret, or looks like one, is written. A history that cannot be written is no reason to stop. */
export async function writeHistory(runtime: Runtime, entries: string[]): Promise<void> {
  const harmless = (entry: string) =>
    !entry.startsWith("/secret") && runtime.secrets.scrub(entry) === entry && !looksLikeKey(entry);
  const kept = entries.slice(-KEPT).filter((entry) => entry.length <= MAX_CHARS && harmless(entry));
  await runtime.store.write(keyOf(runtime), kept.map((entry) => JSON.stringify(entry) + "\n").join("")).catch(() => {});
}
