/** A path that a snippet gave, as the fs functions use it. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Access, Call } from "../../capability.ts";
import { describeLimit, MB } from "../../limits.ts";
import { badArgument, textArgument } from "../arguments.ts";
import { collect, type Files, parentOf } from "./files.ts";

export interface Place {
  real: string;
  /** For messages. */
  name: string;
  /** Throws if the path has come to lead elsewhere, as it may while the user thinks. */
  confirm(): void;
}

export interface Source {
  name: string;
  access: Access[];
  chunks(): AsyncGenerator<Uint8Array>;
  /** All of it, within the limit on a result. */
  bytes(): Promise<Uint8Array>;
}

export function placeOf(files: Files, given: unknown, options?: { keepLink: boolean }): Place {
  const path = textArgument(given, "The path");
  if (/^\w{2,}:\/\//.test(path)) throw badArgument(`fs takes a path, not a URL. Use fetch or web.read for ${path}.`);
  const real = files.resolve(path, options), name = files.display(real);
  return {
    real,
    name,
    confirm() {
      if (files.resolve(path, options) === real) return;
      throw new LambkinError("file_failed", `${path} now leads somewhere other than ${name}. Try again.`);
    },
  };
}

export function sourceOf(files: Files, given: unknown, { runtime: { limits }, signal }: Call): Source {
  const place = given === "-" ? undefined : placeOf(files, given), name = place?.name ?? "piped input";
  const maxBytes = limits.resultMb * MB;
  const tooLarge = `${name} is past ${describeLimit("resultMb", limits.resultMb)}. Stream it with fs.lines.`;

  async function* chunks(refuseAbove = Infinity): AsyncGenerator<Uint8Array> {
    if (!place) {
      if (!files.piped) throw new LambkinError("not_found", 'Nothing was piped in, so there is no file "-".');
      return yield* files.piped({ signal, waitSeconds: limits.waitSeconds });
    }
    place.confirm();
    const found = await files.stat(place.real);
    if (!found) throw new LambkinError("not_found", `There is no file ${name}. ${lookIn(files, place)}`);
    if (found.folder) throw new LambkinError("file_failed", `${name} is a folder. fs.list shows what is in it.`);
    if (found.bytes > refuseAbove) throw new LambkinError("limit", tooLarge);
    yield* files.chunks(place.real);
  }

  return {
    name,
    access: place ? [{ kind: "read", resource: place.real }] : [],
    chunks,
    bytes: () => collect(chunks(maxBytes), maxBytes, tooLarge),
  };
}

function lookIn(files: Files, { real }: Place): string {
  return `fs.list(${JSON.stringify(files.display(parentOf(real)))}) shows what there is.`;
}
