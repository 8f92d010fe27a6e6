/** The conversation, as a visitor sees it. */
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Runtime } from "../../core/runtime.ts";
import { isWorking, lastSteps } from "../../memory/transcript/steps.ts";
import { Composer } from "../ui/composer.tsx";
import { Conversation } from "../ui/conversation.tsx";
import { useLoad, useWatch } from "../ui/hooks.ts";
import { Hits } from "./search.tsx";
import type { Visit } from "./visit.ts";
import { rewordEvent } from "./visitor_words.ts";

/** After this long without a sign from the model, the visitor is shown what search finds. */
const SLOW_MS = 6000;
const RELATED_HITS = 3;

interface Props {
  visit: Visit;
  chat: Runtime;
  children?: ComponentChildren;
}

export const hasTurns = (chat: Runtime): boolean =>
  chat.session.hasEarlier || chat.session.path.some(({ type }) => type === "prompt");

/** The children show until the first question. */
export function Chat({ visit, chat, children }: Props): VNode {
  useWatch(chat.session);
  return (
    <div class="inside">
      <Turns visit={visit} chat={chat}>
        <Related visit={visit} chat={chat} />
      </Turns>
      {!hasTurns(chat) && children}
      <Composer runtime={chat} draft={visit.draft} onSend={(text) => visit.send(text)} />
    </div>
  );
}

export function Turns({ visit, chat, children }: Props): VNode {
  return (
    <Conversation
      runtime={chat}
      user={chat === visit.aside?.runtime ? visit.aside.user : visit.user}
      reword={(event) => rewordEvent(event, { labels: visit.labels, mode: visit.mode, path: chat.session.path })}
      baseUrl={([first]) => chat === visit.chat ? visit.askedPages?.of(first.id) : undefined}
    >
      {children}
    </Conversation>
  );
}

/** What search finds for the last question, if the model has failed to answer it or is slow to. */
function Related({ visit, chat: { session } }: Props): VNode | null {
  const [slowId, setSlowId] = useState<number>();
  const [events = []] = lastSteps(session.path, 1).steps;
  const [prompt] = events;
  useWatch(session);
  useEffect(() => {
    if (!isWorking(session.path)) return;
    const markSlow = () => setSlowId(prompt.id);
    let timer = setTimeout(markSlow, SLOW_MS);
    const unsubscribe = session.subscribe(({ type }) => {
      clearTimeout(timer);
      if (type !== "stop") timer = setTimeout(markSlow, type === "retry" ? 0 : SLOW_MS);
    });
    return () => {
      clearTimeout(timer);
      unsubscribe();
    };
  }, [prompt, isWorking(session.path)]);

  const reason = events.findLast((event) => event.type === "stop")?.reason;
  const failed = reason && reason !== "cancelled" && reason !== "crashed";
  const wanted = prompt?.type === "prompt" && reason !== "answered" && (failed || slowId === prompt.id);
  const query = wanted ? prompt.text : undefined;
  const { value: found } = useLoad(async () => query ? await visit.site?.search(query, RELATED_HITS) : undefined, [
    query,
  ]);
  if (!query || !found?.hits.length) return null;
  return (
    <div class="related">
      <p class="subhead">{visit.labels.related}</p>
      <Hits visit={visit} found={found} />
    </div>
  );
}
