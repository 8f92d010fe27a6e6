import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Access, Approval, Verdict } from "../../core/capability.ts";
import { Diff } from "./code.tsx";
import { useBorrowedFocus, useSettled } from "./hooks.ts";
import { instead, SINGLE_PRESS } from "./input.ts";
import { type Say, useSay } from "./labels.ts";
import type { Question } from "./page_user.ts";

/** Give it the question as its key. With `reasons`, a refusal can say why. */
export function QuestionCard({ question, reasons }: { question: Question; reasons?: boolean }): VNode {
  const say = useSay();
  const settled = useSettled();
  const card = useRef<HTMLFormElement>(null);
  const field = useRef<HTMLInputElement>(null);
  const approval = "approval" in question ? question.approval : undefined;
  const title = "text" in question ? question.text : say("approve");
  const typed = () => field.current?.value.trim() ?? "";
  const submit = () => "text" in question ? question.reply(typed()) : question.reply(refusal(typed()));
  const choices: [label: string, choose: () => void][] = "text" in question
    ? question.choices?.map((choice) => [choice, () => question.reply(choice)]) ?? []
    : verdictsFor(question.approval, say).map(([label, verdict]) => [label, () => question.reply(verdict)]);
  // The card takes the focus, never a button: a key meant for the message must not approve anything.
  useBorrowedFocus(() => choices.length ? card.current! : field.current!);

  return (
    <form
      class="question"
      part="question"
      ref={card}
      tabIndex={-1}
      aria-label={title}
      onSubmit={instead(submit)}
      {...SINGLE_PRESS}
    >
      <strong dir="auto">{title}</strong>
      {approval && <code>{approval.summary}</code>}
      {approval?.preview && <Diff text={approval.preview} plain={approval.access[0]?.kind !== "write"} />}
      {approval?.risk === "dangerous" && <p class="error">{say("dangerous")}</p>}
      {approval && approval.access.length > 0 && <small>{say("covers", describeAccess(approval.access, say))}</small>}
      <div class="row choices">
        {choices.map(([label, choose], index) => (
          <button
            type="button"
            part="button"
            class={approval && index === 0 ? "primary" : ""}
            disabled={!settled}
            onClick={choose}
          >
            {label}
          </button>
        ))}
        {approval && !reasons && <button type="submit" part="button" disabled={!settled}>{say("no")}</button>}
      </div>
      {(!approval || reasons) && (
        <div class="row">
          <input
            part="input"
            ref={field}
            aria-label={approval ? say("reason") : title}
            placeholder={approval && say("reason")}
            autocomplete="off"
          />
          <button type="submit" part="button" class={choices.length ? "" : "primary"}>
            {say(approval ? "no" : "answer")}
          </button>
        </div>
      )}
    </form>
  );
}

const refusal = (reason: string): Verdict => reason ? { decision: "no", reason } : "no";

function verdictsFor({ wider }: Approval, say: Say): [label: string, verdict: Verdict][] {
  const verdicts = (["once", "session", "always"] as const).map((one): [string, Verdict] => [say(one), one]);
  if (!wider?.length) return verdicts;
  const places = wider.map(({ resource }) => resource === "." ? say("allFiles") : resource).join(", ");
  return [...verdicts, [say("wider", places), { decision: "session", wider: true }]];
}

/** What some grants allow, in words: "write to reports, read from example.com". */
export function describeAccess(access: Access[], say: Say): string {
  return access.map(({ kind, resource }) => say(`${kind}Access`, resource === "." ? say("allFiles") : resource))
    .join(", ");
}
