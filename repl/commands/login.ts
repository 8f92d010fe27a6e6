/** What `mcp login` and `secret login` do, from their flags to the stored login. */
import { computeScopeUnion } from "@modelcontextprotocol/client";
import { serversOf } from "../../core/capabilities/mcp/config.ts";
import { hasKeyHeader } from "../../core/capabilities/mcp/credentials.ts";
import { fillIn } from "../../core/capabilities/mcp/keys.ts";
import { named } from "../../core/capabilities/mcp/names.ts";
import type { Login } from "../../core/grants/logins.ts";
import { Secrets } from "../../core/grants/secrets.ts";
import { LambkinError } from "../../memory/errors.ts";
import { mcpLoginCommand, mcpSetup } from "../host/mcp/setup.ts";
import { discoverIssuer, discoverMcp, signIn, type Target } from "../host/oauth/sign_in.ts";
import { type Invocation, misuse, type Output } from "./command.ts";

type Texts = Partial<Record<string, string>>;

async function openSecrets({ options, platform, runtime }: Invocation): Promise<Secrets> {
  if (options.save === false) throw misuse("A sign-in is kept in the home, so it cannot change with --no-save.");
  return runtime?.secrets ?? await Secrets.open(platform.store, options.secrets);
}

/** A client that the user named is used again, but never with another authorization server. */
async function signInWithFlags(target: Target, old: Login | undefined, invocation: Invocation) {
  const { flags, readSecret, say, signal } = invocation;
  const { "client-id": id, port: portText } = flags as Texts;
  if (portText && !(/^\d+$/.test(portText) && Number(portText) < 65536)) throw misuse("--port takes 1 to 65535.");
  if (flags["client-secret"] && !id) throw misuse("--client-secret needs --client-id.");
  const secret = flags["client-secret"] ? await readSecret("Client secret: ") : undefined;
  const before = old?.server.issuer === target.server.issuer ? old.ownClient && old : undefined;
  const client = id ? { client_id: id, client_secret: secret } : before?.client;
  const port = portText ? Number(portText) : before?.ownClient?.port;
  return { ...await signIn(target, { client, port, old, say, signal }), ownClient: client && { port } };
}

export async function mcpLogin(verb: string, wanted: string, invocation: Invocation): Promise<Output> {
  const { config, options } = mcpSetup(invocation.options.mcpConfig);
  const servers = config === undefined ? [] : serversOf(config, options.source ?? "mcpConfig");
  const server = named(servers, wanted) ?? named(servers, wanted.replace(/^mcp\./, ""));
  if (!server) {
    throw new LambkinError(
      "not_found",
      `There is no MCP server "${wanted}" in --mcp-config. \`lambkin mcp\` lists them.`,
    );
  }
  const { name } = server;
  if (!("url" in server.place)) throw misuse(`${name} is a program, which takes its keys from its "env".`);
  const secrets = await openSecrets(invocation);
  const { url } = fillIn(server, secrets, options).place as { url: string };
  const old: Login | undefined = secrets.logins.all[url];
  if (verb === "logout") {
    if (old) await secrets.logins.set(url, undefined);
    return { value: { name }, text: old ? `The tokens for ${name} are deleted.` : `There was no sign-in to ${name}.` };
  }
  if (hasKeyHeader(server.place)) throw misuse(`${name} has an Authorization header in its config. Remove that first.`);
  const scope = computeScopeUnion(old?.scope, (invocation.flags as Texts).scope);
  const login = await signInWithFlags(await discoverMcp(url, scope, invocation.signal), old, invocation);
  await secrets.logins.set(url, { ...login, remedy: mcpLoginCommand(name, options.source) });
  return { value: { name, scope: login.scope }, text: `Signed in to ${name}.` };
}

/** Without hosts or a server, it signs in again as it did before. */
export async function secretLogin(name: string, given: string[] | undefined, invocation: Invocation): Promise<Output> {
  const secrets = await openSecrets(invocation);
  const old: Login | undefined = secrets.logins.all[name];
  const { issuer, "authorize-url": authorize, "token-url": token, scope = old?.scope } = invocation.flags as Texts;
  const hosts = given ?? old?.hosts;
  let server = authorize || token ? undefined : old?.server;
  if (authorize && token) {
    server = {
      issuer: token,
      authorization_endpoint: authorize,
      token_endpoint: token,
      response_types_supported: ["code"],
    };
  } else if (hosts && issuer) server = await discoverIssuer(issuer, invocation.signal);
  if (!hosts || !server) {
    throw misuse("Write `secret login NAME@HOST` with --issuer URL, or with --authorize-url URL and --token-url URL.");
  }
  const login = await signInWithFlags({ server, scope }, old, invocation);
  await secrets.addLogin(name, { ...login, hosts, remedy: `lambkin secret login ${name}` });
  return { value: { name, hosts }, text: `secret("${name}") is now an access token, for ${hosts.join(", ")} only.` };
}
