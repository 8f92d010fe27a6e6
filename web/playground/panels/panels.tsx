import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "../icon.tsx";
import type { PanelProps, Playground } from "../playground.ts";
import type { PanelName } from "../view_state.ts";
import { Facts } from "./facts.tsx";
import { Files } from "./files.tsx";
import { Heap } from "./heap.tsx";
import { Privacy } from "./privacy.tsx";
import { Sessions } from "./sessions.tsx";
import { Skills } from "./skills.tsx";

const PANELS = {
  files: { title: "Files", Content: Files },
  skills: { title: "Skills", Content: Skills },
  heap: { title: "Heap", Content: Heap },
  facts: { title: "Facts", Content: Facts },
  privacy: { title: "Privacy", Content: Privacy },
  sessions: { title: "Sessions", Content: Sessions },
};

export function Rail({ playground }: { playground: Playground }): VNode {
  // A click acts on what is drawn, which can lag behind the state.
  const shown = playground.panel;
  return (
    <nav aria-label="Panels">
      {[undefined, ...Object.keys(PANELS) as PanelName[]].map((panel) => (
        <button
          key={panel}
          type="button"
          aria-pressed={panel === shown}
          disabled={playground.obstacle !== undefined}
          onClick={() => playground.set({ panel: panel === shown ? undefined : panel })}
        >
          <Icon name={panel ?? "chat"} />
          {panel ? PANELS[panel].title : "Chat"}
        </button>
      ))}
    </nav>
  );
}

export function Panel({ name, playground, runtime }: PanelProps & { name: PanelName }): VNode {
  const { title, Content } = PANELS[name];
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => panel.current!.focus(), []);

  function close(): void {
    document.querySelector<HTMLElement>("nav [aria-pressed=true]")?.focus();
    playground.set({ panel: undefined });
  }

  return (
    <aside
      ref={panel}
      tabIndex={-1}
      aria-label={title}
      onKeyDown={({ key, target }) =>
        key === "Escape" && !playground.working && !(target as HTMLInputElement).value && close()}
    >
      <header>
        <h2>{title}</h2>
        <button type="button" class="quiet" aria-label={`Close ${title}`} onClick={close}>
          <Icon name="close" />
        </button>
      </header>
      <Content playground={playground} runtime={runtime} />
    </aside>
  );
}
