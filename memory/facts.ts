/** What stays true across sessions. */
import { type Redact, redactorOf, type Tombstone, tombstonesOf } from "./forgotten.ts";
import { type Document, openDocument } from "./json_file.ts";
import { LambkinError } from "./errors.ts";
import { isRecord } from "./json.ts";
import type { Store } from "./store.ts";

export interface Fact {
  /** Never reused, so that an id in an old conversation cannot name a new fact. */
  id: number;
  text: string;
  at: number;
}

const FACT_CHARS = 1000;

export const factLine = ({ id, text }: Fact): string => `${id}. ${text}`;

/** Two facts are one if they differ only in case, spacing or the closing stop. */
const essence = (text: string) => text.normalize("NFKC").toLowerCase().replaceAll("’", "'").replace(/[.!。 ]+$/, "");

const isFact = (fact: unknown) => isRecord(fact) && Number.isInteger(fact.id) && typeof fact.text === "string";

export class Facts {
  readonly #document: Document<{ lastId: number; facts: Fact[]; forgotten?: Tombstone[] }>;

  constructor(store: Store, private readonly holdsSecret: (text: string) => boolean) {
    this.#document = openDocument(store, "facts/facts.json", {
      empty: () => ({ lastId: 0, facts: [] as Fact[] }),
      valid: ({ facts, forgotten = [] }) => Array.isArray(facts) && facts.every(isFact) && Array.isArray(forgotten),
    });
  }

  /** Oldest first. */
  async list(): Promise<Fact[]> {
    return (await this.#document.read()).facts;
  }

  /** Keeps a fact, in place of the one with the id `replaces` if that is given. One that is `known` keeps its id. */
  async remember(given: string, replaces?: number): Promise<Fact & { known?: boolean }> {
    const text = given.replace(/\s+/g, " ").trim();
    if (!text || text.length > FACT_CHARS) {
      throw new LambkinError("usage", `A fact is a sentence of 1 to ${FACT_CHARS} characters, not ${text.length}.`);
    }
    if (this.holdsSecret(given)) {
      throw new LambkinError("secret", "That holds a key or password, and a fact never does. Store it as a secret.");
    }
    return await this.#document.update((document) => {
      const { facts } = document;
      const wanted = essence(text);
      const at = Date.now();
      const hashes = tombstonesOf({ id: 0, text }, at).map(({ hash }) => hash);
      document.forgotten &&= document.forgotten.filter(({ hash }) => !hashes.includes(hash));
      const old = replaces === undefined ? undefined : find(facts, replaces);
      const known = facts.find((fact) => fact !== old && essence(fact.text) === wanted);
      if (old && known) facts.splice(facts.indexOf(old), 1);
      if (known) return old ? known : { ...known, known: true };
      if (old) return Object.assign(old, { text, at });
      document.lastId = facts.reduce((last, { id }) => Math.max(last, id), document.lastId) + 1;
      facts.push({ id: document.lastId, text, at });
      return facts.at(-1)!;
    });
  }

  /** Forgets all of them, or none if one does not exist. */
  forget(...ids: number[]): Promise<Fact[]> {
    return this.#document.update((document) => {
      const forgotten = [...new Set(ids)].map((id) => find(document.facts, id));
      document.facts = document.facts.filter((fact) => !forgotten.includes(fact));
      (document.forgotten ??= []).push(...forgotten.flatMap((fact) => tombstonesOf(fact, Date.now())));
      return forgotten;
    });
  }

  /** For what leaves a session that had recalled a fact before it was forgotten: requests and exports. */
  async redactor(): Promise<Redact | undefined> {
    const { forgotten = [] } = await this.#document.read().catch(() => ({ forgotten: [] }));
    return forgotten.length ? redactorOf(forgotten) : undefined;
  }
}

function find(facts: Fact[], id: number): Fact {
  const fact = facts.find((fact) => fact.id === id);
  if (fact) return fact;
  throw new LambkinError("not_found", `There is no fact ${id}. List or search the facts for their ids.`);
}
