import type { Controls } from "./controls.ts";

/** Clicks and types with the events that a person causes, in their order. `fail` throws. */
export function createActions({ fieldOf }: Controls, fail: (code: string, message: string) => never) {
  const viewOf = (element: Element) => element.ownerDocument.defaultView!;
  const SPREAD = { bubbles: true, cancelable: true, composed: true };
  const LISTED_CHOICES = 40;

  function click(element: HTMLElement): void {
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const view = viewOf(element);
    const { left, top, width, height } = element.getBoundingClientRect();
    const at = { ...SPREAD, view, detail: 1, clientX: left + width / 2, clientY: top + height / 2 };
    // Handlers often sit on a child, which is what a pointer would hit. A control inside it is another matter.
    const hit = (element.getRootNode() as Document).elementFromPoint(at.clientX, at.clientY);
    const inner = hit?.closest("a, button, input, label, select, [role=button], [onclick]");
    const target = hit && element.contains(hit) && (!inner || inner.contains(element)) ? hit : element;
    const fire = (type: string, buttons = 0) =>
      target.dispatchEvent(
        type.startsWith("pointer")
          ? new view.PointerEvent(type, { ...at, buttons, pointerId: 1, pointerType: "mouse", isPrimary: true })
          : new view.MouseEvent(type, { ...at, buttons }),
      );
    for (const type of ["pointerover", "mouseover"]) fire(type);
    fire("pointerdown", 1);
    if (fire("mousedown", 1)) element.focus();
    for (const type of ["pointerup", "mouseup", "click"]) fire(type);
  }

  function key(element: Element, type: string, key: string): boolean {
    const code = key === "Enter" ? { code: key, keyCode: 13, which: 13 } : {};
    return element.dispatchEvent(new (viewOf(element).KeyboardEvent)(type, { ...SPREAD, key, ...code }));
  }

  /** React watches `value` on the element itself, and ignores an event whose value it saw being set. */
  function setValue(field: HTMLInputElement, value: string): void {
    const view = viewOf(field);
    const { prototype } = field.localName === "input" ? view.HTMLInputElement : view.HTMLTextAreaElement;
    Object.getOwnPropertyDescriptor(prototype, "value")!.set!.call(field, value);
  }

  function choose(select: HTMLSelectElement, text: string): void {
    const options = [...select.options].filter((option) => !option.disabled);
    const wanted = text.trim().toLowerCase();
    const option = options.find(({ label }) => label.trim().toLowerCase() === wanted) ??
      options.find(({ value }) => value === text);
    if (!option) {
      const labels = options.slice(0, LISTED_CHOICES).map(({ label }) => label);
      fail("no_choice", `There is no such choice. It has: ${labels.join(" / ")}.`);
    }
    option.selected = true;
    select.dispatchEvent(new (viewOf(select).Event)("input", SPREAD));
  }

  function fill(field: HTMLInputElement, text: string): void {
    const before = field.value;
    const input = { ...SPREAD, inputType: "insertText", data: text };
    if (field.readOnly) fail("disabled", "That field is read-only.");
    if (field.maxLength >= 0 && text.length > field.maxLength) {
      fail("bad_argument", `That field takes ${field.maxLength} characters at most.`);
    }
    key(field, "keydown", text.at(-1) ?? "Backspace");
    field.dispatchEvent(new (viewOf(field).InputEvent)("beforeinput", input));
    setValue(field, text);
    if (text.trim() && !field.value) {
      setValue(field, before);
      const remedy = "Write numbers as 1234.5, dates as 2027-01-31, times as 14:30.";
      fail("bad_argument", `A ${field.type} field does not take that. ${remedy}`);
    }
    field.dispatchEvent(new (viewOf(field).InputEvent)("input", input));
    key(field, "keyup", text.at(-1) ?? "Backspace");
  }

  /** The button that Enter presses. */
  function submitterOf({ form }: HTMLInputElement): HTMLInputElement | undefined {
    return [...form?.querySelectorAll<HTMLInputElement>("button, input") ?? []].find(({ type }) =>
      /submit|image/.test(type)
    );
  }

  /** Replaces what the field holds. */
  function type(field: HTMLInputElement, text: string): void {
    const page = field.ownerDocument;
    field.focus();
    if (field.isContentEditable) {
      page.getSelection()!.selectAllChildren(field);
      page.execCommand(text ? "insertText" : "delete", false, text);
      return;
    }
    if (field.localName === "select") choose(field as Element as HTMLSelectElement, text);
    else fill(field, text);
    field.dispatchEvent(new (viewOf(field).Event)("change", { bubbles: true }));
  }

  function enter(field: HTMLInputElement): void {
    const submits = key(field, "keydown", "Enter") && key(field, "keypress", "Enter") && field.localName === "input";
    key(field, "keyup", "Enter");
    const button = submitterOf(field);
    if (submits && button) button.click();
    else if (submits && field.form) viewOf(field).HTMLFormElement.prototype.requestSubmit.call(field.form);
  }

  /** Where a click on it, or Enter in it, would lead if no script stepped in. */
  function leadOf(element: Element, entered: boolean): { url: string; method: string } | undefined {
    const link = element.closest("a[href]");
    const field = fieldOf(element);
    const button = entered ? submitterOf(field) : field;
    const submits = field.form && (entered || /submit|image/.test(field.type));
    // Attributes, since a field named "action" hides the form's property.
    const setting = (name: string) => button?.getAttribute(`form${name}`) ?? field.form!.getAttribute(name) ?? "";
    const url = URL.parse(submits ? setting("action") : link?.getAttribute("href") ?? "", element.baseURI);
    if (!url || !/^https?:$/.test(url.protocol) || url.origin === location.origin) return undefined;
    return { url: url.href, method: submits && /post/i.test(setting("method")) ? "POST" : "GET" };
  }

  return { click, type, enter, leadOf };
}
