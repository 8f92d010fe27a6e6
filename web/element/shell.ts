/** What stands in for the panel until that is loaded. It looks the same, and costs a visitor next to nothing. */
import { skillNames } from "./download.ts";
import { skillLabel } from "./labels.ts";
import type { Settings } from "./settings.ts";
import { modeOf, type TabState, titleOf } from "./tab_state.ts";
import type { Visit } from "./visit.ts";

/** Loads the panel, and then does something in it. */
export type Use = (action?: (visit: Visit) => unknown) => unknown;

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
  const { labels } = settings, asks = modeOf(settings, state) !== "search";
  const chip = (part: string, text: string, action: (visit: Visit) => unknown) =>
    Object.assign(make("button", { part: `button ${part}`, class: part }, text), { onclick: () => use(action) });
  const ask = (text: string) => (visit: Visit) => visit.ask(text);

  const starters = make("div", { class: "starters", part: "starters" });
  if (asks || settings.content) starters.append(...settings.suggestions.map((s) => chip("suggestion", s, ask(s))));
  skillNames(settings.skills).catch(() => (use(), [])).then((names) => {
    starters.append(...names.map((name) => chip("skill", skillLabel(labels, name), (visit) => visit.showSkill(name))));
    if (settings.recording) starters.append(chip("play", labels.play, (visit) => visit.play()));
    if (settings.ownModel && !asks) starters.append(chip("own", labels.ownModel, (visit) => visit.show("model")));
  });

  const box = asks
    ? make("textarea", { part: "input", rows: "1", placeholder: labels.placeholder, "aria-label": labels.message })
    : make("input", {
      part: "input",
      type: "search",
      placeholder: labels.searchPlaceholder,
      "aria-label": labels.search,
    });
  const form = make("form", asks ? { class: "composer", part: "composer" } : { class: "search" }, box);
  if (asks) {
    form.append(make("div", { class: "row" }, make("button", { class: "primary", part: "button send" }, labels.send)));
  }
  box.onfocus = () => use();
  box.onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) (event.preventDefault(), form.requestSubmit());
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!box.value.trim() || !asks) return;
    use(ask(box.value.trim()));
    box.value = "";
  };

  const header = make("header", { part: "header" }, make("strong", { part: "title" }, titleOf(settings, state)));
  const body = asks ? [starters, form] : settings.content ? [form, starters] : [starters];
  return make("div", { class: "inside" }, header, ...body);
}
