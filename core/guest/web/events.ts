import type { Part } from "../part.ts";

export const eventsPart: Part = {
  provides: ["DOMException", "Event", "CustomEvent", "EventTarget", "AbortSignal", "AbortController"],
  install: ({ host }) => {
    type Callback = ((event: Event) => void) | { handleEvent(event: Event): void };
    const stopped = new WeakSet<Event>();

    class DOMException extends Error {
      static override name = "DOMException";
      constructor(message = "", name = "Error") {
        super(message);
        Object.defineProperty(this, "name", { value: name, writable: true, configurable: true });
      }
    }

    class Event {
      static name = "Event";
      readonly type: string;
      readonly cancelable: boolean;
      defaultPrevented = false;
      target: EventTarget | null = null;
      currentTarget: EventTarget | null = null;

      constructor(type: string, init?: EventInit) {
        this.type = String(type);
        this.cancelable = !!init?.cancelable;
      }

      preventDefault(): void {
        this.defaultPrevented = this.cancelable;
      }

      stopPropagation(): void {}

      stopImmediatePropagation(): void {
        stopped.add(this);
      }
    }

    class CustomEvent extends Event {
      static override name = "CustomEvent";
      readonly detail: unknown;
      constructor(type: string, init?: CustomEventInit) {
        super(type, init);
        this.detail = init?.detail ?? null;
      }
    }

    class EventTarget {
      static name = "EventTarget";
      /** By type, each listener and whether it listens once. */
      #listeners = new Map<string, Map<Callback, boolean>>();

      addEventListener(type: string, callback: Callback | null, options?: AddEventListenerOptions): void {
        const listeners = this.#listeners.get(type) ?? new Map();
        if (!callback || listeners.has(callback) || options?.signal?.aborted) return;
        this.#listeners.set(type, listeners.set(callback, !!options?.once));
        options?.signal?.addEventListener("abort", () => listeners.delete(callback));
      }

      removeEventListener(type: string, callback: Callback): void {
        this.#listeners.get(type)?.delete(callback);
      }

      dispatchEvent(event: Event): boolean {
        const listeners = this.#listeners.get(event.type) ?? new Map<Callback, boolean>();
        event.target = event.currentTarget = this;
        for (const [callback, once] of [...listeners]) {
          if (!listeners.has(callback)) continue;
          if (once) listeners.delete(callback);
          try {
            if (typeof callback === "function") callback.call(this, event);
            else callback.handleEvent(event);
          } catch (error) {
            host.console.error("Uncaught", error);
          }
          if (stopped.delete(event)) break;
        }
        event.currentTarget = null;
        return !event.defaultPrevented;
      }
    }

    function abort(
      signal: AbortSignal,
      reason: unknown = new DOMException("The signal has been aborted", "AbortError"),
    ) {
      if (!signal.aborted) Object.assign(signal, { aborted: true, reason }).dispatchEvent(new Event("abort"));
      return signal;
    }

    class AbortSignal extends EventTarget {
      static override name = "AbortSignal";
      aborted = false;
      reason: unknown;
      onabort: ((event: Event) => void) | null = null;

      constructor() {
        super();
        this.addEventListener("abort", (event) => this.onabort?.(event));
      }

      static abort(reason?: unknown): AbortSignal {
        return abort(new AbortSignal(), reason);
      }

      static timeout(ms: number): AbortSignal {
        const signal = new AbortSignal();
        const expire = () => abort(signal, new DOMException("Signal timed out.", "TimeoutError"));
        host.setTimeout(Object.assign(expire, { quiet: true }), ms);
        return signal;
      }

      static any(sources: Iterable<AbortSignal>): AbortSignal {
        const signal = new AbortSignal();
        for (const source of sources) {
          if (source.aborted) return abort(signal, source.reason);
          source.addEventListener("abort", () => abort(signal, source.reason));
        }
        return signal;
      }

      throwIfAborted(): void {
        if (this.aborted) throw this.reason;
      }
    }

    class AbortController {
      static name = "AbortController";
      readonly signal = new AbortSignal();
      abort(reason?: unknown): void {
        abort(this.signal, reason);
      }
    }

    return { DOMException, Event, CustomEvent, EventTarget, AbortSignal, AbortController };
  },
};
