import type { Recording } from "../../../memory/drafts.ts";
import type { EventOf } from "../../../memory/transcript/events.ts";
import type { Session } from "../../../memory/transcript/session.ts";

const RECORDING_CHARS = 16 * 2 ** 20;

/** The first result of each call between two events, as far as they fit. */
export async function recordingOf(session: Session, { after = 0, through = Infinity } = {}): Promise<Recording> {
  const recording: Recording = {};
  const calls = new Map<number, EventOf<"call">>();
  let charsLeft = RECORDING_CHARS;
  for await (const batch of session.events(after)) {
    for (const event of batch) {
      if (event.id > through) return recording;
      if (event.type === "call") calls.set(event.n, event);
      if (event.type !== "return" || event.error || !calls.has(event.n)) continue;
      const { name, hash } = calls.get(event.n)!;
      const json = await session.blobs.get(event).catch(() => undefined);
      if (json === undefined || json.length > charsLeft) continue;
      // The pieces of a long file are asked for with the same arguments, so they cannot be told apart.
      if (name === "fs.lines" && (!calls.get(event.n)!.access || JSON.parse(json).next)) continue;
      charsLeft -= json.length;
      recording[`${name} ${hash}`] ??= json;
    }
  }
  return recording;
}
