import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Shelf } from "../../../core/model/local/obtain.ts";
import { sizeOnDisk } from "./cache.ts";

export function diskShelf(folder: string): Shelf {
  return {
    size: (name) => Promise.resolve(sizeOnDisk(join(folder, name))),
    async read(name, start, end) {
      using file = await Deno.open(join(folder, name));
      await file.seek(start, Deno.SeekMode.Start);
      const bytes = new Uint8Array(end - start);
      for (let done = 0; done < bytes.length;) {
        const count = await file.read(bytes.subarray(done));
        if (count === null) throw new Error(`${name} ends early`);
        done += count;
      }
      return bytes.buffer;
    },
    async append(name, chunks) {
      using file = await Deno.open(join(folder, name), { append: true, create: true });
      for await (const bytes of chunks) {
        for (let done = 0; done < bytes.length;) done += file.writeSync(bytes.subarray(done));
      }
      await file.syncData();
    },
    rename: (from, to) => Deno.rename(join(folder, from), join(folder, to)),
    remove: (name) => rm(join(folder, name), { force: true }),
    sha256: () => createHash("sha256"),
  };
}
