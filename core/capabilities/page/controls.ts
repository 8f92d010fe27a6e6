import type { Visibility } from "./visibility.ts";

export type Controls = ReturnType<typeof createControls>;

/** What can be clicked or typed in: its role, its name and its state. */
export function createControls({ styleOf, parentOf, tidy, textOf, isShown }: Visibility) {
  const ROLES =
    /^(button|link|checkbox|radio|switch|tab|menuitem\w*|option|treeitem|combobox|textbox|searchbox|slider|spinbutton)$/;
  const NAME_CHARS = 80;
  const CHOICES = 8;
  /** Fields that have held a password or a secret. A "show password" button changes a field's type. */
  const concealed = new WeakSet<Element>();
  const short = (text: string, chars = NAME_CHARS) =>
    text.length > chars ? text.slice(0, chars).toWellFormed() + "…" : text;

  /** A styled checkbox is often a label for an input that cannot be seen. The label then stands for it. */
  function fieldOf(element: Element): HTMLInputElement {
    return (element.localName === "label" && (element as HTMLLabelElement).control || element) as HTMLInputElement;
  }

  function inputRole(field: HTMLInputElement): string {
    if (field.type === "password" || /password$|cc-(number|csc)/.test(field.autocomplete)) concealed.add(field);
    if (/^(submit|reset|image)$/.test(field.type)) return "button";
    if (concealed.has(field)) return "password";
    return /^(text|search|email|url|tel)$/.test(field.type) ? "textbox" : field.type;
  }

  function roleOf(element: Element, style = styleOf(element)): string | undefined {
    const { localName } = element;
    const field = fieldOf(element);
    const role = element.getAttribute("role") ?? "";
    if (field !== element) return /checkbox|radio/.test(field.type) && !isShown(field) ? field.type : undefined;
    if (localName === "input") return inputRole(field);
    if (localName === "select") return "select";
    if (localName === "textarea" || field.isContentEditable && !field.parentElement?.isContentEditable) {
      return "textbox";
    }
    if (ROLES.test(role)) return role;
    if (localName === "button" || localName === "summary") return "button";
    if (localName === "a" && element.hasAttribute("href")) return "link";
    if (/^(html|body|slot)$/.test(localName)) return undefined;
    const pointed = style.cursor === "pointer" && styleOf(parentOf(element)!).cursor !== "pointer";
    return pointed || field.onclick ? "clickable" : undefined;
  }

  const takesText = (element: Element) =>
    (element as HTMLElement).isContentEditable || /^(select|textarea)$/.test(element.localName) ||
    element.localName === "input" && !/^(submit|reset|image|button|checkbox|radio|file)$/.test(fieldOf(element).type);

  function nameOf(element: Element): string {
    const field = fieldOf(element);
    const root = element.getRootNode() as Document;
    const spoken = (labels: (Element | null)[]) => labels.map((label) => label && textOf(label, true)).join(" ");
    const isField = takesText(element) || element.localName === "input";
    const candidates = [
      () => spoken(field.getAttribute("aria-labelledby")?.split(/\s+/).map((id) => root.getElementById(id)) ?? []),
      () => field.getAttribute("aria-label"),
      () => isField ? spoken([...field.labels ?? []]) : textOf(element).match(/.*[\p{L}\d].*/u)?.[0],
      () => isField ? /^(submit|reset|button)$/.test(field.type) && (field.value || field.type) : textOf(element, true),
      ...["placeholder", "title", "alt", "name", "id"].map((name) => () => field.getAttribute(name)),
    ];
    for (const candidate of candidates) {
      const name = tidy(candidate() || "");
      if (name) return short(name);
    }
    return "";
  }

  function valueOf(element: Element): string {
    const field = fieldOf(element);
    const chosen = (element as HTMLSelectElement).selectedOptions;
    const typed = field.isContentEditable ? field.innerText : field.value;
    const text = chosen ? [...chosen].map(({ label }) => label).join(", ") : typed;
    return text && concealed.has(element) ? "•••" : tidy(text ?? "");
  }

  function isDisabled(element: Element): boolean {
    return fieldOf(element).matches(":disabled") || element.closest('[aria-disabled="true"]') !== null;
  }

  /** What follows its name in a scan. */
  function stateOf(element: Element): string {
    const field = fieldOf(element);
    const aria = (name: string) => element.getAttribute(`aria-${name}`);
    const value = takesText(element) ? valueOf(element) : "";
    const choices = element.localName === "select" ? [...(element as HTMLSelectElement).options] : [];
    const more = choices.length > CHOICES ? ` / ${choices.length - CHOICES} more` : "";
    const states = [
      (field.checked || aria("checked") === "true" || aria("pressed") === "true") && "checked",
      aria("selected") === "true" && "selected",
      aria("expanded") === "true" && "open",
      aria("invalid") === "true" && "invalid",
      isDisabled(element) && "disabled",
      choices.length > 0 && `of ${choices.slice(0, CHOICES).map(({ label }) => short(label, 30)).join(" / ")}${more}`,
    ].filter(Boolean);
    return (value && ` = ${value}`) + (states.length ? ` (${states.join(", ")})` : "");
  }

  return { concealed, fieldOf, roleOf, takesText, nameOf, valueOf, isDisabled, stateOf };
}
