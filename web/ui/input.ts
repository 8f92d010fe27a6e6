/** Enter sends, unless it only picks a word in an input method. Safari says so by the key's code alone. */
export function isSend(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
}

/** A listener that does `action` in place of what the browser would, such as sending a form. */
export function instead(action: () => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    action();
  };
}
