import type { ComponentChildren, VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { AgentEvent, Event } from "../../memory/transcript/events.ts";
import type { Runtime } from "../../core/runtime.ts";
import { messageOf } from "../../memory/errors.ts";
import { isEvaluating, isWorking, lastSteps } from "../../memory/transcript/steps.ts";
import { useFollow } from "./follow.ts";
import { useWatch } from "./hooks.ts";
import { useSay } from "./labels.ts";
import { StreamingReply, useLive } from "./live.tsx";
import type { PageUser } from "./page_user.ts";
import { QuestionCard } from "./question.tsx";
import { Step } from "./step.tsx";
import { BaseUrlContext } from "./markdown.tsx";

const PAGE_STEPS = 24;

interface Props {
  runtime: Runtime;
  /** The one that the runtime was opened with. */
  user: PageUser;
  /** Shown while the session has no turn. */
  empty?: ComponentChildren;
  /** Controls for the foot of a finished turn. A finished turn is drawn once, so they must watch what they need. */
  actions?(events: Event[]): ComponentChildren;
  /** Changes an event or a signal before it is drawn. It is hidden if this gives nothing. */
  reword?(event: AgentEvent): AgentEvent | undefined;
  /** The address against which a turn's relative links are resolved. */
  baseUrl?(events: Event[]): string | undefined;
  /** Whether a refusal can carry the user's reason. */
  reasons?: boolean;
  /** Shown after the last turn. */
  children?: ComponentChildren;
}

/** A session's turns, in a box that scrolls and follows their end. */
export function Conversation(props: Props): VNode {
  const { runtime: { session }, user, empty, actions, reword, baseUrl, reasons, children } = props;
  const say = useSay();
  const live = useLive(session, reword);
  const box = useRef<HTMLDivElement>(null);
  const fromEnd = useRef<number | undefined>(undefined);
  const [count, setCount] = useState(PAGE_STEPS);
  useWatch(session);
  useWatch(user);
  const { steps, earlier } = lastSteps(session.path, count);
  const question = user.questions[0];
  const asking = isWorking(session.path) && !isEvaluating(session.path);

  useFollow(box);
  useLayoutEffect(() => {
    if (fromEnd.current) box.current!.scrollTop = box.current!.scrollHeight - fromEnd.current;
  }, [count]);

  async function showEarlier(): Promise<void> {
    await session.loadUntil((path) => lastSteps(path, count + PAGE_STEPS).earlier);
    fromEnd.current = box.current!.scrollHeight - box.current!.scrollTop;
    setCount(count + PAGE_STEPS);
  }

  return (
    <div class="conversation" part="conversation" ref={box} role="log" aria-label={say("conversation")} tabIndex={0}>
      <div class="turns">
        {(earlier || session.hasEarlier) && (
          <button type="button" class="earlier" part="button" onClick={showEarlier}>{say("earlier")}</button>
        )}
        {!steps.length && empty}
        {steps.map((events, index) => {
          const logs = index === steps.length - 1 ? live.logs : "";
          return (
            <Steady key={events[0].id} inputs={[events.at(-1), logs]}>
              <BaseUrlContext.Provider value={baseUrl?.(events)}>
                <Step session={session} events={events} reword={reword} logs={logs} actions={actions?.(events)} />
              </BaseUrlContext.Provider>
            </Steady>
          );
        })}
        {live.warning && <p class="note" part="notice">{live.warning}</p>}
        {asking && <StreamingReply live={live} />}
        {question && <QuestionCard key={question} question={question} reasons={reasons} />}
        {children}
      </div>
    </div>
  );
}

/** Preact skips a node that it has seen before, which keeps old turns out of the cost of a streaming one. */
function Steady({ inputs, children }: { inputs: unknown[]; children: VNode }): VNode {
  const node = useMemo(() => children, inputs);
  // An imported turn may hold anything, and must not take the others down with it.
  const [error] = useErrorBoundary();
  return error ? <p class="note error" part="error">{messageOf(error)}</p> : node;
}
