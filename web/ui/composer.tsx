import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Result, Runtime } from "../../core/runtime.ts";
import { useWatch } from "./hooks.ts";
import { type Labels, useSay } from "./labels.ts";
import { isWorking } from "./steps.ts";

interface Props {
  runtime: Runtime;
  labels?: Partial<Labels>;
  /** Starts a turn, in place of `runtime.run`. If none began, the words go back into the box. */
  onSend?(text: string): Promise<Result>;
  /** A reason not to send these words. Sending them a second time overrules it. */
  caution?(text: string): string | undefined;
  /** Where unsent words are kept, so that they outlive the page. */
  draft?: { read(): string; write(text: string): void };
  /** Controls beside the button. */
  children?: ComponentChildren;
}

/** Enter sends, unless it only picks a word in an input method. Safari says so by the key's code alone. */
export function isSend(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
}

export function Composer({ runtime, labels, onSend, caution, draft, children }: Props): VNode {
  const { session } = runtime, say = useSay(labels), box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(draft?.read ?? ""),
    [problem, setProblem] = useState<string>(),
    [sent, setSent] = useState(0);
  const queued = useRef<string[]>([]);

  const busy = sent > 0 || isWorking(session.path);
  useWatch(session);
  useLayoutEffect(() => session.subscribe(({ type }) => type === "steer" && queued.current.shift()), [session]);
  const unsent = [...queued.current, text].join("\n").trim();
  useLayoutEffect(() => draft?.write(unsent), [unsent]);
  useLayoutEffect(() => {
    const { style } = box.current!;
    style.height = "";
    if (text) style.height = `${box.current!.scrollHeight}px`;
  }, [text]);

  async function send(event: Event): Promise<void> {
    event.preventDefault();
    const words = text.trim(), warning = caution?.(words);
    if (!words) return;
    if (warning && warning !== problem) return setProblem(warning);
    setText("");
    setProblem(undefined);
    if (runtime.steer(words)) return void queued.current.push(words);

    const before = session.path.at(-1)?.id ?? 0;
    setSent((n) => n + 1);
    const result = await (onSend ? onSend(words) : runtime.run(words));
    setSent((n) => n - 1);
    const fresh = session.path.filter(({ id }) => id > before);
    if (result.ok || fresh.some((event) => event.type === "stop" && event.text === result.error.message)) return;
    setProblem(result.error.message);
    if (!fresh.some(({ type }) => type === "prompt")) setText((now) => `${words}\n${now}`.trim());
  }

  function press(event: KeyboardEvent): void {
    if (isSend(event)) send(event);
    if (event.key === "Escape" && busy && !event.isComposing) (event.stopPropagation(), runtime.cancel());
  }

  return (
    <form class="composer" part="composer" onSubmit={send}>
      {problem && <p class="error" part="error" role="alert">{problem}</p>}
      {queued.current.map((words) => <small key={words} role="status">{say("queued", words)}</small>)}
      <textarea
        part="input"
        ref={box}
        rows={1}
        dir="auto"
        enterkeyhint="send"
        aria-label={say("message")}
        placeholder={say(busy ? "placeholderBusy" : "placeholder")}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={press}
      />
      <div class="row">
        {children}
        {busy && (
          <button type="button" part="button stop" onClick={() => (runtime.cancel(), box.current!.focus())}>
            {say("stop")}
          </button>
        )}
        <button type="submit" class="primary" part="button send" disabled={!text.trim()}>{say("send")}</button>
      </div>
    </form>
  );
}
