/** `diff`: what some steps did to files. */
import { count } from "../../memory/text.ts";
import { diff } from "../capabilities/fs/diff.ts";
import { decodeText } from "../capabilities/fs/encoding.ts";
import { snapshot, type State } from "../capabilities/fs/journal.ts";
import { type Changes, listChanges, listStays } from "./report.ts";
import { contentOf, type Difference, type Steps, survey } from "./survey.ts";

/** Past this, a file's sizes are shown and not its lines. */
const DIFF_BYTES = 2_000_000;

/** Each file is compared as it is now, so one with a `conflict` shows the other change too. */
export async function diffSteps(steps: Steps): Promise<Changes> {
  const found = await survey(steps);
  const files = [];
  for (const [change, difference] of listChanges(steps, found)) {
    const text = change.change === "moved" ? "" : await describe(steps, difference);
    files.push(text ? { ...change, diff: text } : change);
  }
  return { files, stays: listStays(steps, found) };
}

async function describe({ files }: Steps, { path, before, now, readBefore }: Difference): Promise<string> {
  if (!now) return "It is too large to read, or unreadable.";
  const lines = [];
  if (before.mode && now.mode && before.mode !== now.mode) lines.push(`mode ${octal(before)} → ${octal(now)}`);
  if (before.kind === "link") lines.push(`was a link to ${before.target}`);
  if (now.kind === "link") lines.push(`is a link to ${now.target}`);
  if ([before.kind, now.kind].includes("file") && contentOf(before) !== contentOf(now)) {
    const old = before.kind === "file" ? await readBefore() : undefined;
    const fresh = now.kind === "file" ? (await snapshot(files, path))?.bytes : undefined;
    lines.push(await diffBytes(old ?? new Uint8Array(), fresh ?? new Uint8Array()));
  }
  return lines.join("\n");
}

const octal = ({ mode }: State) => mode?.toString(8);

async function diffBytes(before: Uint8Array, after: Uint8Array): Promise<string> {
  const sizes = `${count(before.length, "byte")} → ${count(after.length, "byte")}`;
  if (before.length + after.length > DIFF_BYTES) return sizes;
  const hunks = await Promise.try(() => diff(decodeText(before).text, decodeText(after).text)).catch(() => undefined);
  if (hunks === "" && before.length + after.length) return `${sizes}; only the line ends or the encoding differ`;
  return hunks ?? sizes;
}
