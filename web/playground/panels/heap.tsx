import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { oneLine } from "../../../memory/text.ts";
import { lastSteps } from "../../../memory/transcript/steps.ts";
import { Code } from "../../ui/code.tsx";
import { useLoad } from "../../ui/hooks.ts";
import { isSend, preventingDefault } from "../../ui/input.ts";
import { Fold, List } from "../controls.tsx";
import type { PanelProps } from "../playground.ts";
import { useUnsent } from "../unsent.ts";

export function Heap({ playground, runtime }: PanelProps): VNode {
  const entries = useLoad(() => runtime.sandbox.list(), [playground.revision]);
  return (
    <>
      <p class="about">
        What this session has defined. The console and the model share it, and a rewind takes it back.
      </p>
      <Console playground={playground} runtime={runtime} />
      <List of={entries} empty="Nothing is defined yet.">
        {({ name, kind, text }) => (
          <li key={name}>
            <Fold title={<code>{name}</code>} detail={kind === "value" ? oneLine(text, 60) : kind}>
              <Code text={text} />
            </Fold>
          </li>
        )}
      </List>
    </>
  );
}

function Console({ playground, runtime }: PanelProps): VNode {
  const [code, setCode] = useUnsent(playground.unsent.console(runtime.session.name));
  const [running, setRunning] = useState(false);
  const [last, setLast] = useState<{ ok: boolean; text: string }>();
  const back = useRef(0);

  async function evaluate(): Promise<void> {
    if (!code.trim() || running) return;
    back.current = 0;
    setCode("");
    setRunning(true);
    await playground.attempt(async () => {
      const result = await runtime.eval(code, { json: false });
      const outcome = runtime.session.path.findLast((event) => event.type === "outcome");
      const text = result.ok
        ? [outcome!.logs?.trimEnd(), outcome!.text].filter(Boolean).join("\n")
        : result.error.message;
      setLast({ ok: result.ok, text });
      const [events = []] = lastSteps(runtime.session.path, 1).steps;
      if (events.some(({ type }) => type === "show")) playground.showConversation();
    });
    setRunning(false);
  }

  /** The arrows walk through earlier input, for as long as it has not been changed. */
  function press(event: KeyboardEvent): void {
    if (isSend(event)) return preventingDefault(evaluate)(event);
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step || event.isComposing) return;
    const typed = runtime.session.path.flatMap((event) => event.type === "eval" && !event.callId ? [event.code] : []);
    const earlier = ["", ...typed.reverse()];
    const next = (code ? back.current : 0) + step;
    if (code && code !== earlier[back.current] || earlier[next] === undefined) return;
    event.preventDefault();
    back.current = next;
    setCode(earlier[next]);
  }

  return (
    <form class="stack console" onSubmit={preventingDefault(evaluate)}>
      <textarea
        class="source"
        rows={2}
        aria-label="Console"
        placeholder="JavaScript, such as help()"
        spellcheck={false}
        autocapitalize="off"
        value={code}
        onInput={({ currentTarget }) => setCode(currentTarget.value)}
        onKeyDown={press}
      />
      <div class="row">
        <button type="submit" aria-disabled={running}>Evaluate</button>
        {running && <button type="button" onClick={() => runtime.cancel()}>Stop</button>}
      </div>
      <div role="status">
        {last && !running && <pre class={last.ok ? "output" : "output error"} tabIndex={0}>{last.text}</pre>}
      </div>
    </form>
  );
}
