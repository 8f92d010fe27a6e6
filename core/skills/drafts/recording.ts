import type { Recording } from "../../../memory/drafts.ts";
import type { Event } from "../../../memory/transcript/events.ts";
import { recordsOf } from "../../../memory/transcript/records.ts";
import type { Session } from "../../../memory/transcript/session.ts";

const RECORDING_CHARS = 16 * 2 ** 20;

/** The first result of each call among the events, as far as they fit. */
export async function recordingOf(session: Session, events: Event[]): Promise<Recording> {
  const recording: Recording = {};
  let charsLeft = RECORDING_CHARS;
  for (const { calls, deliveries } of recordsOf(events)) {
    // The pieces of a long file are asked for with the same arguments, so they cannot be told apart.
    const streams = [...calls.values()].some(({ name, access }) => name === "fs.lines" && !access);
    for (const answer of deliveries) {
      const call = calls.get(answer.n);
      if (answer.type !== "return" || answer.error || !call || streams && call.name === "fs.lines") continue;
      const json = await session.blobs.get(answer).catch(() => undefined);
      if (json === undefined || json.length > charsLeft) continue;
      charsLeft -= json.length;
      recording[`${call.name} ${call.hash}`] ??= json;
    }
  }
  return recording;
}
