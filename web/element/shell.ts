/** What stands in for the panel until that is loaded. It looks the same, and costs a visitor next to nothing. */
import { instead, isSend } from "../ui/input.ts";
import { skillLabel } from "./labels.ts";
import { skillNames } from "./owner_files.ts";
import type { Settings } from "./settings.ts";
import { modeOf, type TabState, titleOf } from "./tab_state.ts";
import type { Visit } from "./visit.ts";

/** Loads the panel, and then does something in it. */
type Use = (action?: (visit: Visit) => unknown) => unknown;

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
  if (!asks && settings.content) inside.append(searchBox(settings, use));
  inside.append(starters(settings, asks, use));
  if (asks) inside.append(composer(settings, use));
  return inside;
}

function starters(
  { labels, suggestions, content, skills, recording, ownModel }: Settings,
  asks: boolean,
  use: Use,
): Node {
  const row = make("div", { class: "starters", part: "starters" });
  function chip(part: string, text: string, action: (visit: Visit) => unknown): void {
    row.appendChild(make("button", { part: `button ${part}`, class: part }, text)).onclick = () => use(action);
  }
  for (const text of asks || content ? suggestions : []) chip("suggestion", text, (visit) => visit.ask(text));
  // If the file does not load, the panel says why.
  skillNames(skills).then((names) => {
    for (const name of names) chip("skill", skillLabel(labels, name), (visit) => visit.showSkill(name));
    if (recording) chip("play", labels.play, (visit) => visit.play());
    if (ownModel && !asks) chip("own", labels.ownModel, (visit) => visit.show("model"));
  }, () => use());
  return row;
}

function searchBox({ labels: { search, searchPlaceholder: placeholder } }: Settings, use: Use): Node {
  const box = make("input", { part: "input", type: "search", placeholder, "aria-label": search });
  box.onfocus = () => use();
  return make("div", { class: "search" }, box);
}

function composer({ labels: { placeholder, message, send } }: Settings, use: Use): Node {
  const box = make("textarea", { part: "input", rows: "1", placeholder, "aria-label": message });
  const button = make("button", { class: "primary", part: "button send" }, send);
  const form = make("form", { class: "composer", part: "composer" }, box, make("div", { class: "row" }, button));
  const submit = instead(() => {
    const prompt = box.value.trim();
    box.value = "";
    if (prompt) use((visit) => visit.ask(prompt));
  });
  form.onsubmit = submit;
  box.onfocus = () => use();
  box.onkeydown = (event) => {
    if (isSend(event)) submit(event);
  };
  return form;
}
