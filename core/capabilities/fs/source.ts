/** The path and the encoding that a snippet gave, as the fs functions use them. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Access, Call } from "../../capability.ts";
import { limitError, MB } from "../../limits.ts";
import { badArgument, textArgument } from "../arguments.ts";
import { collect, type Files, parentOf } from "./files.ts";

const PIPED = /^(-|\/dev\/stdin|\/(dev|proc\/self)\/fd\/0)$/;

const isPiped = (path: unknown) => typeof path === "string" && PIPED.test(path);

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

export function targetOf(files: Files, given: unknown, options?: { keepLink: boolean }): Place {
  if (isPiped(given)) throw badArgument("Piped input cannot be changed. For output, end with the value or use show().");
  return placeOf(files, given, options);
}

export function sourceOf(files: Files, given: unknown, { limits, evaluation, signal }: Call): Source {
  const place = isPiped(given) ? undefined : placeOf(files, given), name = place?.name ?? "piped input";
  const maxBytes = limits.resultMb * MB;
  const tooLarge = () =>
    limitError(limits, "resultMb", (limit) => `${name} is past ${limit}. Stream it with fs.lines.`);

  async function* chunks(refuseAbove = Infinity): AsyncGenerator<Uint8Array> {
    if (!place) {
      if (!files.piped) throw new LambkinError("not_found", 'Nothing was piped in, so there is no file "-".');
      // A model may only be guessing that there is input. Whoever else names it knows, and has the eval's whole wait.
      return yield* files.piped({ signal, waitSeconds: evaluation.byModel ? limits.waitSeconds : Infinity });
    }
    place.confirm();
    const found = await files.stat(place.real);
    if (!found) throw new LambkinError("not_found", `There is no file ${name}. ${lookIn(files, place)}`);
    if (found.folder) throw new LambkinError("file_failed", `${name} is a folder. fs.list shows what is in it.`);
    if (found.bytes > refuseAbove) throw tooLarge();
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

/** Node's habit of passing "utf8" says nothing about the file, so it counts as naming none. */
export function encodingArgument(given: unknown): string | undefined {
  return given == null || /^utf-?8$/i.test(String(given)) ? undefined : textArgument(given, "The encoding");
}
