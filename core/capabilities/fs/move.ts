/** `fs.stat`, `fs.move` and `fs.copy`. */
import { LambkinError } from "../../../memory/errors.ts";
import { count } from "../../../memory/text.ts";
import type { Action, Call } from "../../capability.ts";
import { isWithin } from "../../grants/access.ts";
import { limitError, MB } from "../../limits.ts";
import { badArgument, optionsArgument } from "../arguments.ts";
import { throughArchives } from "./archives.ts";
import { childOf, collect, type FileEntry, type Files } from "./files.ts";
import { notFound, type Place, placeOf, refuseArchived, targetOf } from "./source.ts";

const MAX_COPIED = 10_000;
/** What one copy may take out of an archive, as a multiple of the limit on a result. */
const UNPACKED_RESULTS = 8;

export function planStat(files: Files, [path]: unknown[], call: Call): Action {
  const { real, name, confirm } = placeOf(files, path);
  async function run() {
    confirm();
    const found = await throughArchives(files, call).stat(real);
    if (!found) return null;
    const { folder, bytes, modifiedMs } = found;
    const modified = modifiedMs ? new Date(modifiedMs).toISOString() : null;
    return { path: name, type: folder ? "folder" : "file", size: folder ? 0 : bytes, modified };
  }
  return { summary: `stat ${name}`, access: [{ kind: "read", resource: real }], run };
}

export function planMove(files: Files, args: unknown[], call: Call): Action {
  const { from, to, preview, checkTarget } = endsOf(files, args, "move", call);
  return {
    summary: `move ${from.name} to ${to.name}`,
    // Where it arrives it may be readable, so moving a file takes the right to read it.
    access: [
      { kind: "read", resource: from.real },
      { kind: "write", resource: from.real },
      { kind: "write", resource: to.real },
    ],
    preview,
    async run() {
      from.confirm();
      await refuseArchived(files, from, call);
      const found = await files.entry(from.real);
      if (!found) throw await notFound(files, from, call);
      await checkTarget(found);
      await files.rename(from.real, to.real);
      return { path: to.name };
    },
  };
}

export function planCopy(files: Files, args: unknown[], call: Call): Action {
  const { from, to, preview, checkTarget } = endsOf(files, args, "copy", call);
  const readable = throughArchives(files, call);
  const { limits, signal } = call;
  const maxBytes = limits.resultMb * MB;
  const tooLarge = (real: string) =>
    limitError(limits, "resultMb", (limit) => `${files.display(real)} is too large to copy at ${limit}.`);
  /** All that is to be copied, by its path below `from`, each folder before what is in it. */
  const found: [below: string, entry: FileEntry][] = [];
  let unpacked = 0;

  async function gather(below: string, asFolder: boolean): Promise<void> {
    signal.throwIfAborted();
    const real = below ? childOf(from.real, below) : from.real;
    const own = await files.entry(real);
    const packed = own ? undefined : await readable.stat(real);
    if (!own && !packed) throw await notFound(files, from, call);
    const entry: FileEntry = asFolder || packed?.folder
      ? { kind: "folder" }
      : own ?? { kind: "file", bytes: packed!.bytes };
    if (entry.kind === "file" && entry.bytes > maxBytes) throw tooLarge(real);
    if ((unpacked += packed?.bytes ?? 0) > UNPACKED_RESULTS * maxBytes) throw tooLarge(from.real);
    if (found.push([below, entry]) > MAX_COPIED) {
      throw new LambkinError("limit", `${from.name} holds over 10,000 files. Copy a part of it at a time.`);
    }
    if (entry.kind !== "folder") return;
    for (const { name } of await readable.list(real)) await gather(below ? `${below}/${name}` : name, false);
  }

  async function run() {
    from.confirm();
    await gather("", String(args[0]).endsWith("/") && await readable.isArchive(from.real));
    await checkTarget(found[0][1]);
    const targets = found.map(([below]) =>
      below ? files.resolve(childOf(to.real, below), { keepLink: true }) : to.real
    );
    const outside = targets.find((target) => !isWithin(target, to.real));
    if (outside) throw new LambkinError("forbidden", `The copy would reach ${files.display(outside)}.`);
    const links: [real: string, target: string][] = [];
    for (const [index, [below, entry]] of found.entries()) {
      signal.throwIfAborted();
      const real = below ? childOf(from.real, below) : from.real;
      if (entry.kind === "link") links.push([targets[index], entry.target]);
      else if (entry.kind === "folder") await files.makeFolder?.(targets[index]);
      else {
        const bytes = await collect(readable.chunks(real), maxBytes, () => tooLarge(real));
        await files.write(targets[index], bytes, { mode: entry.mode && entry.mode & 0o777 });
      }
    }
    // Links come last, so that nothing is written through one where a disk ignores case.
    for (const [real, target] of links) await files.makeLink?.(real, target);
    return { path: to.name, files: found.filter(([, { kind }]) => kind !== "folder").length };
  }

  return {
    summary: `copy ${from.name} to ${to.name}`,
    access: [{ kind: "read", resource: from.real }, { kind: "write", resource: to.real }],
    preview,
    run,
  };
}

interface Ends {
  from: Place;
  to: Place;
  preview(): Promise<string>;
  /** Throws unless `entry` may be put at `to`. */
  checkTarget(entry: FileEntry): Promise<void>;
}

/** A move takes a link itself, and a copy what it leads to. A target that ends in "/" is the folder to put it in, or to unpack "a.zip/" as. */
function endsOf(files: Files, [source, target, options]: unknown[], verb: "move" | "copy", call: Call): Ends {
  const { overwrite } = optionsArgument(options, `fs.${verb}`, ["overwrite"]);
  const from = targetOf(files, source, { keepLink: verb === "move" });
  const isInto = typeof target === "string" && target.endsWith("/") && !/\.zip\/$/i.test(String(source));
  const to = targetOf(files, isInto ? target + from.real.split("/").at(-1) : target, { keepLink: verb === "move" });
  if (isWithin(to.real, from.real)) throw badArgument(`Cannot ${verb} ${from.name} onto or into itself.`);
  return {
    from,
    to,
    async preview() {
      const old = overwrite ? await files.stat(to.real) : undefined;
      return old && !old.folder ? `replacing ${count(old.bytes, "byte")}` : "";
    },
    async checkTarget({ kind }) {
      to.confirm();
      const old = await files.entry(to.real);
      if (!old) return await refuseArchived(files, to, call);
      if (old.kind !== "folder" && kind !== "folder" && overwrite) return;
      let remedy = "Choose a name that is free";
      if (old.kind === "folder" && !isInto) remedy += `, or pass "${to.name}/" to put ${from.name} in it`;
      else if (old.kind !== "folder" && kind !== "folder") remedy += ", or pass { overwrite: true }";
      throw new LambkinError("file_exists", `${to.name} exists. ${remedy}.`);
    },
  };
}
