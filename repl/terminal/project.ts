/** A project's AGENTS.md files become instructions to the model. They are only ever words, so they can grant nothing. */
import { dirname, join, relative } from "node:path";
import { covers } from "../../core/grants/access.ts";
import type { Runtime } from "../../core/runtime.ts";
import { systemCause } from "../../memory/errors.ts";
import { paragraphs } from "../../memory/text.ts";
import { realPath } from "../host/files.ts";

export interface ProjectNotes {
  instructions?: string;
  /** What the user is told, a sentence for each file. */
  notices: string[];
}

const FILE = "AGENTS.md";
const MAX_CHARS = 32_000;
const MAX_FILE_BYTES = 1_000_000;

/** Reads the files of the working folder and of those above it in its repository, as far as the grants allow. */
export async function readProjectNotes({ gate, limits, model }: Runtime): Promise<ProjectNotes> {
  const paths = projectFolders(Deno.cwd()).map((folder) => join(folder, FILE))
    .filter((path) => statOf(path)?.isFile);
  const grants = paths.length ? await gate.list() : [];
  const mayRead = (path: string) =>
    grants.some((grant) => covers(grant, { kind: "read", resource: realPath(path) }, "read"));
  // As many characters as a request has tokens come to about a quarter of it.
  const room = Math.floor(Math.min(MAX_CHARS, limits.contextTokens, model?.contextTokens ?? Infinity) / paths.length);
  const sections: string[] = [];

  async function follow(path: string): Promise<string> {
    const name = relative(Deno.cwd(), path);
    if (!mayRead(dirname(path))) return `${name} is not followed without --allow-read=${dirname(name)}`;
    if (!mayRead(path)) return `${name} is not followed: it is a link to a file that may not be read.`;
    if (Deno.statSync(path).size > MAX_FILE_BYTES) return `${name} is not followed: it is over 1 MB.`;
    const { decodeText } = await import("../../core/capabilities/fs/encoding.ts");
    const text = (await decodeText(await Deno.readFile(path))).text.replaceAll("\r\n", "\n").trim();
    const isCut = text.length > room;
    const rest = isCut && `(The rest is in ${name}.)`;
    sections.push(
      paragraphs(`Follow the project's ${name}, unless the user says otherwise:`, text.slice(0, room), rest),
    );
    return isCut ? `Following the first ${room.toLocaleString("en")} characters of ${name}.` : `Following ${name}.`;
  }

  const notices: string[] = [];
  for (const path of paths) {
    notices.push(await follow(path).catch((error) => `${path} is not followed: ${systemCause(error)}`));
  }
  return { instructions: paragraphs(...sections) || undefined, notices };
}

/** The outermost comes first. Outside a repository there is only the folder itself. */
function projectFolders(start: string): string[] {
  const folders = [start];
  while (!statOf(join(folders[0], ".git"))) {
    if (dirname(folders[0]) === folders[0]) return [start];
    folders.unshift(dirname(folders[0]));
  }
  return folders;
}

/** Every command comes here, and importing `existsSync` from node:fs would add 25 ms to its start. */
function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch {
    return undefined;
  }
}
