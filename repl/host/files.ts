/** The file seam, on disk. */
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { childOf, CHUNK_BYTES, type Files } from "../../core/capabilities/fs/files.ts";
import { isWithin } from "../../core/grants/access.ts";
import { LambkinError, systemCause } from "../../memory/errors.ts";
import { diskTools } from "./host_tools.ts";
import { removeLeftovers, replaceFile, replaceWith, writeDurably } from "./replace_file.ts";

const MAX_LINKS = 40;
const WINDOWS = Deno.build.os === "windows";

/** An absolute path with forward slashes and no links. It need not exist, nor need the target of a link in it. */
export function realPath(given: string, { keepLink = false } = {}): string {
  let links = 0;
  function follow(path: string): string {
    try {
      return Deno.realPathSync(path);
    } catch {
      if (dirname(path) === path) return path;
    }
    const folder = follow(dirname(path));
    const own = join(folder, basename(path));
    let target;
    try {
      target = Deno.readLinkSync(own);
    } catch {
      return own;
    }
    if (++links > MAX_LINKS) throw new LambkinError("file_failed", `${given} leads round a loop of links.`);
    return follow(resolve(folder, target));
  }
  // node:path remembers the first working folder that it saw.
  const path = resolve(Deno.cwd(), given.replace(/^~(?=$|[\\/])/, () => homedir()));
  const real = keepLink ? join(follow(dirname(path)), basename(path)) : follow(path);
  return WINDOWS ? real.replaceAll("\\", "/") : real;
}

/** All files but those of Lambkin's own home, which holds the grants, the secrets and the skills. */
export function diskFiles(home: string): Files {
  removeLeftovers(home);
  function outsideHome<Entry extends { name: string; folder: boolean }>(real: string, entries: Entry[]): Entry[] {
    if (!entries.some(({ folder }) => folder)) return entries;
    const inHome = homeTest(home);
    return entries.filter(({ name, folder }) => !folder || !inHome(childOf(real, name)));
  }

  return {
    resolve(path, options) {
      const forbidden = (why: string) => new LambkinError("forbidden", `${path} ${why}.`);
      if (/^\/(dev|proc\/self)\/fd\/([3-9]|\d{2,})$/.test(path)) {
        throw forbidden('is a shell\'s pipe, which no grant opens. Pipe it in and pass "-"');
      }
      const real = realPath(path, options);
      if (homeTest(home)(real)) throw forbidden("is in Lambkin's own home, which no grant opens");
      if (/^\/proc\/\d/.test(real)) throw forbidden("shows a process, which no grant opens");
      return real;
    },
    display,
    stat: (real) => explained("open", real, stat(real)),
    entry: (real) => explained("open", real, entry(real)),
    chunks,
    write: (real, bytes, options) => explained("write", real, replaceFile(real, bytes, { ...options, home })),
    append: (real, bytes) => explained("write", real, writeDurably(real, bytes, { append: true, create: true })),
    remove: (real) => explained("remove", real, Deno.remove(real).then(() => true, ifAbsent(false))),
    async rename(from, to) {
      const holder = [from, to].find((real) => homesOf(home).some((folder) => isWithin(folder, foldCase(real))));
      if (holder) {
        throw new LambkinError("forbidden", `${display(holder)} holds Lambkin's own home, which no grant moves.`);
      }
      await explained("move", from, rename(from, to, home));
    },
    makeFolder: (real, options) => explained("make", real, makeFolder(real, options?.mode)),
    makeLink: (real, target) => explained("make", real, Deno.symlink(target, real)),
    async list(real) {
      const entries = await explained("list", real, Array.fromAsync(Deno.readDir(real)));
      return outsideHome(real, entries.map(({ name, isDirectory }) => ({ name, folder: isDirectory })));
    },
    tools: { ...diskTools, listSync: (real) => outsideHome(real, diskTools.listSync(real)) },
  };
}

/** Made afresh for each use, since the home may come to exist, or to be a link. */
function homeTest(home: string): (real: string) => boolean {
  const homes = homesOf(home);
  return (real) => homes.some((folder) => isWithin(foldCase(real), folder));
}

function homesOf(home: string): string[] {
  return [home, "~/.lambkin"].map((folder) => foldCase(realPath(folder)));
}

/** Most disks of macOS and Windows ignore case, and a name that does not exist yet is not corrected. */
function foldCase(path: string): string {
  return Deno.build.os === "linux" ? path : path.normalize().toLowerCase();
}

function display(real: string): string {
  const here = realPath(".");
  if (real === here) return ".";
  const name = isWithin(real, here) ? real.slice(here.length).replace(/^\//, "") : real;
  return /^[-~](\/|$)/.test(name) ? `./${name}` : name;
}

async function explained<T>(verb: string, real: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const cause = systemCause(error);
    throw new LambkinError("file_failed", `Cannot ${verb} ${display(real)}: ${cause}.`);
  }
}

function ifAbsent<T>(value: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return value;
    throw error;
  };
}

async function stat(real: string): ReturnType<Files["stat"]> {
  const info = await Deno.stat(real).catch(ifAbsent(undefined));
  if (info && !info.isFile && !info.isDirectory) throw new Error('it is a device or a pipe; pipe it in and read "-"');
  return info && { bytes: info.size, folder: info.isDirectory, modifiedMs: info.mtime?.getTime() };
}

async function* chunks(real: string, offset = 0): AsyncGenerator<Uint8Array> {
  let first: Deno.FileInfo | undefined;
  async function next(): Promise<Uint8Array> {
    using file = await Deno.open(real);
    const info = file.statSync();
    first ??= info;
    if (info.ino !== first.ino || info.size < first.size) throw new Error("it was replaced meanwhile");
    // Some files of the system give no size.
    const buffer = new Uint8Array(Math.min(CHUNK_BYTES, Math.max(info.size - offset, 4096)));
    file.seekSync(offset, Deno.SeekMode.Start);
    return buffer.subarray(0, await file.read(buffer) ?? 0);
  }

  while (offset !== first?.size) {
    const chunk = await explained("read", real, next());
    if (!chunk.length) return;
    offset += chunk.length;
    yield chunk;
  }
}

async function entry(real: string): ReturnType<Files["entry"]> {
  const info = await Deno.lstat(real).catch(ifAbsent(undefined));
  if (!info) return undefined;
  if (info.isSymlink) return { kind: "link", target: await Deno.readLink(real) };
  const mode = WINDOWS || info.mode === null ? undefined : info.mode & 0o7777;
  if (info.isDirectory) return { kind: "folder", mode };
  if (info.isFile) return { kind: "file", bytes: info.size, mode };
  throw new Error("it is a device or a pipe");
}

async function rename(from: string, to: string, home: string): Promise<void> {
  await Deno.mkdir(dirname(to), { recursive: true });
  try {
    await Deno.rename(from, to);
  } catch (error) {
    const isOtherDisk = (error as { code?: string }).code === "EXDEV";
    if (!isOtherDisk) throw error;
    const { cp } = await import("node:fs/promises");
    const whole = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
    await replaceWith(to, home, (temporary) => cp(from, temporary, whole));
    await Deno.remove(from, { recursive: true });
  }
}

async function makeFolder(real: string, mode: number | undefined): Promise<void> {
  await Deno.mkdir(real, { recursive: true });
  if (mode !== undefined && !WINDOWS) await Deno.chmod(real, mode);
}
