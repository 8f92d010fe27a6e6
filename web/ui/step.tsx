import type { ComponentChildren, VNode } from "preact";
import type { AgentEvent, Event, EventOf } from "../../memory/transcript/events.ts";
import { recordsOf } from "../../memory/transcript/records.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { EvalCard } from "./eval_card.tsx";
import { useLoad } from "./hooks.ts";
import { duration, type Say, useSay } from "./labels.ts";
import { Markdown } from "./markdown.tsx";
import { Picture } from "./picture.tsx";

interface Props {
  session: Session;
  events: Event[];
  reword?(event: AgentEvent): AgentEvent | undefined;
  /** What the running eval has logged. */
  logs?: string;
  /** Joins the line of usage, once the step has ended. */
  actions?: ComponentChildren;
}

/** One turn, or one direct eval. */
export function Step({ session, events: given, reword, logs, actions }: Props): VNode {
  const say = useSay();
  const events = reword ? given.flatMap((event) => reword(event) as Event | undefined ?? []) : given;
  const records = new Map(recordsOf(events).map((record) => [record.eval.id, record]));
  const shows = showsByEval(events);

  function item(event: Event): VNode | false {
    const key = event.id;
    switch (event.type) {
      case "prompt":
      case "steer":
        return (
          <div key={key} class="prompt" part="prompt" dir="auto">
            {"source" in event && !/^(user|keep|repair)$/.test(event.source) && (
              <small>{say("source", event.source)}</small>
            )}
            {"source" in event && event.source === "repair" ? say("repair") : event.text}
          </div>
        );
      case "reply":
        return event.text.trim() !== "" && <Markdown key={key} text={event.text} />;
      case "eval":
        return <EvalCard key={key} session={session} record={records.get(key)!} shows={shows.get(key)!} logs={logs} />;
      case "notice": {
        const doubtsAnswer = events.some(({ id, type }) => type === "reply" && event.about?.includes(id));
        const look = doubtsAnswer ? "note warning" : "note";
        return event.to !== "model" && <p key={key} class={look} part="notice">{event.text}</p>;
      }
      case "reuse": {
        const day = new Date(event.from).toLocaleDateString(undefined, { dateStyle: "medium" });
        return <p key={key} class="note" part="notice">{say(event.ran ? "reused" : "recalled", day, event.prompt)}</p>;
      }
      case "picture":
        return <SeenPicture key={key} session={session} picture={event} />;
      case "gap":
        return <p key={key} class="note error" part="error">{event.text}</p>;
      case "compaction":
        return <p key={key} class="note" part="notice">{say("compacted")}</p>;
      case "stop": {
        const look = /^(cancelled|crashed|waiting)$/.test(event.reason) ? "note" : "note error";
        return event.reason !== "answered" && <p key={key} class={look} part="error">{stopText(event, say)}</p>;
      }
      default:
        return false;
    }
  }

  const usage = usageOf(given, say);
  return (
    <article class={given[0].type === "eval" ? "step direct" : "step"} part="turn">
      {events.map(item).filter(Boolean)}
      {usage && (
        <footer>
          <small part="usage">{usage}</small>
          {actions}
        </footer>
      )}
    </article>
  );
}

function SeenPicture({ session, picture }: { session: Session; picture: EventOf<"picture"> }): VNode {
  const say = useSay();
  const { value: bytes } = useLoad(() => session.blobs.read("blobs", picture.blob), [picture]);
  return (
    <figure class="seen">
      {bytes && <Picture name={picture.name} bytes={bytes} />}
      <small>{say("seen", picture.name)}</small>
    </figure>
  );
}

function stopText({ text, what, report }: EventOf<"stop">, say: Say): string {
  if (!report || !what) return text;
  const { evals, failed, effects, lastEffects, checkpoint, lastSaid } = report;
  const note = checkpoint ?? lastSaid;
  return [
    `${what} ${say("stoppedAfter", evals, failed)}`,
    effects ? say("stoppedEffects", effects, lastEffects.join("; ")) : say("stoppedHarmless"),
    note && say("modelNote", note),
  ].filter(Boolean).join("\n");
}

function showsByEval(events: Event[]): Map<number, EventOf<"show">[]> {
  const byEval = new Map<number, EventOf<"show">[]>();
  let shows: EventOf<"show">[] = [];
  for (const event of events) {
    if (event.type === "show") shows.push(event);
    if (event.type !== "eval") continue;
    shows = [];
    byEval.set(event.id, shows);
  }
  return byEval;
}

function usageOf(events: Event[], say: Say): string | undefined {
  const stop = events.findLast((event) => event.type === "stop");
  const replies = events.filter((event) => event.type === "reply");
  const model = replies.at(-1)?.model;
  // No model was called, and no token spent.
  if (stop && "source" in events[0] && events[0].source === "recording") return model ?? say("source", "recording");
  if (stop) {
    const { inputTokens, outputTokens, cachedTokens, costUsd, estimated } = stop.usage;
    return [
      model,
      // A turn that was interrupted has no count of its own, and a call may have been under way.
      stop.reason === "crashed"
        ? `≥ ${say("modelCalls", Math.max(1, replies.length))}`
        : say("modelCalls", stop.modelCalls),
      inputTokens && (estimated ? "~" : "") + say("tokens", inputTokens, outputTokens),
      cachedTokens && say("cached", cachedTokens),
      costUsd && `$${costUsd.toPrecision(2)}`,
      stop.ms && duration(stop.ms),
    ].filter(Boolean).join(" · ");
  }
  const outcome = events[0].type === "eval" && events.find((event) => event.type === "outcome");
  if (!outcome) return;
  // A direct eval can still reach a model, through these two.
  const asked = events.filter((event) => event.type === "call" && event.risk && /^(llm|agent)$/.test(event.name));
  // A child agent's own calls are not in this transcript.
  const atLeast = asked.some((event) => "name" in event && event.name === "agent");
  return `${atLeast ? "≥ " : ""}${say("modelCalls", asked.length)} · ${duration(outcome.at - events[0].at)}`;
}
