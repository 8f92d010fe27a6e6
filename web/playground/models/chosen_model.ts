import type { Model } from "../../../core/model/model.ts";
import { Watched } from "../../ui/hooks.ts";
import { finishSignIn } from "../../ui/sign_in.ts";
import type { HomeStorage } from "../storage.ts";
import { addressOf, type Choice, modelOf, readSettings, type Settings, writeSettings } from "./choice.ts";

/** The model that the user chose. It outlives a session, since loading it again may take a minute. */
export class ChosenModel extends Watched {
  settings: Settings = {};
  #model: Model | undefined;
  #writing: Promise<void> | undefined;
  /** What the home last said. If it refuses a change, the choice in this tab still stands. */
  #storedReview: boolean | undefined;
  /** Of earlier choices too, since a request that is being retried outlasts a change of model. */
  readonly #origins = new Set<string | undefined>();

  constructor(private readonly storage: HomeStorage) {
    super();
  }

  /** Takes up the kept choice, or the one that a sign-in comes back with. True if it was a sign-in. */
  async start(): Promise<boolean> {
    await this.#change(await readSettings(this.storage.store));
    const signedIn = await finishSignIn<Choice | undefined>();
    if (!signedIn?.state) return false;
    await this.choose({ ...signedIn.state, key: signedIn.key });
    return true;
  }

  async choose(choice: Choice | undefined): Promise<void> {
    await this.#change({ choice });
    await writeSettings(this.storage.store, { choice });
  }

  async setReview(review: boolean): Promise<void> {
    const writing = writeSettings(this.storage.store, { review });
    this.#writing = writing.then(() => void (this.#storedReview = review), () => {});
    await Promise.all([writing, this.#review(review)]);
  }

  /** Takes up a change that another tab made to the review. Each tab keeps its own model. */
  async refresh(): Promise<void> {
    await this.#writing;
    const { review } = await readSettings(this.storage.store).catch(() => this.settings);
    if (review !== this.#storedReview) await this.#review(this.#storedReview = review);
  }

  async needsReview(url: string): Promise<boolean> {
    await this.refresh();
    return Boolean(this.settings.review) && this.#origins.has(new URL(url).origin);
  }

  /** The model for a runtime, which would close its own. */
  lend(): Model | undefined {
    return this.#model && Object.create(this.#model, { close: { value: undefined } });
  }

  async #review(review: boolean | undefined): Promise<void> {
    if (review === this.settings.review) return;
    this.settings = { ...this.settings, review };
    this.changed();
    // A server's model is opened again, since its patience depends on this.
    if (this.settings.choice?.provider !== "tab") await this.#change({});
  }

  /** Changes nothing if the model cannot be opened. */
  async #change(changes: Settings): Promise<void> {
    const model = await modelOf({ ...this.settings, ...changes });
    this.#model?.close?.();
    this.#model = model;
    this.settings = { ...this.settings, ...changes };
    this.#origins.add(this.settings.choice && addressOf(this.settings.choice)?.origin);
    this.changed();
  }
}
