/** Takes the place of `[DONE]`, which the SDK hides, though it tells a stream that ended from one that broke. */
export const DONE = "done";

/**
 * Rewrites an event stream for the SDK, which throws on events that are empty or hold no JSON. It never reads ahead,
 * since how long a read may take depends on the events before it.
 */
export function mendEvents(start: string, read: () => Promise<string | undefined>): ReadableStream<Uint8Array> {
  let rest = start, ended = false;
  return new ReadableStream({
    async pull(controller) {
      while (true) {
        const events = rest.split(/(?:\r\n|\n|\r(?!\n)){2}/);
        rest = ended ? "" : events.pop()!;
        const text = events.map(mend).join("");
        if (text) return controller.enqueue(new TextEncoder().encode(text));
        if (ended) return controller.close();
        const more = await read();
        if (more === undefined) ended = true;
        else rest += more;
      }
    },
  }, { highWaterMark: 0 });
}

function mend(event: string): string {
  const lines = event.split(/[\r\n]+/);
  const field = (name: string) =>
    lines.filter((line) => line.startsWith(name)).map((line) => line.slice(name.length)).join(" ").trim();
  const name = field("event:"), data = field("data:");
  if (name === "error") {
    return `event: error\ndata: ${data.startsWith("{") ? data : JSON.stringify({ message: data })}\n\n`;
  }
  return !data || name === "ping" ? "" : `data: ${data === "[DONE]" ? JSON.stringify(DONE) : data}\n\n`;
}
