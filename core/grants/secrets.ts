/** Keys that the sandbox can use but never see. It holds placeholders, which are swapped at the edge. */
import { unlessAborted } from "../abort.ts";
import { LambkinError } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import type { Store } from "../../memory/store.ts";
import { badFile, changeJson, readJson } from "../../memory/json_file.ts";
import { hasPort, hostCovers, hostOf, normalHost } from "./hosts.ts";
import { credentialsOf, type Login, Logins } from "./logins.ts";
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

function privateIn(store: Store, file: Record<string, unknown> | undefined): Record<string, string> {
  const values = file?.private ?? {};
  if (isRecord(values) && Object.values(values).every((value) => typeof value === "string")) {
    return values as Record<string, string>;
  }
  throw badFile(store, KEY, 'holds something under "private" that is not text');
}

export class Secrets {
  readonly #secrets = new Map<string, Secret & { kept: boolean }>();
  /** What only Lambkin itself uses, such as a chat bot's token. It is scrubbed, but code cannot name it. */
  #private: Record<string, string> = {};
  /** The file as it was last read. */
  #loaded: string | undefined;
  #scrub: Scrub | undefined;
  /** The logins that `#scrub` knows. It is undefined while that is out of date. */
  #scrubbed: Logins["all"] | undefined;

  private constructor(private readonly store: Store, readonly logins: Logins) {}

  /**
   * Those in the home, and those that are given, which stay in RAM and win. Where `store` saves nothing, `home` is the
   * real one: a refresh can use up the stored token, so its successor must be kept.
   */
  static async open(store: Store, given: SecretValues = {}, home: Store = store): Promise<Secrets> {
    const secrets = new Secrets(store, new Logins(home));
    await secrets.reload();
    for (const [name, secret] of Object.entries(given)) secrets.#set(name, checked(name, secret), false);
    return secrets;
  }

  /** Learns what other processes have added or removed since, so that a new secret is scrubbed here too. */
  async reload(): Promise<void> {
    const { store } = this;
    const [file] = await Promise.all([readJson(store, KEY), this.logins.reload()]);
    const text = JSON.stringify(file);
    if (text === this.#loaded) return;
    const stored = Object.entries(secretsIn(store, file)).map(([name, secret]) => {
      try {
        return [name, checked(name, secret)] as const;
      } catch {
        throw badFile(store, KEY, `has no usable value or hosts for ${JSON.stringify(name)}`);
      }
    });
    this.#private = privateIn(store, file);
    for (const [name, { kept }] of this.#secrets) if (kept) this.#secrets.delete(name);
    for (const [name, secret] of stored) if (!this.#secrets.has(name)) this.#set(name, secret, true);
    this.#scrubbed = undefined;
    this.#loaded = text;
  }

  list(): { name: string; hosts: string[]; kept: boolean }[] {
    return [...this.#usable()].map(([name, { hosts, kept }]) => ({ name, hosts, kept }));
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
    if (keep && this.logins.all[name]) await this.logins.set(name, undefined);
    this.#set(name, secret, keep);
  }

  /** Makes a login the secret of this name, in place of any other. */
  async addLogin(name: string, login: Login): Promise<void> {
    await this.logins.set(name, login);
    await this.#removePlain(name);
  }

  privateValue(name: string): string | undefined {
    return Object.hasOwn(this.#private, name) ? this.#private[name] : undefined;
  }

  /** Without a value it removes the one that is there. */
  async setPrivate(name: string, value: string | undefined): Promise<void> {
    await changeJson(this.store, KEY, (file) => {
      const { [name]: _, ...others } = privateIn(this.store, file);
      this.#private = value === undefined ? others : { ...others, [name]: value };
      return { format: 1, ...file, private: this.#private };
    });
    this.#scrubbed = undefined;
  }

  /** From here and from the home. False if there was none. */
  async remove(name: string): Promise<boolean> {
    const isLogin = name in this.logins.all;
    if (isLogin) await this.logins.set(name, undefined);
    return await this.#removePlain(name) || isLogin;
  }

  async #removePlain(name: string): Promise<boolean> {
    const kept = Object.hasOwn(secretsIn(this.store, await readJson(this.store, KEY)), name);
    if (kept) await this.#change(({ [name]: _, ...others }) => others);
    this.#scrubbed = undefined;
    return this.#secrets.delete(name) || kept;
  }

  /** The secrets whose placeholders are in a text, or in its UTF-8. */
  namedIn(data: string | Uint8Array): string[] {
    const names = [...this.#usable().keys()];
    if (!names.length) return [];
    const text = typeof data === "string" ? data : new TextDecoder().decode(data);
    return names.filter((name) => text.includes(placeholderOf(name)));
  }

  /**
   * Reveals a request and sends it, first refreshing any token in it that is due. An answer of 401 says that the request
   * was not acted on, so it goes once more with a new token.
   */
  async send(
    request: Outgoing,
    signal: AbortSignal,
    send: (revealed: Outgoing) => Promise<Response>,
  ): Promise<Response> {
    const { url, headers, body } = request;
    const texts = [
      url,
      ...headers.flat(),
      ...headers.map(([, text]) => basicCredentialsIn(text)),
      typeof body === "string" ? body : "",
    ];
    const names = this.namedIn(texts.join(" ")).filter((name) => !this.#secrets.has(name));
    const refresh = (rejected: (string | undefined)[] = []) =>
      unlessAborted(Promise.all(names.map((name, i) => this.logins.token(name, rejected[i]))), signal);
    const tokens = await refresh();
    const response = await send(this.reveal(request));
    if (response.status !== 401 || !names.length) return response;
    await response.body?.cancel();
    await refresh(tokens);
    return await send(this.reveal(request));
  }

  /** Swaps placeholders for values, each encoded for its place. Throws `secret_host` if one is not for this host. */
  reveal({ url, headers, body }: Outgoing): Outgoing {
    const target = new URL(url);
    const swap = (text: string, encode: (value: string) => string) =>
      text.replace(PLACEHOLDER, (_, name) => encode(this.#valueFor(name, target)));
    const swapHeader = (text: string) => {
      const plain = basicCredentialsIn(text);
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
    return this.#currentScrub()?.(text) ?? text;
  }

  /** Does the same for a host result, in its strings and its bytes. */
  scrubValue<T>(value: T): T {
    const scrub = this.#currentScrub();
    return scrub ? scrubDeep(value, scrub) as T : value;
  }

  /** Throws `no_secret` if there is none of this name. */
  placeholder(name: string): string {
    const names = [...this.#usable().keys()];
    if (names.includes(name)) return placeholderOf(name);
    const known = names.length ? ` There is ${names.join(", ")}.` : "";
    throw new LambkinError("no_secret", `There is no secret ${name}.${known} Never ask for its value.`, {
      remedy: { kind: "secret", name },
    });
  }

  /** The secrets that code can name. */
  #usable(): Map<string, Secret & { kept: boolean }> {
    const logins = Object.entries(this.logins.all).flatMap(([name, { accessToken, hosts }]) =>
      hosts ? [[name, { value: accessToken, hosts, kept: true }] as const] : []
    );
    return new Map([...logins, ...this.#secrets]);
  }

  /** Gives undefined if there is nothing to scrub. */
  /** Unlike `list`, this counts Lambkin's own keys too, such as a bot's token. */
  get isEmpty(): boolean {
    return !this.#currentScrub();
  }

  #currentScrub(): Scrub | undefined {
    if (this.#scrubbed === this.logins.all) return this.#scrub;
    this.#scrubbed = this.logins.all;
    const all = [
      ...[...this.#secrets].map(([name, { value }]) => ({ value, placeholder: placeholderOf(name) })),
      ...Object.entries(this.logins.all).flatMap(([name, login]) =>
        credentialsOf(login).map((value) => ({ value, placeholder: login.hosts ? placeholderOf(name) : "[hidden]" }))
      ),
      ...Object.values(this.#private).map((value) => ({ value, placeholder: "[hidden]" })),
    ].filter(({ value }) => value.length >= MIN_CHARS);
    return this.#scrub = all.length ? createScrub(all) : undefined;
  }

  #valueFor(name: string, url: URL): string {
    this.placeholder(name);
    const { value, hosts } = this.#usable().get(name)!;
    const host = hostOf(url);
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
    this.#scrubbed = undefined;
  }

  #change(edit: (secrets: SecretValues) => SecretValues): Promise<void> {
    return changeJson(this.store, KEY, (file) => ({ format: 1, ...file, secrets: edit(secretsIn(this.store, file)) }));
  }
}

function basicCredentialsIn(header: string): string {
  const encoded = /^basic +([a-z\d+/]+)=*$/i.exec(header)?.[1];
  return encoded && encoded.length % 4 !== 1 ? atob(encoded) : "";
}
