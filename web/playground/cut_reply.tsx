import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useWatch } from "../ui/hooks.ts";
import { Markdown } from "../ui/markdown.tsx";
import type { PanelProps } from "./playground.ts";

/** Firefox has broken the stream off by `pagehide`, and a phone may send no `beforeunload`. */
const LEAVING = ["beforeunload", "pagehide"];

/** What the model had written when the page was left. The transcript holds only whole replies. */
export function CutReply({ playground, runtime: { session } }: PanelProps): VNode | null {
  const place = playground.unsent.reply(session.name);
  useWatch(session);
  useLayoutEffect(() => {
    let streamed = "";
    const keep = () => streamed && place.write(streamed);
    const unsubscribe = session.subscribe((event) => {
      if (event.type === "delta" && event.part === "text") streamed += event.text;
      if (/^(retry|reply|stop)$/.test(event.type)) streamed = "";
      if (/^(delta|reply|prompt|eval|rewind)$/.test(event.type) && place.read()) place.write("");
    });
    for (const type of LEAVING) addEventListener(type, keep);
    return () => {
      unsubscribe();
      for (const type of LEAVING) removeEventListener(type, keep);
    };
  }, []);
  if (!place.read()) return null;
  return (
    <section class="card stack" aria-label="Unfinished reply">
      <small>The model had got this far when the page was left:</small>
      <Markdown text={place.read()} />
    </section>
  );
}
