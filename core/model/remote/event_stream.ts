/** Takes the place of `[DONE]`, which the SDK hides, though it tells a stream that ended from one that broke. */
export const DONE = "done";
/** Reading stops at an event, or a body that is no stream, of this size. */
export const LONGEST_EVENT_CHARS = 4_000_000;

/** Rewrites an event stream for the SDK, which throws on events that are empty or hold no JSON. */
export function normalizeEvents(start: string, read: () => Promise<string | undefined>): ReadableStream<Uint8Array> {
  let rest = start;
  let ended = false;
  return new ReadableStream({
    async pull(controller) {
      while (true) {
        const events = rest.split(/(?:\r\n|\n|\r(?!\n)){2}/);
        rest = ended ? "" : events.pop()!;
        const text = events.map(normalizeEvent).join("");
        if (text) return controller.enqueue(new TextEncoder().encode(text));
        if (ended || rest.length > LONGEST_EVENT_CHARS) return controller.close();
        const more = await read();
        if (more === undefined) ended = true;
        else rest += more;
      }
    },
  }, { highWaterMark: 0 });
}

function normalizeEvent(event: string): string {
  const lines = event.split(/[\r\n]+/);
  const field = (name: string) =>
    lines.filter((line) => line.startsWith(name)).map((line) => line.slice(name.length)).join(" ").trim();
  const name = field("event:");
  const data = field("data:");
  if (name === "error") {
    return `event: error\ndata: ${data.startsWith("{") ? data : JSON.stringify({ message: data })}\n\n`;
  }
  return !data || name === "ping" ? "" : `data: ${data === "[DONE]" ? JSON.stringify(DONE) : data}\n\n`;
}
