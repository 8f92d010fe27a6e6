/** The file seam, on disk. */
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { childOf, type Files } from "../../core/capabilities/fs/files.ts";
import { isWithin } from "../../core/grants/access.ts";
import { MB } from "../../core/limits.ts";
import { LambkinError, systemCause } from "../../memory/errors.ts";

const CHUNK_BYTES = 2 * MB, MAX_LINKS = 40;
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
    const folder = follow(dirname(path)), own = join(folder, basename(path));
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
    chunks,
    write: (real, bytes) => explained("write", real, replace(real, bytes)),
    append: (real, bytes) => explained("write", real, writeDurably(real, bytes, { append: true, create: true })),
    remove: (real) => explained("remove", real, Deno.remove(real).then(() => true, ifAbsent(false))),
    async list(real) {
      const entries = await explained("list", real, Array.fromAsync(Deno.readDir(real))), inHome = homeTest(home);
      return entries.map(({ name, isDirectory }) => ({ name, folder: isDirectory }))
        .filter(({ name, folder }) => !folder || !inHome(childOf(real, name)));
    },
  };
}

/** Made afresh for each use, since the home may come to exist, or to be a link. */
function homeTest(home: string): (real: string) => boolean {
  // Most disks of macOS and Windows ignore case, and a name that does not exist yet is not corrected.
  const fold = (path: string) => Deno.build.os === "linux" ? path : path.normalize().toLowerCase();
  const homes = [home, "~/.lambkin"].map((folder) => fold(realPath(folder)));
  return (real) => homes.some((folder) => isWithin(fold(real), folder));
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
  return info && { bytes: info.size, folder: info.isDirectory };
}

async function* chunks(real: string): AsyncGenerator<Uint8Array> {
  let offset = 0, first: Deno.FileInfo | undefined;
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

async function replace(real: string, bytes: Uint8Array): Promise<void> {
  const old = await Deno.stat(real).catch(ifAbsent(undefined));
  const temporary = join(dirname(real), `.lambkin-${crypto.randomUUID()}.tmp`);
  // A rename would replace even a file that is marked read-only.
  if (old) (await Deno.open(real, { write: true })).close();
  try {
    await writeDurably(temporary, bytes, { createNew: true, mode: old ? 0o600 : 0o666 });
    if (old?.mode && !WINDOWS) {
      await Deno.chown(temporary, old.uid, old.gid).catch(() => {});
      await Deno.chmod(temporary, old.mode & 0o777);
    }
    await Deno.rename(temporary, real);
  } catch (error) {
    await Deno.remove(temporary).catch(() => {});
    throw error;
  }
}

async function writeDurably(real: string, bytes: Uint8Array, options: Deno.OpenOptions): Promise<void> {
  await Deno.mkdir(dirname(real), { recursive: true });
  using file = await Deno.open(real, { write: true, ...options });
  for (let rest = bytes; rest.length;) rest = rest.subarray(await file.write(rest));
  await file.syncData();
}
