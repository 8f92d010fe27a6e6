import type { Part } from "../part.ts";

/** Small globals that would show the machine underneath (its clock, its collector), in forms that replay. */
export const runtimePart: Part = {
  provides: ["self", "queueMicrotask", "performance", "WeakRef", "FinalizationRegistry"],
  install: ({ host }) => ({
    self: globalThis,
    queueMicrotask(callback: () => void): void {
      if (typeof callback !== "function") throw new TypeError("queueMicrotask needs a function");
      Promise.resolve().then(() => callback()).catch((error) => host.console.error("Uncaught", error));
    },
    performance: { timeOrigin: 0, now: () => host.Date.now() },
    WeakRef: class {
      #target: object;
      constructor(target: object) {
        new WeakSet([target]); // Throws for what cannot be held weakly.
        this.#target = target;
      }
      deref(): object {
        return this.#target;
      }
    },
    FinalizationRegistry: class {
      register(): void {}
      unregister(): boolean {
        return false;
      }
    },
  }),
};
