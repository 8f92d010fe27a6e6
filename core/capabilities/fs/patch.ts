/** `fs.patch`: replaces one place in a file, and leaves every other byte as it was. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Action, Call } from "../../capability.ts";
import type { Scrub } from "../../grants/scrub.ts";
import { badArgument, textArgument } from "../arguments.ts";
import { diff } from "./diff.ts";
import { decodeText, encodeText, withLineEndsOf } from "./encoding.ts";
import type { Files } from "./files.ts";
import { isFileAt, sourceOf, targetOf } from "./source.ts";

const LISTED_MATCHES = 5;

type Match = [start: number, end: number];

export function planPatch(files: Files, [path, given, fresh]: unknown[], call: Call): Action {
  const place = targetOf(files, path);
  const { real, name } = place;
  const source = sourceOf(files, path, call, { raw: true });
  const old = textArgument(given, "The text to replace");
  if (typeof fresh !== "string") throw badArgument('fs.patch(path, old, new) needs the new text; "" deletes the old.');

  const patch = async () => {
    const bytes = await source.bytes();
    const { text, ...form } = decodeText(bytes, undefined, name);
    const saved = encodeText(text, form);
    if (saved.length !== bytes.length || saved.some((byte, i) => byte !== bytes[i])) {
      throw new LambkinError("bad_encoding", `${name} mixes encodings, so a patch would change more. Use fs.write.`);
    }
    const matches = matchesOf(old, text, (part) => call.secrets.scrub(part));
    const [start, end] = onlyOne(matches, text, name);
    // Where a file mixes line ends, the next one counts.
    const replacement = withLineEndsOf(text.slice(start) + text, fresh);
    return { text, form, after: text.slice(0, start) + replacement + text.slice(end), line: lineAt(text, start) };
  };

  return {
    summary: `patch ${name}`,
    // Whether a patch matches tells what the file holds.
    access: [{ kind: "read", resource: real }, { kind: "write", resource: real }],
    async preview() {
      const { text, after } = await patch();
      return await diff(text, after) ?? `-${old}\n+${fresh}`;
    },
    async run() {
      await isFileAt(files, place, call);
      const { after, form, line } = await patch();
      await files.write(real, encodeText(after, form));
      return { path: name, line };
    },
  };
}

/** Any line end matches any other. Nothing matches inside a secret, which the sandbox could otherwise spell out. */
function matchesOf(old: string, text: string, scrub: Scrub): Match[] {
  const [first, ...others] = old.split(/\r?\n/);
  const clean = scrub(text);
  const matches: Match[] = [];
  const cutsSecret = (at: number) => clean !== text && scrub(text.slice(0, at)) + scrub(text.slice(at)) !== clean;
  const cutsLineEnd = (at: number) => text[at - 1] === "\r" && text[at] === "\n";
  for (let at = text.indexOf(first); at >= 0 && at < text.length; at = text.indexOf(first, at + 1)) {
    const end = endOfLines(others, text, at + first.length);
    if (end !== undefined && !cutsLineEnd(at) && !cutsSecret(at) && !cutsSecret(end)) matches.push([at, end]);
    if (matches.length > LISTED_MATCHES) break;
  }
  return matches;
}

/** Where `lines` end if they follow at `at`, each after a line end. */
function endOfLines(lines: string[], text: string, at: number): number | undefined {
  const lineEnd = /\r\n?|\n/y;
  for (const line of lines) {
    lineEnd.lastIndex = at;
    if (!lineEnd.test(text) || !text.startsWith(line, lineEnd.lastIndex)) return;
    at = lineEnd.lastIndex + line.length;
  }
  return at;
}

function onlyOne(matches: Match[], text: string, name: string): Match {
  if (matches.length === 1) return matches[0];
  if (matches.length === 0) {
    throw new LambkinError(
      "no_match",
      `The text is not in ${name}. Read the file and copy it exactly, with its spaces.`,
    );
  }
  const lines = matches.map(([start], i) => i < LISTED_MATCHES ? lineAt(text, start) : "…").join(", ");
  throw new LambkinError(
    "many_matches",
    `The text occurs more than once in ${name} (lines ${lines}). Include more of it.`,
  );
}

function lineAt(text: string, index: number): number {
  return text.slice(0, index).split(/\r\n?|\n/).length;
}
