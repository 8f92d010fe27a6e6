import { messageOf } from "../../memory/errors.ts";
import { ramStore } from "../../memory/ram_store.ts";
import type { Store } from "../../memory/store.ts";
import { idbStore } from "../host/idb_store.ts";
import { FILES } from "../host/platform.ts";
import { writeTableOptions } from "../host/table_options.ts";
import { Watched } from "../ui/hooks.ts";

/** What changes too often to be worth a redraw, or changes whenever a panel reads it. */
const UNWATCHED = /^(sessions\/.+\/|cache\/|sent\/)/;

/** Reports every change to a store, whoever makes it. How a file was to be read is forgotten with its content. */
export function watchedStore(store: Store, onChange: () => void): Store {
  async function changed(key: string): Promise<void> {
    if (key.startsWith(`${FILES}/`)) await writeTableOptions(store, key.slice(FILES.length + 1));
    if (!UNWATCHED.test(key)) onChange();
  }
  return {
    ...store,
    write: (key, data) => store.write(key, data).then(() => changed(key)),
    remove: (key) => store.remove(key).then(() => changed(key)),
  };
}

/** The user's home, and how safe their work is in it. */
export class HomeStorage extends Watched {
  store: Store;
  warning: string | undefined;
  #persisting: Promise<void> | undefined;

  constructor(private readonly onChange: () => void) {
    super();
    this.store = watchedStore(idbStore("lambkin"), onChange);
  }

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
    this.store = watchedStore(ramStore(), this.onChange);
    this.#persisting = Promise.resolve();
    this.#warn(`Nothing is kept once this page closes, so export what matters. ${why}`);
  }

  #warn(text: string): void {
    this.warning = text;
    this.changed();
  }
}
