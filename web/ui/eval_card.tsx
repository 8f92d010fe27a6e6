import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { EventOf } from "../../memory/transcript/events.ts";
import type { EvalRecord } from "../../memory/transcript/records.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { oneLine } from "../../memory/text.ts";
import { Code } from "./code.tsx";
import { preventingDefault } from "./input.ts";
import { duration, useSay } from "./labels.ts";
import { Shown } from "./shown.tsx";

/** A snippet this short is whole in the folded line, even on a phone. */
const SHORT_CHARS = 24;
const LISTED_CALLS = 30;
const LISTED_SHOWS = 50;

interface Props {
  session: Session;
  record: EvalRecord;
  shows: EventOf<"show">[];
  /** What it has logged so far, while it runs. */
  logs?: string;
}

/** One eval: a line that unfolds into its code, host calls and result; and below it, whatever it showed. */
export function EvalCard({ session, record, shows, logs }: Props): VNode {
  const say = useSay();
  const summary = useRef<HTMLElement>(null);
  const { eval: { code, callId }, calls, outcome } = record;
  const [chosen, setOpen] = useState<boolean>();
  // The result of what the user evaluated is its point; a model's is a step on the way to an answer.
  const open = chosen ?? (callId === undefined && !shows.length && outcome?.status === "ok");
  // The text of an error quotes the source, while that of a stop lists what had happened by then.
  const cause = outcome?.status === "threw" ? outcome.what ?? outcome.text : outcome?.text;
  const failure = callId === undefined && !open && outcome?.status !== "ok" && cause;
  const status = outcome?.status ?? "running";
  const output = outcome ? outcome.logs : logs;

  function showCode(): void {
    setOpen(true);
    summary.current!.focus();
  }

  return (
    <>
      <details class={`eval ${status}`} part="eval" open={open}>
        <summary part="eval-summary" ref={summary} onClick={preventingDefault(() => setOpen(!open))}>
          <span class="status">{say(status)}</span>
          <code>{gist(code)}</code>
          {calls.size > 0 && <small class="calls">{say("hostCalls", calls.size)}</small>}
          {outcome && <small>{duration(outcome.ms)}</small>}
        </summary>
        {open && (chosen || code.length > SHORT_CHARS || gist(code) !== code) && <Code text={code} />}
        {open && calls.size > 0 && <Calls record={record} />}
        {open && (output || outcome) && (
          <pre class="output" part="result" tabIndex={0}>
            {output && <span class="logs">{output.trimEnd() + "\n"}</span>}
            {outcome && <samp>{outcome.text}</samp>}
            {outcome?.notes?.map((note) => <span key={note} class="logs">{"\n" + note}</span>)}
          </pre>
        )}
      </details>
      {shows.slice(0, LISTED_SHOWS).map((show) => (
        <Shown key={show.id} session={session} show={show} onCode={showCode} />
      ))}
      {shows.length > LISTED_SHOWS && <p class="note">{say("more", shows.length - LISTED_SHOWS)}</p>}
      {outcome?.userNotes?.map((note) => <p key={note} class="note" part="notice">{note}</p>)}
      {failure && <p class="note error" part="error">{failure}</p>}
    </>
  );
}

function Calls({ record: { calls, deliveries } }: { record: EvalRecord }): VNode {
  const say = useSay();
  const errors = new Map(deliveries.map((event) => [event.n, "error" in event ? event.error?.message : undefined]));
  const lines: { tag: string; summary: string; error?: string; times: number }[] = [];
  for (const { n, summary, risk } of calls.values()) {
    const last = lines.at(-1);
    const error = errors.get(n);
    if (last?.summary === summary && last.error === error) last.times++;
    else lines.push({ tag: risk ?? say("refused"), summary, error, times: 1 });
  }
  return (
    <ul class="calls" part="calls" aria-label={say("hostCalls", calls.size)}>
      {lines.slice(0, LISTED_CALLS).map(({ tag, summary, error, times }, index) => (
        <li key={index}>
          <span class="tag">{tag}</span> {summary}
          {times > 1 && ` × ${times}`} <span class="error">{error}</span>
        </li>
      ))}
      {lines.length > LISTED_CALLS && <li>{say("more", lines.length - LISTED_CALLS)}</li>}
    </ul>
  );
}

/** The start of a snippet, without the marks of a comment that opens it. */
function gist(code: string): string {
  return oneLine(code.replace(/^\s*\/[/*][\s*]*(.*?)(\*\/|\n|$)[^]*/, (whole, comment) => comment || whole), 120);
}
