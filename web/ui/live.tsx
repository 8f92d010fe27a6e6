/** What is happening right now, from the signals that the transcript does not keep. */
import type { VNode } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { AgentEvent } from "../../memory/transcript/events.ts";
import type { Progress } from "../../core/model/model.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { Code } from "./code.tsx";
import { useSay } from "./labels.ts";
import { Markdown } from "./markdown.tsx";

const LOG_CHARS = 4000;
const REASONING_CHARS = 200;

interface Live {
  text: string;
  reasoning: string;
  code: string;
  logs: string;
  status?: Extract<Progress, { type: "status" }>;
  /** Stays until the next prompt. */
  warning?: string;
}

const BLANK = { text: "", reasoning: "", code: "", logs: "", status: undefined };

/** The object is changed in place. Watch the session to draw it again. */
export function useLive(session: Session, reword?: (event: AgentEvent) => AgentEvent | undefined): Live {
  const live = useMemo((): Live => ({ ...BLANK }), [session]);
  useLayoutEffect(() =>
    session.subscribe((event) => {
      const shown = reword && !("id" in event) ? reword(event) : event;
      // A retry voids the deltas so far, also where its words are hidden.
      Object.assign(live, shown ? changeOf(live, shown) : event.type === "retry" && BLANK);
    }), [session]);
  return live;
}

function changeOf(live: Live, event: AgentEvent): Partial<Live> | undefined {
  switch (event.type) {
    case "delta":
      return { [event.part]: live[event.part] + event.text, status: undefined };
    case "log":
      return { logs: `${live.logs}${event.text}\n`.slice(-LOG_CHARS) };
    case "status":
      return { status: event };
    case "retry":
      return { ...BLANK, status: { type: "status", text: event.text } };
    case "warning":
      return { warning: event.text };
    case "prompt":
    case "resume":
    case "rewind":
      return { ...BLANK, warning: undefined };
    case "reply":
    case "outcome":
    case "stop":
      return BLANK;
  }
}

export function StreamingReply({ live: { text, reasoning, code, status } }: { live: Live }): VNode {
  const say = useSay();
  return (
    <div class="step" part="draft" aria-busy="true">
      {text && <Markdown text={text} />}
      {code && (
        <div class="eval">
          <Code text={code} />
        </div>
      )}
      <p class="working" part="status">
        {status?.text ?? say(code ? "writing" : "thinking")}
        {status?.total && <progress value={status.done} max={status.total} aria-label={status.text} />}
      </p>
      {reasoning && !text && !code && <small>{reasoning.slice(-REASONING_CHARS)}</small>}
    </div>
  );
}
