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

/** `first` is the head of the fallback list, whose host alone gets LAMBKIN_API_KEY. */
export function resolveEndpoint(settings: ModelSettings, env: Env, first?: Endpoint): Endpoint {
  const { name = "", toolMode, contextTokens, idleTimeoutMs, maxAttempts } = settings;
  const given = settings.baseUrl?.trim() ? parseBaseUrl(settings.baseUrl) : undefined;
  const owner = given && PROVIDERS.find(({ baseUrl }) => new URL(baseUrl).origin === given.origin);
  // On Ollama, `mistral` and `mistral:7b` are whole names.
  const isTag = given && owner?.id !== "mistral" && /^mistral(:(latest|instruct|text|v?\d).*)?$/.test(name);
  const named = isTag ? undefined : providerNamed(name);
  const provider = named ?? owner;
  const url = given ?? (named && new URL(named.baseUrl));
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
  const key = [settings.apiKey, ...variables.map(env)].map(cleanKey).find(Boolean);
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

function providerNamed(name: string): Provider | undefined {
  const prefix = name.split(":")[0].toLowerCase().replace(/[ .-]/g, "");
  return PROVIDERS.find(({ id }) => id === prefix);
}

function parseBaseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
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
