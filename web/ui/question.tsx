import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { useBorrowedFocus } from "./hooks.ts";
import { instead } from "./input.ts";
import { useSay } from "./labels.ts";
import type { Question } from "./page_user.ts";

const DECISIONS = ["once", "session", "always", "no"] as const;

/** Give it the question as its key. */
export function QuestionCard({ question }: { question: Question }): VNode {
  const say = useSay(), card = useRef<HTMLFormElement>(null);
  const field = useRef<HTMLInputElement>(null);
  const approval = "approval" in question ? question.approval : undefined;
  const title = "text" in question ? question.text : say("approve");
  const choices = "text" in question
    ? question.choices?.map((choice) => [choice, choice]) ?? []
    : DECISIONS.map((decision) => [decision, say(decision)]);
  // The card takes the focus, never a button: a key meant for the message must not approve anything.
  useBorrowedFocus(() => choices.length ? card.current! : field.current!);
  const submit = instead(() => question.reply(field.current!.value));

  return (
    <form class="question" part="question" ref={card} tabIndex={-1} aria-label={title} onSubmit={submit}>
      <strong dir="auto">{title}</strong>
      {approval && <code>{approval.summary}</code>}
      {approval?.preview && <pre tabIndex={0}>{approval.preview}</pre>}
      {approval?.risk === "dangerous" && <p class="error">{say("dangerous")}</p>}
      {approval && approval.access.length > 0 && (
        <small>{say("covers", approval.access.map(({ kind, resource }) => `${kind} ${resource}`).join(", "))}</small>
      )}
      <div class="row choices">
        {choices.map(([answer, label]) => (
          <button
            type="button"
            part="button"
            class={approval && answer === "once" ? "primary" : ""}
            onClick={() => question.reply(answer)}
          >
            {label}
          </button>
        ))}
      </div>
      {!approval && (
        <div class="row">
          <input part="input" ref={field} aria-label={title} autocomplete="off" />
          <button type="submit" part="button" class={choices.length ? "" : "primary"}>{say("answer")}</button>
        </div>
      )}
    </form>
  );
}
