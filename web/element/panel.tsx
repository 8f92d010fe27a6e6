/** The panel: what is loaded at the first use, and takes the shell's place. */
import { render, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useLoad, useWatch } from "../ui/hooks.ts";
import { fill, LabelsContext } from "../ui/labels.ts";
import { Chat, hasTurns, Turns } from "./chat.tsx";
import { fillsScreen } from "./deferred_navigation.ts";
import { skillLabel } from "./labels.ts";
import { SiteLinks } from "./links.tsx";
// @ts-types="../text.d.ts"
import css from "./panel.css?inline";
import { focusPanel, type PanelHost } from "./panel_api.ts";
import { Search } from "./search.tsx";
import type { Settings } from "./settings.ts";
import { make } from "./shell.ts";
import { type Tab, titleOf } from "./tab_state.ts";
import { isMain, Visit } from "./visit.ts";

const FIELD = "input, textarea";
const TAB_STOPS = "a[href], button, input, select, textarea, summary, [tabindex='0']";
const PRESSED_POLL_MS = 50;
const sheet = new CSSStyleSheet();
sheet.replaceSync(css);

export async function mount(element: PanelHost, settings: Settings, tab: Tab): Promise<Visit> {
  const visit = new Visit(element, settings, tab);
  const root = element.shadowRoot!;
  const panel = root.querySelector<HTMLElement>(".panel")!;
  await visit.reopen();
  if (tab.state.signingIn) await (await import("./own_model.tsx")).returnFromSignIn(visit);

  // A button that is replaced while it is pressed gets no click.
  while (panel.querySelector("button:active")) await new Promise((resolve) => setTimeout(resolve, PRESSED_POLL_MS));

  // The visitor has been typing all along.
  const typed = panel.querySelector<HTMLInputElement>(FIELD);
  if (typed?.type === "textarea" && visit.canAsk) visit.draft.write(typed.value);
  const isQuery = typed?.type === "search" || typed?.value && !visit.canAsk;
  if (isQuery && typed.value !== (tab.state.query ?? "")) visit.show("search", { query: typed.value });

  // A browser that scrolls to a link's fragment takes the focus away, so a new page gets it back here.
  const hadFocus = root.activeElement ||
    element.floating && tab.state.focused && document.activeElement === document.body;
  tab.state.focused = undefined;
  const inside = make("div", { class: "inside" });
  panel.replaceChildren(inside);
  if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets = [sheet, ...root.adoptedStyleSheets];
  render(<Panel visit={visit} />, inside);
  if (hadFocus) focusPanel(element);

  visit.resumeAnswer().catch((error) => visit.report(error));

  const { signal } = visit.ending;
  signal.onabort = () => render(null, inside);
  panel.addEventListener("keydown", (event) => fillsScreen(element) && keepTabInside(panel, event), { signal });
  return visit;
}

/** While the panel covers the page, Tab goes round within it. */
function keepTabInside(panel: HTMLElement, event: KeyboardEvent): void {
  if (event.key !== "Tab") return;
  const stops = [...panel.querySelectorAll<HTMLElement>(TAB_STOPS)]
    .filter((stop) => stop.checkVisibility() && !stop.matches(":disabled"));
  if (event.shiftKey) stops.reverse();
  if (event.target !== stops.at(-1) && event.target !== panel) return;
  event.preventDefault();
  stops[0].focus();
}

function Panel({ visit }: { visit: Visit }): VNode {
  const { labels, view, note, problem, chat, element } = visit;
  const hadFocus = Boolean(element.shadowRoot!.activeElement);
  useWatch(visit);
  // The button that changed the view may have gone with it.
  useLayoutEffect(() => {
    if (hadFocus && !element.shadowRoot!.activeElement) focusPanel(element);
  });
  return (
    <LabelsContext.Provider value={labels}>
      <SiteLinks visit={visit}>
        <Header visit={visit} />
        {note && isMain(view) && <p class="note" part="notice" role="status">{note}</p>}
        {problem && <p class="note error" part="error" role="alert">{problem}</p>}
        {view === "ask" && (
          <Chat key={visit.erasures} visit={visit} chat={chat!}>
            <Starters visit={visit} />
          </Chat>
        )}
        {view === "search" && (
          <Search visit={visit} starters={<Starters visit={visit} />}>
            {chat && !visit.canAsk && hasTurns(chat) && (
              <>
                <p class="subhead">{labels.earlierAnswers}</p>
                <Turns visit={visit} chat={chat} />
              </>
            )}
          </Search>
        )}
        {!isMain(view) && <Overlay key={view + visit.aside?.subject} visit={visit} />}
        {isMain(view) && <Footer visit={visit} />}
      </SiteLinks>
    </LabelsContext.Provider>
  );
}

function Header({ visit }: { visit: Visit }): VNode {
  const { settings, labels, view, element } = visit;
  const { content, skills } = settings;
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
      {isMain(view) && visit.canAsk && (content || skills) && (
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
  const { labels, settings: { ownModel, endpoint }, mode, chat, view, confirmingErase, tab: { state } } = visit;
  const eraser = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (confirmingErase) eraser.current?.focus();
  }, [confirmingErase]);
  function erase({ detail: clicks }: MouseEvent): void {
    // The second half of a double click has not read the question.
    if (confirmingErase && clicks < 2) visit.element.erase();
    else visit.confirmErase();
  }
  return (
    <footer class={mode === "own" ? "foot own-model" : "foot"} part="footer">
      {(endpoint || ownModel || state.view) && (
        <button
          type="button"
          class="quiet"
          part="button erase"
          ref={eraser}
          onClick={erase}
          onBlur={() => visit.confirmErase(false)}
        >
          {confirmingErase ? labels.eraseSure : labels.erase}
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

function Starters({ visit }: { visit: Visit }): VNode {
  const { labels, skills: { names, error }, mode, view } = visit;
  const { suggestions, content, recording, ownModel } = visit.settings;
  const chip = (part: string, text: string, onClick: () => void) => (
    <button type="button" key={part + text} class={part} part={`button ${part}`} onClick={onClick}>{text}</button>
  );
  const suggests = visit.canAsk ? view === "ask" : content;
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
        <Turns visit={visit} chat={aside.runtime} />
      </>
    );
  }
  if (loaded) return <loaded.View visit={visit} />;
  return <p class="note" part="notice">{error ? labels.broken : labels.loading}</p>;
}
