/** Replaces files in one step, through a temporary file beside them that not even a kill leaves for good. */
import { basename, dirname, join } from "node:path";

const TEMPORARY = /^\.lambkin-[\da-f-]{36}\.tmp$/;
/** While a temporary file exists, a locked file in the home that starts so holds its path. */
const MARKER = "writing-";
const WINDOWS = Deno.build.os === "windows";

const ignore = () => undefined;

/** `fill` makes the new file, or folder, under the name that it is given. Without a home, no marker is kept. */
export async function replaceWith(
  real: string,
  home: string | undefined,
  fill: (temporary: string) => Promise<void>,
): Promise<void> {
  const id = crypto.randomUUID();
  const temporary = join(dirname(real), `.lambkin-${id}.tmp`);
  const markerPath = home && join(home, MARKER + id);
  const marker = markerPath ? await Deno.open(markerPath, { write: true, createNew: true }).catch(ignore) : undefined;
  try {
    await marker?.lock(true).then(() => marker.write(new TextEncoder().encode(temporary))).catch(ignore);
    await fill(temporary);
    await Deno.rename(temporary, real);
  } catch (error) {
    await Deno.remove(temporary, { recursive: true }).catch(ignore);
    throw error;
  } finally {
    marker?.close();
    if (marker) await Deno.remove(markerPath!).catch(ignore);
  }
}

/** The file keeps its owner, and its mode unless another is given. */
export async function replaceFile(
  real: string,
  bytes: Uint8Array,
  { home, mode }: { home?: string; mode?: number } = {},
): Promise<void> {
  const old = await Deno.stat(real).catch(ignore);
  // A rename would replace even a file that is marked read-only.
  if (old) (await Deno.open(real, { write: true })).close();
  const newMode = mode ?? (old?.mode ? old.mode & 0o777 : undefined);
  await replaceWith(real, home, async (temporary) => {
    await writeDurably(temporary, bytes, { createNew: true, mode: newMode === undefined ? 0o666 : 0o600 });
    if (WINDOWS) return;
    if (old) await Deno.chown(temporary, old.uid, old.gid).catch(ignore);
    if (newMode !== undefined) await Deno.chmod(temporary, newMode);
  });
}

export async function writeDurably(real: string, bytes: Uint8Array, options: Deno.OpenOptions): Promise<void> {
  await Deno.mkdir(dirname(real), { recursive: true });
  using file = await Deno.open(real, { write: true, ...options });
  for (let rest = bytes; rest.length;) rest = rest.subarray(await file.write(rest));
  await file.syncData();
}

/** Removes the temporary files of processes that were killed. What cannot be removed now is tried again next time. */
export function removeLeftovers(home: string): void {
  attempt(() => {
    for (const { name } of Deno.readDirSync(home)) {
      if (name.startsWith(MARKER)) attempt(() => removeLeftover(join(home, name)));
    }
  });
}

function removeLeftover(markerPath: string): void {
  using marker = Deno.openSync(markerPath);
  if (!marker.tryLockSync(true)) return;
  const bytes = new Uint8Array(marker.statSync().size);
  marker.readSync(bytes);
  const temporary = new TextDecoder().decode(bytes);
  try {
    if (TEMPORARY.test(basename(temporary))) Deno.removeSync(temporary, { recursive: true });
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
  Deno.removeSync(markerPath);
}

function attempt(work: () => void): void {
  try {
    work();
  } catch {
    // There is no home yet, or another process was quicker.
  }
}
