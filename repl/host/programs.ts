/** How a program is found, named in grants, and kept from our keys. */
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { realPath } from "./files.ts";

const PASSED = /^(PATH|HOME|USER|LOGNAME|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|XDG_\w+_HOME|TE?MP)$/i;
const PASSED_FOR_WINDOWS =
  /^(PATHEXT|COMSPEC|WINDIR|SYSTEM(ROOT|DRIVE)|USER(NAME|PROFILE)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA|PROGRAM(DATA|FILES(\(X86\))?)|PROCESSOR_ARCHITECTURE)$/i;

/** The part of our environment that programs need, which holds no keys. */
export function harmlessEnvironment(): Record<string, string> {
  const variables = Object.entries(Deno.env.toObject());
  return Object.fromEntries(variables.filter(([name]) => PASSED.test(name) || PASSED_FOR_WINDOWS.test(name)));
}

/** Quotes a text so that a POSIX shell reads it as one word. */
export function shellWord(text: string): string {
  return /^[\p{L}\p{N}_./:@+,=-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

const isPath = (program: string) => basename(program) !== program;
/** Only the folder's links are followed, since one program can act by the name that it is called by. */
const located = (path: string) => realPath(path, { keepLink: true });

/** Relative entries of PATH are skipped: the sandbox may be able to write there. A .bat file would need a shell. */
export function findProgram(program: string): string | undefined {
  const folders = isPath(program) ? [dirname(located(program))] : Deno.env.get("PATH")?.split(delimiter) ?? [];
  const name = basename(program) + (Deno.build.os === "windows" && !/\.(exe|com)$/i.test(program) ? ".exe" : "");
  const found = folders.filter(isAbsolute).map((folder) => join(folder, name)).find((path) => {
    try {
      const { isFile, mode } = Deno.statSync(path);
      return isFile && (Deno.build.os === "windows" || (mode! & 0o111) > 0);
    } catch {
      return false;
    }
  });
  return found && located(found);
}

/** The bare name if PATH leads to this very program, or else its whole path. */
export function programName(program: string): string {
  if (!isPath(program)) return program;
  const path = located(program);
  return findProgram(basename(path)) === path ? basename(path) : path;
}
