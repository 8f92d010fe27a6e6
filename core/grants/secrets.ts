/** Keys that the sandbox can use but never see. It holds placeholders, which are swapped at the edge. */
import { LambkinError } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import type { Store } from "../../memory/store.ts";
import { badFile, changeJson, readJson } from "../../memory/json_file.ts";
import { hasPort, hostCovers, hostOf, normalHost } from "./hosts.ts";
import { createScrub, type Scrub, scrubDeep, utf8 } from "./scrub.ts";

export interface Secret {
  value: string;
  /** The only hosts that it is sent to. */
  hosts: string[];
}

export type SecretValues = Record<string, Secret>;

/** The parts of a request that can hold placeholders. */
export interface Outgoing {
  url: string;
  headers: [string, string][];
  body?: string | Uint8Array;
}

const KEY = "secrets.json";
/** A shorter value would turn up by chance in data, which scrubbing would then change. */
const MIN_CHARS = 6;
/** No URL, form, JSON or header encoding changes a placeholder. */
const PLACEHOLDER = /lambkin-secret-(\w+)-placeholder/g;
const placeholderOf = (name: string) => `lambkin-secret-${name}-placeholder`;

function checked(name: string, secret: Secret): Secret {
  const refuse = (fault: string) => new LambkinError("usage", `The secret ${name} ${fault}.`);
  if (!/^[a-z_]\w*$/i.test(name)) {
    throw new LambkinError("usage", "A secret's name is letters, digits and underscores, such as GITHUB_TOKEN.");
  }
  const value = typeof secret?.value === "string" ? secret.value.trim() : "";
  if (value.length < MIN_CHARS) throw refuse(`needs a value of at least ${MIN_CHARS} characters`);
  if (/\p{Cc}/u.test(value) || !value.isWellFormed()) throw refuse("must be one line of text");
  if (!Array.isArray(secret.hosts) || !secret.hosts.length) throw refuse("needs a host to be sent to");
  return { value, hosts: secret.hosts.map((host) => normalHost(String(host))) };
}

function secretsIn(store: Store, file: Record<string, unknown> | undefined): SecretValues {
  const secrets = file?.secrets ?? {};
  if (!isRecord(secrets)) throw badFile(store, KEY, "holds something that is not a secret");
  return secrets as SecretValues;
}

export class Secrets {
  readonly #secrets = new Map<string, Secret & { kept: boolean }>();
  #scrub: Scrub | undefined;

  private constructor(private readonly store: Store) {}

  /** Those in the home, and those that are given, which stay in RAM and win. */
  static async open(store: Store, given: SecretValues = {}): Promise<Secrets> {
    const secrets = new Secrets(store);
    for (const [name, secret] of Object.entries(secretsIn(store, await readJson(store, KEY)))) {
      try {
        secrets.#set(name, checked(name, secret), true);
      } catch {
        throw badFile(store, KEY, `has no usable value or hosts for ${JSON.stringify(name)}`);
      }
    }
    for (const [name, secret] of Object.entries(given)) secrets.#set(name, checked(name, secret), false);
    return secrets;
  }

  list(): { name: string; hosts: string[]; kept: boolean }[] {
    return [...this.#secrets].map(([name, { hosts, kept }]) => ({ name, hosts, kept }));
  }

  /** What the model is told of them: one line, or nothing. */
  describe(): string {
    const each = this.list().map(({ name, hosts }) => `secret("${name}") for ${hosts.join(", ")}`);
    return each.length ? `Keys to put in requests: ${each.join("; ")}` : "";
  }

  /** With `keep` it is stored in the home; without, it lasts until this agent closes. */
  async add(name: string, given: Secret, { keep = false }: { keep?: boolean } = {}): Promise<void> {
    const secret = checked(name, given);
    if (keep) await this.#change((secrets) => ({ ...secrets, [name]: secret }));
    this.#set(name, secret, keep);
  }

  /** From here and from the home. False if there was none. */
  async remove(name: string): Promise<boolean> {
    const kept = Object.hasOwn(secretsIn(this.store, await readJson(this.store, KEY)), name);
    if (kept) await this.#change(({ [name]: _, ...others }) => others);
    this.#scrub = undefined;
    return this.#secrets.delete(name) || kept;
  }

  /** The secrets whose placeholders are in a text, or in its UTF-8. */
  namedIn(data: string | Uint8Array): string[] {
    if (!this.#secrets.size) return [];
    const text = typeof data === "string" ? data : new TextDecoder().decode(data);
    return [...this.#secrets.keys()].filter((name) => text.includes(placeholderOf(name)));
  }

  /** Swaps placeholders for values, each encoded for its place. Throws `secret_host` if one is not for this host. */
  reveal({ url, headers, body }: Outgoing): Outgoing {
    const target = new URL(url);
    const swap = (text: string, encode: (value: string) => string) =>
      text.replace(PLACEHOLDER, (_, name) => encode(this.#valueFor(name, target)));
    const swapHeader = (text: string) => {
      const credentials = /^basic +([a-z\d+/]+)=*$/i.exec(text)?.[1];
      const plain = credentials && credentials.length % 4 !== 1 ? atob(credentials) : "";
      return plain.search(PLACEHOLDER) < 0 ? swap(text, utf8) : `Basic ${btoa(swap(plain, utf8))}`;
    };
    const type = headers.find(([name]) => name.toLowerCase() === "content-type")?.[1] ?? "";
    const swapBody = (text: string) =>
      /json/i.test(type) || /^\s*[{[]/.test(text)
        ? swap(text, (value) => JSON.stringify(value).slice(1, -1))
        : swap(text, /urlencoded/i.test(type) ? encodeURIComponent : String);
    const [, origin, rest] = /^(\w+:\/\/[^/]*)(.*)/s.exec(target.href)!;
    return {
      // Some APIs take a key as part of the path, and want its colon as it is.
      url: origin + swap(rest, (value) => encodeURIComponent(value).replaceAll("%3A", ":")),
      headers: headers.map(([name, text]) => [name, swapHeader(text)]),
      body: typeof body === "string" ? swapBody(body) : body,
    };
  }

  /** Swaps every secret's value for its placeholder. */
  scrub(text: string): string {
    if (!this.#secrets.size) return text;
    this.#scrub ??= createScrub(
      [...this.#secrets].map(([name, { value }]) => ({ value, placeholder: placeholderOf(name) })),
    );
    return this.#scrub(text);
  }

  /** The same for a host result, in its strings and its bytes. */
  scrubValue<T>(value: T): T {
    return this.#secrets.size ? scrubDeep(value, (text) => this.scrub(text)) as T : value;
  }

  /** Throws `no_secret`, with how to add it, if there is none of this name. */
  placeholder(name: string): string {
    if (this.#secrets.has(name)) return placeholderOf(name);
    const known = this.#secrets.size ? ` There is ${[...this.#secrets.keys()].join(", ")}.` : "";
    throw new LambkinError(
      "no_secret",
      `There is no secret ${name}.${known} The user can add one with \`lambkin secret add ${name}@HOST\` or ` +
        `--secret ${name}@HOST (secrets.${name}); never ask for its value.`,
    );
  }

  #valueFor(name: string, url: URL): string {
    this.placeholder(name);
    const { value, hosts } = this.#secrets.get(name)!, host = hostOf(url);
    const bound = hosts.filter((granted) => hostCovers(granted, host));
    const refuse = (why: string) =>
      new LambkinError("secret_host", `The secret ${name} was not sent to ${host}: ${why}.`);
    if (!bound.length) throw refuse(`it is for ${hosts.join(", ")} only`);
    const local = /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
    if (url.protocol === "https:" || local || bound.some((one) => hasPort(one) && !one.endsWith(":443"))) return value;
    throw refuse("http would show it to the network. Use https, or bind the secret to that host and port");
  }

  #set(name: string, secret: Secret, kept: boolean): void {
    this.#secrets.set(name, { ...secret, kept });
    this.#scrub = undefined;
  }

  #change(edit: (secrets: SecretValues) => SecretValues): Promise<void> {
    return changeJson(this.store, KEY, (file) => ({ format: 1, ...file, secrets: edit(secretsIn(this.store, file)) }));
  }
}
