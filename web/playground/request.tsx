import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { isRecord, parseJson } from "../../memory/json.ts";
import { Code } from "../ui/code.tsx";
import { useBorrowedFocus, useSettled } from "../ui/hooks.ts";
import { Check } from "./controls.tsx";
import type { Held, Sent } from "./outbox.ts";

/** A request's body, laid out to be read or exactly as it goes over the wire. */
export function RequestView({ request, body }: { request: Sent; body?: string }): VNode {
  const { method, url, headers, bytes, binary } = request;
  const [raw, setRaw] = useState(false);
  const json = body && parseJson(body);
  const messages = isRecord(json) && Array.isArray(json.messages) && json.messages.every(isRecord) && json.messages;
  return (
    <>
      <small>{method} {url}{headers.length > 0 && `, with the headers ${headers.join(", ")}`}</small>
      {binary && <small>Its body is not text, and is shown as base64.</small>}
      {bytes > 0 && body === undefined && <small>Its body was kept only until the page closed.</small>}
      {messages && !raw
        ? (
          <div class="messages" tabIndex={0} role="group" aria-label="Messages" ref={showEnd}>
            {messages.map(({ role, content, tool_calls: calls }, index) => (
              <p key={index}>
                <span class="tag">{String(role)}</span>{" "}
                {[content, calls].filter(Boolean).map((part) => typeof part === "string" ? part : JSON.stringify(part))}
              </p>
            ))}
          </div>
        )
        : body && <Code plain text={body} />}
      {messages && <Check label="Show the exact body" checked={raw} onCheck={setRaw} />}
    </>
  );
}

/** What is new in a request is at its end. */
function showEnd(box: HTMLElement | null): void {
  box?.scrollTo(0, box.scrollHeight);
}

export function Review({ held: { request, body, release }, onRefuse }: { held: Held; onRefuse(): void }): VNode {
  const settled = useSettled();
  const card = useRef<HTMLElement>(null);
  useBorrowedFocus(() => card.current!);
  return (
    <section class="question" ref={card} tabIndex={-1} aria-label="Review before sending">
      <strong>Send this to {new URL(request.url).host}?</strong>
      <RequestView request={request} body={body} />
      <div class="row">
        <button type="button" class="primary" disabled={!settled} onClick={() => release()}>Send it</button>
        <button type="button" onClick={onRefuse}>Don't send</button>
      </div>
    </section>
  );
}
