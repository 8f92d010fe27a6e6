import { messageOf } from "../../memory/errors.ts";
import { ramStore } from "../../memory/ram_store.ts";
import type { Store } from "../../memory/store.ts";
import { idbStore } from "../host/idb_store.ts";
import { Watched } from "../ui/hooks.ts";

/** The user's home, and how safe their work is in it. */
export class HomeStorage extends Watched {
  store: Store = idbStore("lambkin");
  warning: string | undefined;
  #persisting: Promise<void> | undefined;

  /** Moves to RAM if the browser will keep nothing. */
  async check(): Promise<void> {
    if (!navigator.locks) return this.#useRam("Browsers keep sessions for secure pages only: use https.");
    await this.store.read("config.json").catch((error) => this.#useRam(messageOf(error)));
  }

  /** Asks the browser never to clear the home. Some ask the user, so call it once there is something to keep. */
  persist(): void {
    this.#persisting ??= Promise.try(() => navigator.storage.persist()).catch(() => false).then((granted) => {
      if (!granted) this.#warn("This browser may clear your work. Export what matters.");
    });
  }

  #useRam(why: string): void {
    this.store = ramStore();
    this.#persisting = Promise.resolve();
    this.#warn(`Nothing is kept once this page closes, so export what matters. ${why}`);
  }

  #warn(text: string): void {
    this.warning = text;
    this.changed();
  }
}
