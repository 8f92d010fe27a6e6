/** Enter sends, unless it only picks a word in an input method. Safari says so by the key's code alone. */
export function isSend(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
}

/** A listener that does `action` in place of what the browser would, such as sending a form. */
export function preventingDefault(action: () => unknown): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    action();
  };
}

/**
 * Listeners for an element, within which a double click or a held key presses a button once. The second press would
 * repeat an action, or land on whatever has taken the button's place.
 */
export const SINGLE_PRESS = {
  onClickCapture(event: MouseEvent): void {
    if (event.detail > 1) ignoreOnButton(event);
  },
  onKeyDownCapture(event: KeyboardEvent): void {
    if (event.repeat && event.key === "Enter") ignoreOnButton(event);
  },
};

function ignoreOnButton(event: Event): void {
  // A table's heading is meant to be clicked twice, for the other order.
  if (!(event.target as Element).closest("button:not(th *)")) return;
  event.preventDefault();
  event.stopPropagation();
}
