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
    let timer: ReturnType<typeof setTimeout> | undefined, behind = false;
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
    return () => (unsubscribe?.(), clearTimeout(timer));
  }, [source]);
}

/** What `load` last gave. The old value stays while a new one is on its way. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[]): { value?: T; error?: string } {
  const [state, setState] = useState<{ value?: T; error?: string }>({});
  useEffect(() => {
    let wanted = true;
    load().then((value) => ({ value }), (error) => ({ error: messageOf(error) }))
      .then((loaded) => wanted && setState(loaded));
    return () => void (wanted = false);
  }, inputs);
  return state;
}
