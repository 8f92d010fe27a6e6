/** Fills in a server's `${NAME}`s, and learns which of its settings are keys, so that none comes back in an answer. */
import { LambkinError } from "../../../memory/errors.ts";
import { createScrub, type Scrub } from "../../grants/scrub.ts";
import type { Secrets } from "../../grants/secrets.ts";
import { type Endpoint, mapValues, type Program, type ServerConfig } from "./config.ts";

const VARIABLE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;
const KEY_NAME = /(authorization|auth|key|token|secret|password|credentials?|cookie|_pat)$/i;
/** A shorter value would turn up in data by chance. */
const MIN_CHARS = 6;

export function fillIn(
  { name: server, place }: ServerConfig,
  secrets: Secrets,
  env?: (name: string) => string | undefined,
): {
  place: Program | Endpoint;
  scrub: Scrub;
} {
  const keys: { value: string; placeholder: string }[] = [];
  /** Notes a text as a key if its name says so, and gives it back. */
  function hide(text: string, name: string): string {
    const value = text.replace(/^(bearer|basic|token) +/i, "").trim();
    if (KEY_NAME.test(name) && value.length >= MIN_CHARS) keys.push({ value, placeholder: "[hidden]" });
    return text;
  }
  const expand = (text: string) =>
    text.replace(VARIABLE, (_, name: string, otherwise?: string) => {
      if ("url" in place && secrets.list().some((secret) => secret.name === name)) return secrets.placeholder(name);
      const value = env?.(name) || otherwise;
      if (value !== undefined) return hide(value, name);
      const remedy = "url" in place ? `add it with \`lambkin secret add ${name}@HOST\` (secrets.${name})` : "export it";
      throw new LambkinError(
        "no_secret",
        `The MCP server ${server} needs ${name}, which is not set. The user can ${remedy}.`,
      );
    });

  function endpoint({ url, headers, sse }: Endpoint): Endpoint {
    const target = URL.parse(expand(url), globalThis.location?.href);
    if (!target || !/^https?:$/.test(target.protocol)) {
      throw new LambkinError(
        "bad_config",
        `The "url" of the MCP server ${server} must start with http:// or https://.`,
      );
    }
    target.searchParams.forEach(hide);
    const filled = mapValues(headers, (text, name) => {
      const value = expand(text);
      return secrets.namedIn(value).length ? value : hide(value, name);
    });
    const sent = secrets.reveal({ url: target.href, headers: Object.entries(filled) });
    return { url: sent.url, headers: Object.fromEntries(sent.headers), sse };
  }
  const program = ({ command, args, env, cwd }: Program): Program => ({
    command: expand(command),
    args: args.map(expand),
    env: mapValues(env, (text, name) => hide(expand(text), name)),
    cwd: cwd && expand(cwd),
  });

  const filled = "url" in place ? endpoint(place) : program(place);
  return { place: filled, scrub: keys.length ? createScrub(keys) : (text) => text };
}
