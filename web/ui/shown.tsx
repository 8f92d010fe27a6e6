import type { VNode } from "preact";
import type { EventOf } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { clip } from "../../memory/text.ts";
import { Code } from "./code.tsx";
import { useLoad } from "./hooks.ts";
import { Markdown } from "./markdown.tsx";

const VALUE_CHARS = 20_000;

/** What `show` put before the user. Tables and charts bring their own code when the first one appears. */
export function Shown({ session, show, onCode }: { session: Session; show: EventOf<"show">; onCode?(): void }): VNode {
  const { value, error } = useLoad(async () => {
    const shown: unknown = JSON.parse(await session.blobs.get(show) ?? "null");
    if (show.view === "table") {
      const { gridOf, Table } = await import("./table.tsx");
      return <Table {...gridOf(shown)} />;
    }
    if (show.view === "chart") {
      const { checkChart, ChartView } = await import("./chart_view.tsx");
      return <ChartView chart={checkChart(shown)} onCode={onCode} />;
    }
    if (typeof shown === "string") return <Markdown text={shown} />;
    return <Code text={clip(JSON.stringify(shown, null, 2), VALUE_CHARS)} />;
  }, [show]);
  return error ? <p class="note error" part="error">{error}</p> : <>{value}</>;
}
