/** Sealed events. A start reads none of them, which is what keeps it from slowing down as the past grows. */
import { type Blobs, MissingFile } from "./blobs.ts";
import type { Event, EventOf } from "./events.ts";
import type { Segment } from "./format.ts";
import { isEffect, startsStep } from "./steps.ts";

/** A log of more than this is sealed, and a segment ends with the step that takes its outline past it. */
export const SEGMENT_CHARS = 256_000;
const DETAILS_CHARS = 4_000_000;
/** Of an eval's reads and timers, this many are part of the outline. */
const OUTLINE_CALLS = 200;
/** A reference to a pack takes about as much room as a value of this length. */
const PACKED_CHARS = 100;

/** Makes a test of events, in order, for those that people and models read: all but the many reads of a large eval. */
export function outlineFilter(): (event: Event) => boolean {
  const effects = new Set<number>();
  return (event) => {
    if (event.type === "eval") effects.clear();
    if (isEffect(event)) effects.add(event.n);
    return "n" in event ? event.n < OUTLINE_CALLS || effects.has(event.n) : event.type !== "reads";
  };
}

/** The lines of some events, with the results of host calls moved into packs, unless they are to stay `inline`. */
export async function toLines(blobs: Blobs, events: Event[], inline?: WeakSet<Event>): Promise<string[]> {
  const values = events.map((event) => {
    const json = event.type === "return" && !inline?.has(event) && JSON.stringify(event.value);
    return json && json.length > PACKED_CHARS ? json : undefined;
  });
  const places = await blobs.pack(values.filter((json) => json !== undefined));
  return events.map((event, index) => {
    const json = values[index];
    return JSON.stringify(json ? { ...event, value: undefined, ...places.get(json) } : event);
  });
}

/** Writes events as segments. Of an eval that will never be replayed, only the outline is kept, without what it read. */
export async function writeSegments(
  blobs: Blobs,
  batches: AsyncIterable<Event[]>,
  isReplayed: (id: number) => boolean = () => true,
): Promise<Segment[]> {
  const segments: Segment[] = [];
  const inOutline = outlineFilter();
  const outline = { lines: [] as string[], chars: 0 };
  const details = { lines: [] as string[], chars: 0 };
  let open: Omit<Segment, "outline"> | undefined;

  function take(file: typeof outline): Promise<string> {
    file.chars = 0;
    return blobs.write("segments", file.lines.splice(0).join("\n"));
  }
  async function endSegment(): Promise<void> {
    if (details.chars) open!.details.push(await take(details));
    segments.push({ ...open!, outline: await take(outline) });
    open = undefined;
  }

  for await (const batch of batches) {
    const kept = batch.map((event) => ({ event, outlined: inOutline(event), replayed: isReplayed(event.id) }))
      .filter(({ outlined, replayed }) => outlined || replayed);
    const events = kept.map(({ event, replayed }) => replayed || event.type !== "return" ? event : withoutValue(event));
    const lines = await toLines(blobs, events);
    for (const [index, { event, outlined }] of kept.entries()) {
      if (outline.chars > SEGMENT_CHARS && startsStep(event)) await endSegment();
      open ??= { first: event.id, last: event.id, details: [] };
      open.last = event.id;
      const file = outlined ? outline : details;
      file.lines.push(lines[index]);
      file.chars += lines[index].length;
      if (details.chars > DETAILS_CHARS) open.details.push(await take(details));
    }
  }
  if (open) await endSegment();
  return segments;
}

export function withoutValue(event: EventOf<"return">): EventOf<"return"> {
  return { ...event, value: undefined, blob: undefined, pack: undefined, item: undefined };
}

/** The events in one of a segment's files. One that is missing or damaged reads as a `gap`. */
async function readPart(blobs: Blobs, { first, last, outline }: Segment, hash: string): Promise<Event[]> {
  try {
    return (await blobs.readText("segments", hash)).split("\n").filter(Boolean).map((line) => JSON.parse(line));
  } catch (error) {
    if (!(error instanceof MissingFile)) throw error;
    return [{ type: "gap", id: first, at: 0, last, key: error.key, text: error.message, whole: hash === outline }];
  }
}

export function readOutline(blobs: Blobs, segment: Segment): Promise<Event[]> {
  return readPart(blobs, segment, segment.outline);
}

/** All of a segment's events in order, in batches. */
export async function* readSegment(blobs: Blobs, segment: Segment): AsyncGenerator<Event[]> {
  const outline = await readOutline(blobs, segment);
  for (const hash of outline[0]?.type === "gap" ? [] : segment.details) {
    const details = await readPart(blobs, segment, hash);
    const later = outline.findIndex(({ id }) => id > details.at(-1)!.id);
    const merged = [...outline.splice(0, later < 0 ? outline.length : later), ...details];
    yield merged.sort((a, b) => a.id - b.id);
  }
  yield outline;
}
