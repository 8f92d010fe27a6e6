/** Fills in a server's `${NAME}`s, and learns which of its settings are keys, so that none comes back in an answer. */
import { LambkinError } from "../../../memory/errors.ts";
import { createScrub, type Scrub } from "../../grants/scrub.ts";
import type { Secrets } from "../../grants/secrets.ts";
import { type Endpoint, mapValues, type McpOptions, type Program, type ServerConfig } from "./config.ts";

/** `${NAME}`, `${NAME:-default}`, and VS Code's `${env:NAME}`, `${input:ID}`, `${config:KEY}` and `${/}`. */
const VARIABLE = /\$\{(?:(?:env:)?([A-Za-z_]\w*|\/)(?::-([^}]*))?|(input|config|command|workspaceFolder):([^}]+))\}/g;
const KEY_NAME = /(authorization|auth|key|token|secret|password|credentials?|cookie|_pat)$/i;
/** A shorter value would turn up in data by chance. */
const MIN_CHARS = 6;

export function fillIn(
  { name: server, place, inputs }: ServerConfig,
  secrets: Secrets,
  { env, variables = {}, readEnvFile }: McpOptions,
): { place: Program | Endpoint; scrub: Scrub } {
  const keys: { value: string; placeholder: string }[] = [];
  /** Notes a text as a key if its name says so, and gives it back. */
  function hide(text: string, name: string): string {
    const value = text.replace(/^(bearer|basic|token) +/i, "").trim();
    if (KEY_NAME.test(name) && value.length >= MIN_CHARS) keys.push({ value, placeholder: "[hidden]" });
    return text;
  }

  function lookUp(name: string, otherwise: string | undefined, purpose = ""): string {
    if ("url" in place && secrets.list().some((secret) => secret.name === name)) return secrets.placeholder(name);
    const value = env?.(name) || otherwise;
    if (value !== undefined) return hide(value, name);
    const what = `The MCP server ${server} needs ${name}${purpose}, which is not set.`;
    if ("url" in place) throw new LambkinError("no_secret", what, { remedy: { kind: "secret", name } });
    throw new LambkinError("no_secret", `${what} The user can export it.`);
  }

  /** An editor would ask for an input. The prefix keeps one called "path" or "user" from meaning PATH or USER. */
  function input(id: string): string {
    const { default: otherwise, password } = inputs.find((input) => input.id === id) ?? {};
    const name = `INPUT_${id.replace(/\W/g, "_").toUpperCase()}`;
    const value = lookUp(name, typeof otherwise === "string" ? otherwise : undefined, ` for its input "${id}"`);
    return password && !secrets.namedIn(value).length ? hide(value, "password") : value;
  }

  const expand = (text: string) =>
    text.replace(VARIABLE, (whole, name: string, otherwise?: string, kind?: string, id?: string) => {
      if (kind === "input") return input(id!);
      if (!kind) return Object.hasOwn(variables, name) ? variables[name] : lookUp(name, otherwise);
      const fault = `uses ${whole}, which only an editor can fill in`;
      throw new LambkinError("bad_config", `The MCP server ${server} ${fault}. Write its value there instead.`);
    });

  function endpoint({ url, headers, sse }: Endpoint): Endpoint {
    const target = URL.parse(expand(url), globalThis.location?.href);
    if (!target || !/^https?:$/.test(target.protocol)) {
      throw new LambkinError(
        "bad_config",
        `The "url" of the MCP server ${server} must start with http:// or https://.`,
      );
    }
    const hideUnlessSecret = (value: string, name: string) => secrets.namedIn(value).length ? value : hide(value, name);
    target.searchParams.forEach(hideUnlessSecret);
    const filled = mapValues(headers, (text, name) => hideUnlessSecret(expand(text), name));
    const sent = secrets.reveal({ url: target.href, headers: Object.entries(filled) });
    // Headers keep their placeholders until each request, since a token may be refreshed in the meantime.
    return { url: sent.url, headers: filled, sse };
  }

  const program = ({ command, args, env, envFile, cwd }: Program): Program => ({
    command: expand(command),
    args: args.map(expand),
    env: mapValues({ ...envFile && readEnvFile?.(expand(envFile)), ...mapValues(env, expand) }, hide),
    cwd: cwd && expand(cwd),
  });

  const filled = "url" in place ? endpoint(place) : program(place);
  return { place: filled, scrub: keys.length ? createScrub(keys) : (text) => text };
}
