import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Result, Runtime } from "../../core/runtime.ts";
import { useWatch } from "./hooks.ts";
import { instead, isSend } from "./input.ts";
import { useSay } from "./labels.ts";
import { isShown, isWorking } from "./steps.ts";

interface Props {
  runtime: Runtime;
  placeholder?: string;
  /** Starts a turn. If none began, the words go back into the box. */
  onSend(text: string): Promise<Result>;
  /** A reason not to send these words. Sending them a second time overrules it. */
  caution?(text: string): string | undefined;
  /** Where unsent words are kept, so that they outlive the page. */
  draft?: { read(): string; write(text: string): void };
  /** Controls beside the button. */
  children?: ComponentChildren;
}

export function Composer({ runtime, placeholder, onSend, caution, draft, children }: Props): VNode {
  const { session } = runtime, say = useSay(), box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(draft?.read ?? "");
  const [problem, setProblem] = useState<string>();
  const [sending, setSending] = useState(0);
  /** What was handed to the turn in progress, and is not in the transcript yet. */
  const queued = useRef<string[]>([]);
  // Asked afresh for a key, since drawing lags a little behind the session.
  const isBusy = () => sending > 0 || isWorking(session.path);
  const busy = isBusy(), unsent = [...queued.current, text].join("\n").trim();

  useWatch(session);
  useLayoutEffect(() => session.subscribe(({ type }) => type === "steer" && queued.current.shift()), [session]);
  useLayoutEffect(() => draft?.write(unsent), [unsent]);
  useLayoutEffect(() => fitHeight(box.current!), [text]);

  async function send(): Promise<void> {
    const words = text.trim(), warning = caution?.(words);
    if (!words) return;
    if (warning && warning !== problem) return setProblem(warning);
    setText("");
    setProblem(undefined);
    if (runtime.steer(words)) queued.current.push(words);
    else await startTurn(words);
  }

  async function startTurn(words: string): Promise<void> {
    const before = session.path.at(-1)?.id ?? 0;
    setSending((n) => n + 1);
    const result = await onSend(words);
    setSending((n) => n - 1);
    const fresh = session.path.filter(({ id }) => id > before);
    if (result.ok || isShown(fresh, result.error)) return;
    setProblem(result.error.message);
    if (!fresh.some(({ type }) => type === "prompt")) setText((now) => `${words}\n${now}`.trim());
  }

  function stop(): void {
    runtime.cancel();
    box.current!.focus();
  }

  function press(event: KeyboardEvent): void {
    if (isSend(event)) return instead(send)(event);
    if (event.key !== "Escape" || !isBusy() || event.isComposing) return;
    event.stopPropagation();
    stop();
  }

  return (
    <form class="composer" part="composer" onSubmit={instead(send)}>
      {problem && <p class="error" part="error" role="alert">{problem}</p>}
      {queued.current.map((words) => <small key={words} role="status">{say("queued", words)}</small>)}
      <textarea
        part="input"
        ref={box}
        rows={1}
        dir="auto"
        enterkeyhint="send"
        aria-label={say("message")}
        placeholder={busy ? say("placeholderBusy") : placeholder ?? say("placeholder")}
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
