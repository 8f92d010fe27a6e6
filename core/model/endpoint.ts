import { LambkinError } from "../../memory/errors.ts";
import type { ModelSettings } from "./model.ts";
import { type Env, type Provider, PROVIDERS } from "./providers.ts";

/** One model on one server, with the key that belongs there. */
export interface Endpoint extends Pick<ModelSettings, "toolMode" | "contextTokens" | "idleTimeoutMs" | "maxAttempts"> {
  /** As the user would write it. */
  name: string;
  /** As the server knows it. Absent when the server is to be asked. */
  model?: string;
  url: URL;
  provider?: Provider;
  key?: string;
  /** The environment variable that holds the key, or should. */
  keyVariable?: string;
}

/** The settings of each model that `settings` names. A shared `baseUrl` does not pass to another provider's model. */
export function splitNames(settings: ModelSettings): ModelSettings[] {
  const [first = "", ...rest] = (settings.name ?? "").split(",").map((name) => name.trim()).filter(Boolean);
  const fallbacks = rest.map((name) => {
    const provider = providerNamed(name);
    const baseUrl = !provider || provider === providerNamed(first) ? settings.baseUrl : undefined;
    const sameHost = Boolean(baseUrl?.trim()) || provider === providerNamed(first);
    return { ...settings, name, baseUrl, apiKey: sameHost ? settings.apiKey : undefined };
  });
  return [{ ...settings, name: first }, ...fallbacks];
}

/** Where keys and addresses are looked up when the settings have none. */
export interface KeySources {
  env?: Env;
  /** Gives the key that the user has saved for a server, by that server's origin. */
  savedKey?(origin: string): string | undefined;
}

/** `first` is the head of the fallback list, whose host alone gets LAMBKIN_API_KEY. */
export function resolveEndpoint(settings: ModelSettings, sources: KeySources, first?: Endpoint): Endpoint {
  const { env = () => undefined, savedKey } = sources;
  const { name = "", toolMode, contextTokens, idleTimeoutMs, maxAttempts } = settings;
  const given = settings.baseUrl?.trim() ? parseBaseUrl(settings.baseUrl) : undefined;
  const owner = given && PROVIDERS.find(({ baseUrl }) => new URL(baseUrl).origin === given.origin);
  // On Ollama, `mistral` and `mistral:7b` are whole names.
  const isTag = given && owner?.id !== "mistral" && /^mistral(:(latest|instruct|text|v?\d).*)?$/.test(name);
  const named = isTag ? undefined : providerNamed(name);
  const provider = named ?? owner;
  const url = given ?? (named && providerUrl(named, env));
  if (!url) {
    const problem = name ? `"${name}" names no provider.` : "No model is named.";
    const ids = PROVIDERS.map(({ id }) => id).join(", ");
    throw new LambkinError("bad_model", `${problem} Write provider:name, with one of ${ids}; or give a base URL.`);
  }
  const model = (named ? name.slice(named.id.length + 1).trim() : name) || provider?.defaultModel;

  const ownVariables = (given ? owner : named)?.keyVariables ?? [];
  const variables = [
    ...(!first || first.url.origin === url.origin ? ["LAMBKIN_API_KEY"] : []),
    ...ownVariables,
  ];
  const key = [settings.apiKey, ...variables.map(env), savedKey?.(url.origin)].map(cleanKey).find(Boolean);
  const keyVariable = key
    ? variables.find((variable) => cleanKey(env(variable)) === key)
    : ownVariables[0] ?? variables[0];
  const shown = named ? [named.id, model].filter(Boolean).join(":") : model ?? url.host;
  return { name: shown, model, url, provider, key, keyVariable, toolMode, contextTokens, idleTimeoutMs, maxAttempts };
}

/** The endpoint's provider, unless a base URL has replaced its address. */
export function hostProvider({ provider, url }: Endpoint): Provider | undefined {
  return provider?.baseUrl.startsWith(`${url.origin}/`) ? provider : undefined;
}

/** The variable is read as Ollama reads its own: a host, a port or a URL. A server on every address is on localhost too. */
function providerUrl({ baseUrl, hostVariable }: Provider, env: Env): URL {
  const usual = new URL(baseUrl);
  const host = hostVariable && env(hostVariable)?.trim();
  if (!host) return usual;
  const withPort = /:\d+(\/|$)/.test(host) ? host : host.replace(/\/|$/, `:${usual.port}$&`);
  const url = URL.parse(host.includes("://") ? host : `http://${withPort.replace(/^:/, "localhost:")}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username) {
    throw new LambkinError("bad_model", `${hostVariable} must be a host, host:port or an http URL without a password.`);
  }
  if (/^(0\.0\.0\.0|\[::\])$/.test(url.hostname)) url.hostname = "localhost";
  url.pathname = url.pathname.replace(/(\/v1)?\/*$/, "/v1");
  return url;
}

function providerNamed(name: string): Provider | undefined {
  const prefix = name.split(":")[0].toLowerCase().replace(/[ .-]/g, "");
  return PROVIDERS.find(({ id }) => id === prefix);
}

function parseBaseUrl(text: string): URL {
  const url = URL.parse(text);
  // The text is not quoted, since a key may have been pasted into it.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new LambkinError(
      "bad_model",
      "The base URL must start with http:// or https:// and hold no password, as in http://localhost:8080/v1.",
    );
  }
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, "");
  return url;
}

/** Keys are copied out of mail, headers and .env files. */
function cleanKey(key = ""): string {
  return key.replace(/^\s*Bearer\s/, "").replace(/[\s\u200b-\u200d]/g, "").replace(/^(["'])(.*)\1$/, "$2");
}
