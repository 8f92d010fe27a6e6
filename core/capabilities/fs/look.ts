/** `look`: shows the model a picture, or a page of a PDF. */
import type { Picture } from "../../../memory/transcript/events.ts";
import type { Access, Action, Call } from "../../capability.ts";
import { optionsArgument } from "../arguments.ts";
import type { Files } from "./files.ts";
import { toPicture } from "./picture.ts";
import { pdfArguments, sourceOf } from "./source.ts";

/** What it takes to get the picture at a path, or in some bytes. */
export function planPicture(
  files: Files,
  given: unknown,
  options: { page?: number; password?: string },
  call: Call,
): { name: string; access: Access[]; picture(): Promise<Picture> } {
  const { name, access, bytes } = sourceOf(files, given, call);
  return {
    name: options.page ? `${name}, page ${options.page}` : name,
    access,
    picture: async () => await toPicture(await bytes(), { name, ...options }),
  };
}

export function planLook(files: Files, [given, options]: unknown[], call: Call): Action {
  const pdfOptions = pdfArguments(optionsArgument(options, "look", ["page", "password"]));
  const { name, access, picture } = planPicture(files, given, pdfOptions, call);
  async function run(): Promise<{ width: number; height: number }> {
    const scaled = await picture();
    await call.look(name, scaled);
    return { width: scaled.width, height: scaled.height };
  }
  return { summary: `look at ${name}`, access, run };
}
