import { useEffect, useLayoutEffect, useReducer, useState } from "preact/hooks";
import { messageOf } from "../../memory/errors.ts";

const REDRAW_MS = 30;

/** State that lives outside the components. */
export class Watched {
  readonly #listeners = new Set<() => void>();

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  protected changed(): void {
    for (const listener of this.#listeners) listener();
  }
}

/** Draws the component again when its source changes: at once, and then once for each burst of changes. */
export function useWatch(source: Pick<Watched, "subscribe"> | undefined): void {
  const [, redraw] = useReducer<number, void>((n) => n + 1, 0);
  useLayoutEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let behind = false;
    function draw(): void {
      behind = timer !== undefined;
      if (behind) return;
      redraw();
      timer = setTimeout(() => {
        timer = undefined;
        if (behind) draw();
      }, REDRAW_MS);
    }
    const unsubscribe = source?.subscribe(draw);
    return () => {
      unsubscribe?.();
      clearTimeout(timer);
    };
  }, [source]);
}

/** Both are missing until the first load has ended. */
export interface Loaded<T> {
  value?: T;
  error?: string;
}

/** What `load` last gave. The old value stays while a new one is on its way. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [state, setState] = useState<Loaded<T>>({});
  useEffect(() => {
    let wanted = true;
    load().then((value) => ({ value }), (error) => ({ error: messageOf(error) }))
      .then((loaded) => wanted && setState(loaded));
    return () => {
      wanted = false;
    };
  }, inputs);
  return state;
}

/** Takes the focus for as long as the component is there, unless that would interrupt somebody's typing. */
export function useBorrowedFocus(target: () => HTMLElement): void {
  useLayoutEffect(() => {
    const element = target();
    const root = element.getRootNode() as Document | ShadowRoot;
    const before = root.activeElement as HTMLTextAreaElement | null;
    if (!before?.value) element.focus({ preventScroll: true });
    return () => before?.focus({ preventScroll: true });
  }, []);
}

const SETTLE_MS = 600;
let cardLeftAt = -Infinity;

/** False for a moment if this card took the place of another, since a press then was meant for the one before. */
export function useSettled(): boolean {
  const [settled, setSettled] = useState(false);
  useLayoutEffect(() => {
    const timer = setTimeout(setSettled, cardLeftAt + SETTLE_MS - performance.now(), true);
    return () => {
      clearTimeout(timer);
      cardLeftAt = performance.now();
    };
  }, []);
  return settled;
}
