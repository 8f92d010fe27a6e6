import type { VNode } from "preact";
import type { ResumeOptions } from "../../core/resume.ts";
import { unwrap } from "../../memory/errors.ts";
import { unfinishedOf } from "../../memory/transcript/unfinished.ts";
import { Code } from "../ui/code.tsx";
import { useWatch } from "../ui/hooks.ts";
import { remembered } from "../ui/remembered.ts";
import { Action } from "./controls.tsx";
import type { PanelProps, Playground } from "./playground.ts";

const LISTED = 20;

/** Goes on with the last step. If that fails in its turn, the conversation shows it. */
export function resume({ playground, runtime }: PanelProps, options?: ResumeOptions): Promise<void> {
  const before = runtime.session.lastId;
  return playground.attempt(async () => {
    if (unfinishedOf(runtime.session)?.start.type === "prompt" && !playground.requireModel()) return;
    const result = await runtime.resume(options);
    if (runtime.session.lastId === before) unwrap(result);
  });
}

/** Other work that was cut off is only offered: it may be days old, or the very thing that crashed the tab. */
export function resumeAfterReload(playground: Playground): void {
  const { runtime, name } = playground;
  const left = remembered("sessionStorage", "working");
  const work = runtime && left.read() === name && unfinishedOf(runtime.session);
  left.write("");
  addEventListener("pagehide", () => left.write(playground.working && !playground.hostedAt ? playground.name : ""));
  if (work && !work.doubts.length && (work.start.type === "eval" || runtime.model)) resume({ playground, runtime });
}

/** Work that was cut off while it changed something cannot go on until the user says what became of that. */
export function InDoubt(props: PanelProps): VNode | null {
  const { session } = props.runtime;
  useWatch(session);
  const doubts = unfinishedOf(session)?.doubts ?? [];
  if (!doubts.length) return null;
  const it = doubts.length > 1 ? "them" : "it";
  return (
    <section class="question" aria-label="Outcome unknown">
      <strong>The work stopped here, and this may or may not have happened</strong>
      {doubts.slice(0, LISTED).map(({ summary, body }) => (
        <>
          <code>{summary}</code>
          {body && <Code plain text={body} />}
        </>
      ))}
      <small>
        {doubts.length > LISTED && `There are ${doubts.length - LISTED} more. `}
        Check, then go on either way. Starting something else gives this work up.
      </small>
      <div class="row choices">
        <Action onPress={() => resume(props, { skip: true })}>Take {it} as done</Action>
        <Action onPress={() => resume(props, { retry: true })}>Do {it} again</Action>
      </div>
    </section>
  );
}
