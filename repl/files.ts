/** The file seam, on disk. */
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { Files } from "../core/capabilities/fs/files.ts";
import { isWithin } from "../core/grants/access.ts";
import { LambkinError, messageOf } from "../memory/errors.ts";

const CHUNK_BYTES = 2 * 2 ** 20, MAX_LINKS = 40;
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

const isAbsent = (error: unknown) =>
  error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory;

/** All files but those of Lambkin's own home, which holds the grants, the secrets and the skills. */
export function diskFiles(home: string): Files {
  // Most disks of macOS and Windows ignore case, and a name that does not exist yet is not corrected.
  const fold = (path: string) => Deno.build.os === "linux" ? path : path.normalize().toLowerCase();
  const homeTest = () => {
    const homes = [home, "~/.lambkin"].map((folder) => fold(realPath(folder)));
    return (real: string) => homes.some((folder) => isWithin(fold(real), folder));
  };

  function display(real: string): string {
    const here = realPath(".");
    if (real === here) return ".";
    const name = isWithin(real, here) ? real.slice(here.length).replace(/^\//, "") : real;
    return /^[-~](\/|$)/.test(name) ? `./${name}` : name;
  }

  async function attempt<T>(verb: string, real: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw new LambkinError(
        "file_failed",
        `Cannot ${verb} ${display(real)}: ${messageOf(error).replace(/ \(os error.*/s, "")}.`,
      );
    }
  }

  const statOf = (real: string) =>
    Deno.stat(real).catch((error) => isAbsent(error) ? undefined : Promise.reject(error));

  return {
    resolve(path, options) {
      if (/^\/(dev|proc\/self)\/fd\/([3-9]|\d{2,})$/.test(path)) {
        throw new LambkinError(
          "forbidden",
          `${path} is a shell's pipe, which no grant opens. Pipe it in and pass "-".`,
        );
      }
      const real = realPath(path, options);
      if (homeTest()(real)) {
        throw new LambkinError("forbidden", `${path} is in Lambkin's own home, which no grant opens.`);
      }
      if (/^\/proc\/\d/.test(real)) {
        throw new LambkinError("forbidden", `${path} shows a process, which no grant opens.`);
      }
      return real;
    },
    display,
    stat: (real) =>
      attempt("open", real, async () => {
        const info = await statOf(real);
        if (info && !info.isFile && !info.isDirectory) {
          throw new Error('it is a device or a pipe; pipe it in and read "-"');
        }
        return info && { bytes: info.size, folder: info.isDirectory };
      }),
    async *chunks(real) {
      let offset = 0, first: Deno.FileInfo | undefined;
      while (true) {
        const chunk = await attempt("read", real, async () => {
          using file = await Deno.open(real);
          const info = file.statSync();
          if ((first ??= info).ino !== info.ino || info.size < first.size) throw new Error("it was replaced meanwhile");
          // Some files of the system give no size.
          const buffer = new Uint8Array(Math.min(CHUNK_BYTES, Math.max(info.size - offset, 4096)));
          file.seekSync(offset, Deno.SeekMode.Start);
          return buffer.subarray(0, await file.read(buffer) ?? 0);
        });
        if (!chunk.length) return;
        offset += chunk.length;
        yield chunk;
        if (offset === first!.size) return;
      }
    },
    write: (real, bytes) =>
      attempt("write", real, async () => {
        const old = await statOf(real), temporary = join(dirname(real), `.lambkin-${crypto.randomUUID()}.tmp`);
        // A rename would replace even a file that is marked read-only.
        if (old) (await Deno.open(real, { write: true })).close();
        await Deno.mkdir(dirname(real), { recursive: true });
        try {
          using file = await Deno.open(temporary, { write: true, createNew: true, mode: old ? 0o600 : 0o666 });
          for (let rest = bytes; rest.length;) rest = rest.subarray(await file.write(rest));
          await file.syncData();
          if (old?.mode && !WINDOWS) {
            await Deno.chown(temporary, old.uid, old.gid).catch(() => {});
            await Deno.chmod(temporary, old.mode & 0o777);
          }
          await Deno.rename(temporary, real);
        } catch (error) {
          await Deno.remove(temporary).catch(() => {});
          throw error;
        }
      }),
    remove: (real) =>
      attempt(
        "remove",
        real,
        () => Deno.remove(real).then(() => true, (error) => isAbsent(error) ? false : Promise.reject(error)),
      ),
    list: (real) =>
      attempt("list", real, async () => {
        const inHome = homeTest();
        const entries = await Array.fromAsync(Deno.readDir(real));
        return entries.filter(({ name, isDirectory }) => !isDirectory || !inHome(`${real}/${name}`.replace("//", "/")))
          .map(({ name, isDirectory }) => ({ name, folder: isDirectory }));
      }),
  };
}
