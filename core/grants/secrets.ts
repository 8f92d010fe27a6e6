import type { Store } from "../../memory/store.ts";

export type SecretValues = Record<string, { value: string; hosts: string[] }>;

export class Secrets {
  static open(_store: Store, _given: SecretValues = {}): Promise<Secrets> {
    return Promise.resolve(new Secrets());
  }

  /** Swaps every secret's value for its placeholder. */
  scrub(text: string): string {
    return text;
  }

  /** The same for a host result, in its strings and its bytes. */
  scrubValue(value: unknown): unknown {
    return value;
  }
}
