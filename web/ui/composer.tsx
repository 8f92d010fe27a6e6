import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Result, Runtime } from "../../core/runtime.ts";
import { isWorking } from "../../memory/transcript/steps.ts";
import { useWatch } from "./hooks.ts";
import { isSend, preventingDefault } from "./input.ts";
import { useSay } from "./labels.ts";
import type { PageUser } from "./page_user.ts";
import type { Remembered } from "./remembered.ts";

interface Props {
  runtime: Runtime;
  /** With this, words that are sent while a question waits are its answer. */
  user?: PageUser;
  placeholder?: string;
  /** Starts a turn. If none began, the words go back into the box. */
  onSend(text: string): Promise<Result>;
  /** A reason not to send these words. Sending them a second time overrules it. */
  caution?(text: string): string | undefined;
  /** Where unsent words are kept, so that they outlive the page. */
  draft?: Remembered;
  /** Words that come back into the box, ahead of what it holds, whenever this is a new object. */
  returned?: { text: string };
  /** Controls beside the button. */
  children?: ComponentChildren;
}

export function Composer({ runtime, user, placeholder, onSend, caution, draft, returned, children }: Props): VNode {
  const { session } = runtime;
  const say = useSay();
  const box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(draft?.read ?? "");
  const [problem, setProblem] = useState<string>();
  const [sending, setSending] = useState(0);
  /** What was handed to the turn in progress, and is not in the transcript yet. */
  const queued = useRef<string[]>([]);
  // Asked afresh for a key, since drawing lags a little behind the session.
  const isBusy = () => sending > 0 || isWorking(session.path);
  const busy = isBusy();
  const unsent = [...queued.current, text].join("\n").trim();

  const [question] = user?.questions ?? [];
  const asked = question && "text" in question ? question : undefined;

  useWatch(session);
  useWatch(user);
  useLayoutEffect(() => session.subscribe(({ type }) => type === "steer" && queued.current.shift()), [session]);
  useLayoutEffect(() => draft?.write(unsent), [unsent]);
  useLayoutEffect(() => returned && setText((now) => `${returned.text}\n${now}`.trim()), [returned]);
  useLayoutEffect(() => fitHeight(box.current!), [text]);

  async function send(): Promise<void> {
    const words = text.trim();
    const warning = caution?.(words);
    if (!words) return;
    if (warning && warning !== problem) return setProblem(warning);
    setText("");
    setProblem(undefined);
    if (asked) asked.reply(words);
    else if (runtime.steer(words)) queued.current.push(words);
    else await startTurn(words);
  }

  async function startTurn(words: string): Promise<void> {
    const before = session.lastId;
    setSending((n) => n + 1);
    const result = await onSend(words).finally(() => setSending((n) => n - 1));
    const fresh = session.since(before);
    // The conversation shows a failure that ended a turn.
    if (result.ok || fresh.findLast((event) => event.type === "stop")?.text === result.error.message) return;
    setProblem(result.error.message);
    if (!fresh.some(({ type }) => type === "prompt")) setText((now) => `${words}\n${now}`.trim());
  }

  function stop(): void {
    runtime.cancel();
    box.current!.focus();
  }

  function press(event: KeyboardEvent): void {
    if (isSend(event)) return preventingDefault(send)(event);
    if (event.key !== "Escape" || !isBusy() || event.isComposing) return;
    event.stopPropagation();
    stop();
  }

  return (
    <form class="composer" part="composer" onSubmit={preventingDefault(send)}>
      {problem && <p class="error" part="error" role="alert">{problem}</p>}
      {queued.current.map((words) => <small key={words} role="status">{say("queued", words)}</small>)}
      <textarea
        part="input"
        ref={box}
        rows={1}
        dir="auto"
        enterkeyhint="send"
        aria-label={say("message")}
        placeholder={asked
          ? say("placeholderAnswer")
          : busy
          ? say("placeholderBusy")
          : placeholder ?? say("placeholder")}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={press}
      />
      <div class="row">
        {children}
        {busy && <button type="button" part="button stop" onClick={stop}>{say("stop")}</button>}
        <button type="submit" class="primary" part="button send" disabled={!text.trim()}>{say("send")}</button>
      </div>
    </form>
  );
}

function fitHeight(box: HTMLTextAreaElement): void {
  box.style.height = "";
  if (box.value) box.style.height = `${box.scrollHeight}px`;
}
