import { dirname, join } from "node:path";
import { LambkinError, systemCause } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import { type Store, type StoredKey, toBytes } from "../../memory/store.ts";

const CHUNK_BYTES = 1_000_000;
const TEMPORARY = ".tmp-";
/** A temporary file of this age was left by a process that died while it wrote. */
const ABANDONED_MS = 3_600_000;

function writeAll(file: Deno.FsFile, bytes: Uint8Array): void {
  while (bytes.length) bytes = bytes.subarray(file.writeSync(bytes));
}

const isAbsent = (error: unknown) => error instanceof Deno.errors.NotFound;

/** A home as a folder, readable by its owner alone. */
export function diskStore(home: string): Store {
  const locate = (key: string) => join(home, ...key.split("/"));

  async function attempt<T>(verb: string, path: string, work: () => T | Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const cause = systemCause(error);
      const remedy = /space|quota|too large/i.test(cause) ? "Free some space" : "Mend that";
      throw new LambkinError(
        "storage_failed",
        `Cannot ${verb} ${path}: ${cause}. ${remedy}, or choose another --home.`,
      );
    }
  }

  function create(path: string, options: Deno.OpenOptions): Deno.FsFile {
    const open = () => Deno.openSync(path, { create: true, mode: 0o600, ...options });
    try {
      return open();
    } catch (error) {
      if (!isAbsent(error)) throw error;
      Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      return open();
    }
  }

  function* walk(key: string): Generator<StoredKey> {
    try {
      const { isDirectory, size, mtime } = Deno.statSync(locate(key));
      if (!isDirectory) return yield { key, bytes: size, modifiedMs: mtime?.getTime() ?? 0 };
      for (const { name } of Deno.readDirSync(locate(key))) {
        for (const found of walk(`${key}/${name}`)) {
          if (!name.startsWith(TEMPORARY)) yield found;
          else if (Date.now() - found.modifiedMs > ABANDONED_MS) Deno.remove(locate(found.key)).catch(() => {});
        }
      }
    } catch (error) {
      if (!isAbsent(error)) throw error;
    }
  }

  const absent = (error: unknown) => isAbsent(error) ? undefined : Promise.reject(error);

  return {
    locate,
    read: (key) => attempt("read", locate(key), () => Deno.readFile(locate(key)).catch(absent)),
    async *chunks(key) {
      const path = locate(key);
      using file = await attempt("read", path, () => Deno.open(path).catch(absent));
      if (!file) return;
      for (let left = file.statSync().size; left > 0;) {
        const chunk = new Uint8Array(Math.min(left, CHUNK_BYTES));
        const length = await attempt("read", path, () => file.read(chunk)) ?? 0;
        left = length && left - length;
        yield chunk.subarray(0, length);
      }
    },
    write: (key, data) =>
      attempt("write", locate(key), async () => {
        const path = locate(key);
        const temporary = join(dirname(path), TEMPORARY + crypto.randomUUID());
        // What is under cache/ may be lost, so it need not wait for the disk.
        const durable = !key.startsWith("cache/");
        try {
          using file = create(temporary, { write: true });
          writeAll(file, toBytes(data));
          if (durable) await file.syncData();
          Deno.renameSync(temporary, path);
        } catch (error) {
          await Deno.remove(temporary).catch(() => {});
          throw error;
        }
        if (!durable || Deno.build.os === "windows") return;
        using folder = Deno.openSync(dirname(path));
        await folder.sync().catch(() => {});
      }),
    append: (key, text) =>
      attempt("write", locate(key), async () => {
        using file = create(locate(key), { write: true });
        const length = file.seekSync(0, Deno.SeekMode.End);
        try {
          writeAll(file, toBytes(text));
          if (!key.startsWith("cache/")) await file.syncData();
        } catch (error) {
          file.truncateSync(length);
          throw error;
        }
      }),
    list: (folder) => attempt("read", locate(folder), () => [...walk(folder)]),
    remove: (key) => attempt("remove", locate(key), () => Deno.remove(locate(key), { recursive: true }).catch(absent)),
    lock: (name, { wait } = {}) =>
      attempt("write", home, async () => {
        // The file stays, since removing it would race with the next taker. Its name gives nothing away.
        const file = create(locate(`locks/${fingerprint(name.normalize().toLowerCase())}`), { write: true });
        if (wait) await file.lock(true);
        else if (!file.tryLockSync(true)) return void file.close();
        return () => Promise.resolve(file.close());
      }),
  };
}
