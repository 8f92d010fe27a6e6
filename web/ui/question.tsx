import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Access, Verdict } from "../../core/capability.ts";
import { describeResource } from "../../core/grants/access.ts";
import { Code, Diff } from "./code.tsx";
import { useBorrowedFocus, useSettled } from "./hooks.ts";
import { preventingDefault, SINGLE_PRESS } from "./input.ts";
import { type Say, useSay } from "./labels.ts";
import type { Question } from "./page_user.ts";

const SHORT_LINES = 5;

/** Give it the question as its key. With `reasons`, a refusal can say why. */
export function QuestionCard({ question, reasons }: { question: Question; reasons?: boolean }): VNode {
  const say = useSay();
  const settled = useSettled();
  const card = useRef<HTMLFormElement>(null);
  const field = useRef<HTMLInputElement>(null);
  const approval = "approval" in question ? question.approval : undefined;
  const [wider, setWider] = useState(false);
  // A long question is something to look at, such as code, and then a last line to answer.
  const lines = "text" in question ? question.text.trim().split("\n") : [say("approve")];
  const title = lines.splice(lines.length > SHORT_LINES ? -1 : 0).join("\n");
  const typed = () => field.current?.value.trim() ?? "";
  const submit = () => "text" in question ? question.reply(typed()) : question.reply(refusal(typed()));
  const choices: [label: string, choose: () => void][] = "text" in question
    ? question.choices?.map((choice) => [choice, () => question.reply(choice)]) ?? []
    : (["once", "session", "always"] as const).map((decision) => [
      say(decision),
      () => question.reply({ decision, wider }),
    ]);
  // The card takes the focus, never a button: a key meant for the message must not approve anything.
  useBorrowedFocus(() => choices.length ? card.current! : field.current!);

  return (
    <form
      class="question"
      part="question"
      ref={card}
      tabIndex={-1}
      aria-label={title}
      onSubmit={preventingDefault(submit)}
      {...SINGLE_PRESS}
    >
      <strong dir="auto">{title}</strong>
      {lines.length > 0 && <Code plain text={lines.join("\n")} />}
      {approval && <code>{approval.summary}</code>}
      {approval?.preview && <Diff text={approval.preview} plain={approval.access[0]?.kind !== "write"} />}
      {approval?.risk === "dangerous" && <p class="error">{say("dangerous")}</p>}
      {approval && approval.access.length > 0 && <small>{say("covers", describeAccess(approval.access, say))}</small>}
      {approval?.wider?.[0] && (
        <label class="wider">
          <input type="checkbox" checked={wider} onChange={() => setWider(!wider)} />
          <small>{say("wider", describeAccess(approval.wider, say))}</small>
        </label>
      )}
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
            placeholder={say(approval ? "reason" : "placeholderAnswer")}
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

/** What some grants allow, in words: "write to reports, read from example.com". */
export function describeAccess(access: Access[], say: Say): string {
  return access.map((one) => say(`${one.kind}Access`, one.resource === "." ? say("allFiles") : describeResource(one)))
    .join(", ");
}
