/** The panel: what is loaded at the first use, and takes the shell's place. */
import { render, type VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Composer } from "../ui/composer.tsx";
import { Conversation } from "../ui/conversation.tsx";
import { useLoad, useWatch } from "../ui/hooks.ts";
import { fill, LabelsContext } from "../ui/labels.ts";
import type { LambkinAgentElement } from "./element.ts";
import { skillLabel } from "./labels.ts";
import { SiteLinks } from "./links.tsx";
// @ts-types="../text.d.ts"
import css from "./panel.css?inline";
import { Search } from "./search.tsx";
import type { Settings } from "./settings.ts";
import { make } from "./shell.ts";
import { type Tab, titleOf } from "./tab_state.ts";
import { isMain, Visit } from "./visit.ts";

const FIELD = "input, textarea", PRESSED_POLL_MS = 50;
const sheet = new CSSStyleSheet();
sheet.replaceSync(css);

export async function mount(
  element: LambkinAgentElement,
  panel: Element,
  settings: Settings,
  tab: Tab,
): Promise<Visit> {
  const visit = new Visit(element, settings, tab), root = element.shadowRoot!;
  await visit.reopen();
  if (tab.state.signingIn) await (await import("./own_model.tsx")).returnFromSignIn(visit);

  // A button that is replaced while it is pressed gets no click.
  while (panel.querySelector("button:active")) await new Promise((resolve) => setTimeout(resolve, PRESSED_POLL_MS));

  const shell = [...panel.children], old = panel.querySelector<HTMLInputElement>(FIELD);
  const inside = panel.appendChild(make("div", { class: "inside" }));
  if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets = [sheet, ...root.adoptedStyleSheets];
  render(<Panel visit={visit} />, inside);
  visit.ending.signal.onabort = () => render(null, inside);

  // The visitor has been typing all along.
  const field = inside.querySelector<HTMLInputElement>(FIELD);
  if (old?.value && field) Object.assign(field, { value: old.value }).dispatchEvent(new Event("input"));
  const hadFocus = shell.some((part) => part.contains(root.activeElement));
  for (const part of shell) part.remove();
  if (hadFocus) visit.focus();
  return visit;
}

function Panel({ visit }: { visit: Visit }): VNode {
  const { labels, view, note, problem } = visit;
  const hadFocus = Boolean(visit.element.shadowRoot!.activeElement);
  useWatch(visit);
  // The button that changed the view may have gone with it.
  useLayoutEffect(() => {
    if (hadFocus && !visit.element.shadowRoot!.activeElement) visit.focus();
  });
  return (
    <LabelsContext.Provider value={labels}>
      <SiteLinks visit={visit}>
        <Header visit={visit} />
        {note && isMain(view) && <p class="note" part="notice" role="status">{note}</p>}
        {problem && <p class="note error" part="error" role="alert">{problem}</p>}
        {view === "ask" && <Chat visit={visit} />}
        {view === "search" && (
          <Search visit={visit}>
            <Starters visit={visit} />
          </Search>
        )}
        {!isMain(view) && <Overlay key={view + visit.aside?.subject} visit={visit} />}
        {isMain(view) && <Footer visit={visit} />}
      </SiteLinks>
    </LabelsContext.Provider>
  );
}

function Header({ visit }: { visit: Visit }): VNode {
  const { settings, labels, view, element } = visit, { content, skills } = settings;
  const tab = (to: "ask" | "search", text: string) => (
    <button
      type="button"
      part="button tab"
      aria-pressed={view === to}
      onClick={() => visit.show(to)}
    >
      {text}
    </button>
  );
  return (
    <header part="header">
      <strong part="title">{titleIn(visit)}</strong>
      {!isMain(view) && (
        <button type="button" class="quiet" part="button" onClick={() => visit.show(undefined)}>{labels.back}</button>
      )}
      {isMain(view) && visit.mode !== "search" && (content || skills) && (
        <div class="tabs">{tab("ask", labels.ask)}{tab("search", content ? labels.search : labels.tools)}</div>
      )}
      {element.floating && (
        <button
          type="button"
          class="quiet close"
          part="button close"
          aria-label={labels.close}
          onClick={() => element.open = false}
        >
          ×
        </button>
      )}
    </header>
  );
}

function titleIn({ view, aside, labels, settings, tab }: Visit): string {
  if (view === "model") return labels.ownModel;
  return view === "skill" && aside ? skillLabel(labels, aside.subject) : titleOf(settings, tab.state);
}

function Footer({ visit }: { visit: Visit }): VNode {
  const { labels, settings: { ownModel }, mode, chat, view, tab: { state } } = visit, [sure, setSure] = useState(false);
  function erase(): void {
    setSure(!sure);
    if (sure) visit.erase();
  }
  return (
    <footer class="foot" part="footer">
      {(chat || state.view) && (
        <button
          type="button"
          class="quiet"
          part="button erase"
          onClick={erase}
          onBlur={() => setSure(false)}
        >
          {sure ? labels.eraseSure : labels.erase}
        </button>
      )}
      {ownModel && view === "ask" && (
        <button
          type="button"
          class="quiet"
          part="button"
          onClick={() => mode === "own" ? visit.useModel(undefined) : visit.show("model")}
        >
          {mode === "own" ? fill(labels.forgetModel, chat?.model?.name ?? "") : labels.ownModel}
        </button>
      )}
    </footer>
  );
}

function Chat({ visit }: { visit: Visit }): VNode | null {
  const { chat, user } = visit;
  useWatch(chat?.session);
  if (!chat) return null;
  return (
    <div class={`inside ${visit.mode}`}>
      <Conversation runtime={chat} user={user} />
      {!chat.session.path.some(({ type }) => type === "prompt") && <Starters visit={visit} />}
      <Composer runtime={chat} onSend={(text) => visit.send(text)} />
    </div>
  );
}

function Starters({ visit }: { visit: Visit }): VNode {
  const { labels, settings: { suggestions, content, recording, ownModel }, skills: { names, error }, mode, view } =
    visit;
  const chip = (part: string, text: string, onClick: () => void) => (
    <button type="button" key={part + text} class={part} part={`button ${part}`} onClick={onClick}>{text}</button>
  );
  const suggests = mode === "search" ? content : view === "ask";
  return (
    <div class="starters" part="starters">
      {error && <p class="note error" part="error" role="alert">{error}</p>}
      {suggests && suggestions.map((text) => chip("suggestion", text, () => visit.ask(text)))}
      {names.map((name) => chip("skill", skillLabel(labels, name), () => visit.showSkill(name)))}
      {recording && chip("play", labels.play, () => visit.play())}
      {ownModel && mode === "search" && chip("own", labels.ownModel, () => visit.show("model"))}
    </div>
  );
}

/** What most visitors never open brings its own code. */
function Overlay({ visit }: { visit: Visit }): VNode {
  const { view, aside, labels } = visit;
  const { value: loaded, error } = useLoad(async () => {
    if (view === "model") return { View: (await import("./own_model.tsx")).OwnModel };
    if (view === "skill") return { View: (await import("./skill_view.tsx")).SkillView };
  }, []);
  if (view === "recording" && aside) {
    return (
      <>
        <p class="note" part="notice">{fill(labels.recorded, aside.subject)}</p>
        <Conversation runtime={aside.runtime} user={aside.user} />
      </>
    );
  }
  if (loaded) return <loaded.View visit={visit} />;
  return <p class="note" part="notice">{error ?? labels.loading}</p>;
}
