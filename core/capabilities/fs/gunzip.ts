import { Inflate } from "pako";
import { joinBytes } from "../../../memory/store.ts";
import { damaged } from "./file_kind.ts";

/** So much input expands to 16 MB at the very most. */
const STEP_BYTES = 16_384;

/** Unpacks gzip. A browser's own DecompressionStream would refuse the joined members that `cat a.gz b.gz` makes. */
export async function* gunzip(packed: AsyncIterable<Uint8Array>, name: string): AsyncGenerator<Uint8Array> {
  const pieces: Uint8Array[] = [];
  let member: Inflate | undefined;
  for await (const chunk of packed) {
    for (let at = 0; at < chunk.length; at += STEP_BYTES) {
      // Zeros after the last member are padding.
      if (member?.ended && chunk[at] === 0) return;
      if (!member || member.ended) {
        member = new Inflate();
        member.onData = (piece) => pieces.push(piece);
      }
      if (!member.push(chunk.subarray(at, at + STEP_BYTES))) throw damaged(name);
      if (pieces.length) yield joinBytes(pieces.splice(0));
    }
  }
  if (!member?.ended) throw damaged(name);
}
