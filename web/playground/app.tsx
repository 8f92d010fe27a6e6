import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { useDrop } from "../ui/file_input.tsx";
import { useWatch } from "../ui/hooks.ts";
import { SINGLE_PRESS } from "../ui/input.ts";
import { Chat } from "./chat.tsx";
import { Action, Dialog } from "./controls.tsx";
import { droppedFiles, pastedFiles } from "./files.ts";
import { Hosted } from "./hosted.tsx";
import { Icon } from "./icon.tsx";
import { ModelDialog } from "./models/model_dialog.tsx";
import { Panel, Rail } from "./panels/panels.tsx";
import type { Playground } from "./playground.ts";
import { ThemeButton } from "./theme.tsx";

const MESSAGE_MS = 4000;
const READING_MS_PER_CHAR = 60;

export function App({ playground }: { playground: Playground }): VNode {
  const { runtime, name, panel, outbox, obstacle, hostedAt, modelDialog, confirmation } = playground;
  const drop = useDrop((_, transfer) => playground.attach(droppedFiles(transfer)));
  useWatch(playground);
  useWatch(playground.model);
  useWatch(playground.storage);
  useWatch(outbox);
  useWatch(playground.user);
  // Whatever waits for the user waits in the conversation.
  const waiting = playground.user.questions[0] ?? outbox.held[0];
  useEffect(() => waiting && playground.showConversation(), [waiting]);
  useEffect(() => {
    document.title = `${waiting ? "● " : ""}${name} · Lambkin`;
  }, [name, waiting]);
  useEffect(() => listen(playground), []);

  return (
    <div class="frame" {...drop} {...SINGLE_PRESS}>
      <header class="top">
        <h1>
          <span class="logo" />Lambkin
        </h1>
        <button type="button" class="quiet name" title="Sessions" onClick={() => playground.set({ panel: "sessions" })}>
          {name}
        </button>
        <button type="button" class="quiet sent" onClick={() => playground.set({ panel: "privacy" })}>
          <Icon name="privacy" />
          {outbox.log.count ? `${outbox.log.count.toLocaleString()} sent` : "Nothing sent"}
        </button>
        <ThemeButton />
      </header>
      <Rail playground={playground} />
      {panel && runtime && <Panel key={`${panel} ${name}`} playground={playground} runtime={runtime} name={panel} />}
      <main>
        {hostedAt && runtime && <Hosted playground={playground} runtime={runtime} />}
        {runtime
          ? <Chat key={runtime} playground={playground} runtime={runtime} />
          : obstacle && <Blocked playground={playground} />}
      </main>
      <Message playground={playground} />
      {modelDialog && <ModelDialog key={modelDialog} playground={playground} opening={modelDialog} />}
      {confirmation && (
        <Dialog key={confirmation} title={confirmation.title} onClose={() => confirmation.answer(false)}>
          <div class="stack">{confirmation.content}</div>
          <div class="row end">
            <button type="button" onClick={() => confirmation.answer(false)}>Cancel</button>
            <button type="button" class="primary" onClick={() => confirmation.answer(true)}>
              {confirmation.action}
            </button>
          </div>
        </Dialog>
      )}
    </div>
  );
}

/** Escape and pasting work wherever the focus is. Gives a function that stops listening. */
function listen(playground: Playground): () => void {
  const listening = new AbortController();
  const { signal } = listening;
  addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Escape" && !isComposing && !document.querySelector("dialog[open]")) playground.runtime?.cancel();
  }, { signal });
  addEventListener("paste", (event) => {
    if ((event.target as Element).closest("input, textarea:not(.composer *), dialog")) return;
    const uploads = pastedFiles(event.clipboardData!);
    if (!uploads.length) return;
    event.preventDefault();
    playground.attach(uploads);
  }, { signal });
  return () => listening.abort();
}

function Blocked({ playground }: { playground: Playground }): VNode {
  const { name, obstacle } = playground;
  const busy = obstacle!.code === "session_busy";
  return (
    <div class="welcome blocked" role="alert">
      <h2>{busy ? `“${name}” is busy in another tab` : `“${name}” did not open`}</h2>
      <p>
        {busy ? "A session has one writer at a time. Moving it here stops whatever runs there." : obstacle!.message}
      </p>
      <div class="row">
        <button type="button" class="primary" onClick={() => playground.takeOver()}>
          {busy ? "Move it here" : "Try again"}
        </button>
        <Action onPress={() => playground.attempt(() => playground.openNew("session"))}>Start a new session</Action>
      </div>
    </div>
  );
}

/** Good news goes by itself. An error stays until it is dismissed. */
function Message({ playground }: { playground: Playground }): VNode {
  const { message } = playground;
  const dismiss = () => playground.set({ message: undefined });
  useEffect(() => {
    const timer = message && !message.error
      ? setTimeout(dismiss, MESSAGE_MS + message.text.length * READING_MS_PER_CHAR)
      : undefined;
    return () => clearTimeout(timer);
  }, [message]);
  return (
    <div class="toast" role="status">
      {message && <p class={message.error ? "error" : ""}>{message.text}</p>}
      {message && (
        <button type="button" class="quiet" aria-label="Dismiss" onClick={dismiss}>
          <Icon name="close" />
        </button>
      )}
    </div>
  );
}
