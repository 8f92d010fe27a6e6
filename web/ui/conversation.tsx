import type { ComponentChildren, VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Event } from "../../memory/transcript/events.ts";
import type { Runtime } from "../../core/runtime.ts";
import { messageOf } from "../../memory/errors.ts";
import { useFollow } from "./follow.ts";
import { useWatch } from "./hooks.ts";
import { useSay } from "./labels.ts";
import { Draft, useLive } from "./live.tsx";
import type { PageUser } from "./page_user.ts";
import { QuestionCard } from "./question.tsx";
import { Step } from "./step.tsx";
import { isWorking, lastSteps } from "./steps.ts";

const PAGE_STEPS = 24;

interface Props {
  runtime: Runtime;
  /** The one that the runtime was opened with. */
  user: PageUser;
  /** Shown while the session has no turn. */
  empty?: ComponentChildren;
  /** Controls for the foot of a finished turn. A finished turn is drawn once, so they must watch what they need. */
  actions?(events: Event[]): ComponentChildren;
  /** Shown after the last turn. */
  children?: ComponentChildren;
}

/** A session's turns, in a box that scrolls and follows their end. */
export function Conversation({ runtime: { session }, user, empty, actions, children }: Props): VNode {
  const say = useSay(), live = useLive(session), box = useRef<HTMLDivElement>(null);
  const fromEnd = useRef<number | undefined>(undefined);
  const [count, setCount] = useState(PAGE_STEPS);
  useWatch(session);
  useWatch(user);
  const { steps, earlier } = lastSteps(session.path, count);
  const question = user.questions[0];
  const lastRun = session.path.findLast(({ type }) => /^(prompt|eval|outcome)$/.test(type));
  const asking = isWorking(session.path) && lastRun?.type !== "eval";

  useFollow(box);
  useLayoutEffect(() => {
    if (fromEnd.current) box.current!.scrollTop = box.current!.scrollHeight - fromEnd.current;
  }, [count]);

  function showEarlier(): void {
    fromEnd.current = box.current!.scrollHeight - box.current!.scrollTop;
    setCount(count + PAGE_STEPS);
  }

  return (
    <div class="conversation" part="conversation" ref={box} role="log" aria-label={say("conversation")} tabIndex={0}>
      <div class="turns">
        {earlier && <button type="button" class="earlier" part="button" onClick={showEarlier}>{say("earlier")}</button>}
        {!steps.length && empty}
        {steps.map((events, index) => {
          const logs = index === steps.length - 1 ? live.logs : "";
          return (
            <Steady key={events[0].id} inputs={[events.at(-1), logs]}>
              <Step session={session} events={events} logs={logs} actions={actions?.(events)} />
            </Steady>
          );
        })}
        {live.warning && <p class="note" part="notice">{live.warning}</p>}
        {asking && <Draft live={live} />}
        {question && <QuestionCard key={question} question={question} />}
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
