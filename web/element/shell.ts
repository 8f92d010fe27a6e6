/** What stands in for the panel until that is loaded. It looks the same, and costs a visitor next to nothing. */
import { isSend, preventingDefault } from "../ui/input.ts";
import { skillLabel } from "./labels.ts";
import type { PanelApi } from "./panel_api.ts";
import type { Settings } from "./settings.ts";
import { modeOf, type TabState, titleOf } from "./tab_state.ts";

/** Loads the panel, and then does something in it. */
type Use = (action?: (visit: PanelApi) => unknown) => unknown;

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  element.append(...children);
  return element;
}

export function shell(settings: Settings, state: TabState, use: Use): HTMLElement {
  const asks = modeOf(settings, state) !== "search";
  const header = make("header", { part: "header" }, make("strong", { part: "title" }, titleOf(settings, state)));
  const inside = make("div", { class: "inside" }, header);
  if (!asks && settings.content) inside.append(searchBox(settings, state, use));
  inside.append(starters(settings, asks, use));
  if (asks) inside.append(composer(settings, state, use));
  if (settings.endpoint || settings.ownModel) {
    const erase = make("button", { class: "quiet", part: "button erase" }, settings.labels.erase);
    erase.onclick = () => use((visit) => visit.confirmErase());
    inside.append(make("footer", { class: "foot", part: "footer" }, erase));
  }
  return inside;
}

function starters(
  { labels, suggestions, content, skills, recording, ownModel }: Settings,
  asks: boolean,
  use: Use,
): Node {
  const row = make("div", { class: "starters", part: "starters" });
  function chip(part: string, text: string, action: (visit: PanelApi) => unknown): void {
    row.appendChild(make("button", { part: `button ${part}`, class: part }, text)).onclick = () => use(action);
  }
  for (const text of asks || content ? suggestions : []) chip("suggestion", text, (visit) => visit.ask(text));
  const listing = skills ? fetch(skills).then((response) => response.json()) : Promise.resolve({ skills: [] });
  listing.then((bundle) => {
    for (const name of functionNames(bundle)) chip("skill", skillLabel(labels, name), (visit) => visit.showSkill(name));
    if (recording) chip("play", labels.play, (visit) => visit.play());
    if (ownModel && !asks) chip("own", labels.ownModel, (visit) => visit.show("model"));
    // If the file does not load, the panel says why.
  }).catch(() => use());
  return row;
}

/** The skills in an exported file that get a button each. Reading it fully takes the parser, and waits for a click. */
export function functionNames({ skills }: { skills: { name: string; kind: string }[] }): string[] {
  return skills.filter(({ kind, name }) => kind !== "procedure" && name).map(({ name }) => name);
}

function searchBox({ labels }: Settings, { query = "" }: TabState, use: Use): Node {
  const { search, searchPlaceholder: placeholder } = labels;
  const box = make("input", { part: "input", type: "search", placeholder, "aria-label": search });
  box.value = query;
  box.onfocus = () => use();
  return make("div", { class: "search" }, box);
}

function composer({ labels: { placeholder, message, send } }: Settings, { draft = "" }: TabState, use: Use): Node {
  const box = make("textarea", { part: "input", rows: "1", placeholder, "aria-label": message });
  const button = make("button", { class: "primary", part: "button send" }, send);
  const form = make("form", { class: "composer", part: "composer" }, box, make("div", { class: "row" }, button));
  const submit = preventingDefault(() => {
    const prompt = box.value.trim();
    box.value = "";
    if (prompt) use((visit) => visit.ask(prompt));
  });
  form.onsubmit = submit;
  box.value = draft;
  box.onfocus = () => use();
  box.onkeydown = (event) => {
    if (isSend(event)) submit(event);
  };
  return form;
}
