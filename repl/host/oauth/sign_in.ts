/** The authorization code flow with PKCE, for an MCP server or any other API. The MCP SDK speaks the protocol. */
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  computeScopeUnion,
  discoverAuthorizationServerMetadata,
  discoverOAuthServerInfo,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientInformation,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from "@modelcontextprotocol/client";
import { fetchOnce } from "../../../core/capabilities/net/fetch_once.ts";
import { type Login, tokenFields } from "../../../core/grants/logins.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { oneLine } from "../../../memory/text.ts";
import { listenForRedirect, openInBrowser } from "./redirect.ts";

/** What a sign-in is for. */
export type Target = Pick<Login, "server" | "scope" | "resource">;

export interface SignInOptions {
  /** Without one, Lambkin registers itself with the server. */
  client?: OAuthClientInformation;
  port?: number;
  /** The login that this one replaces. */
  old?: Login;
  say(text: string): void;
  signal: AbortSignal;
}

const TIMEOUT_MS = 30_000;

const failed = (message: string) => new LambkinError("login_failed", message);

/** Runs requests with a time limit, and words their failure. */
async function attempt<T>(what: string, signal: AbortSignal, work: (fetchFn: FetchLike) => Promise<T>): Promise<T> {
  const limited = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
  try {
    return await work((url, init) => fetchOnce(url, { ...init, signal: limited }));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof LambkinError) throw error;
    throw failed(`Cannot ${what}: ${oneLine(messageOf((error as Error).cause ?? error), 300).replace(/\.$/, "")}.`);
  }
}

function requireHttps(address: string): void {
  const url = URL.parse(address);
  const isLoopback = url?.protocol === "http:" && /^(localhost|127\.0\.0\.1|\[::1\])$/.test(url.hostname);
  if (url?.protocol === "https:" || isLoopback) return;
  const shown = oneLine(url?.origin ?? address, 80);
  throw failed(`Signing in needs https, unless it stays on this machine, and ${shown} is neither.`);
}

/** Asks an MCP server who authorizes it, and for which scopes. `scope` adds to those. */
export function discoverMcp(url: string, scope: string | undefined, signal: AbortSignal): Promise<Target> {
  requireHttps(url);
  const { host } = new URL(url);
  return attempt(`learn how to sign in to ${host}`, signal, async (fetchFn) => {
    const response = await fetchFn(url, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
    });
    await response.body?.cancel();
    const challenge = extractWWWAuthenticateParams(response);
    const { authorizationServerMetadata: server, resourceMetadata } = await discoverOAuthServerInfo(url, {
      resourceMetadataUrl: challenge.resourceMetadataUrl,
      fetchFn,
    });
    if (!server) throw failed(`${host} offers no OAuth sign-in. If it needs a key, put that in its "headers".`);
    const resource = resourceMetadata?.resource;
    if (resource && !checkResourceAllowed({ requestedResource: url, configuredResource: resource })) {
      throw failed(`${host} asks for a token that is meant for ${oneLine(resource, 100)}. Check its "url".`);
    }
    const offered = challenge.scope ?? resourceMetadata?.scopes_supported?.join(" ");
    return { server, resource, scope: computeScopeUnion(offered, scope) };
  });
}

export function discoverIssuer(issuer: string, signal: AbortSignal): Promise<AuthorizationServerMetadata> {
  requireHttps(issuer);
  return attempt(`read the settings of ${issuer}`, signal, async (fetchFn) => {
    const server = await discoverAuthorizationServerMetadata(issuer, { fetchFn });
    if (server) return server;
    throw failed(`${issuer} publishes no OAuth settings. Give --authorize-url and --token-url instead of --issuer.`);
  });
}

export async function signIn(target: Target, options: SignInOptions): Promise<Omit<Login, "remedy">> {
  const { server: metadata, resource } = target;
  const { issuer } = metadata;
  const { say, signal } = options;
  requireHttps(metadata.authorization_endpoint);
  requireHttps(metadata.token_endpoint);
  const offline = target.scope && metadata.scopes_supported?.includes("offline_access") ? "offline_access" : undefined;
  const scope = computeScopeUnion(target.scope, offline);
  await using redirect = listenForRedirect(options.port);
  const clientInformation = options.client ?? await register(metadata, redirect.url, scope, signal);

  const shared = { metadata, clientInformation, resource };
  const { authorizationUrl, codeVerifier } = await attempt(
    "start the sign-in",
    signal,
    () => startAuthorization(issuer, { ...shared, scope, redirectUrl: redirect.url, state: redirect.state }),
  );
  say(`Sign in at this address. Lambkin waits for the browser to come back to ${redirect.url}.\n${authorizationUrl}`);
  if (Deno.stderr.isTerminal()) openInBrowser(authorizationUrl);
  const answer = await redirect.received(signal);

  const tokens = await attempt("finish the sign-in", signal, (fetchFn) => {
    // A server that was given by its endpoints has no known issuer to compare.
    const iss = issuer === metadata.token_endpoint ? undefined : answer.get("iss") ?? undefined;
    const issParameterSupported = metadata.authorization_response_iss_parameter_supported === true;
    validateAuthorizationResponseIssuer({ iss, expectedIssuer: issuer, issParameterSupported });
    const authorizationCode = answer.get("code");
    if (!authorizationCode) {
      throw new Error(answer.get("error_description") ?? answer.get("error") ?? "no code came back");
    }
    const redirectUri = redirect.url;
    return exchangeAuthorization(issuer, { ...shared, authorizationCode, iss, codeVerifier, redirectUri, fetchFn });
  });
  if (!tokens.refresh_token && tokens.expires_in) {
    say(`The server gave no refresh token, so this sign-in ends in ${Math.ceil(tokens.expires_in / 60)} minutes.`);
  }
  return { ...tokenFields(tokens, options.old), server: metadata, client: clientInformation, scope, resource };
}

async function register(
  metadata: AuthorizationServerMetadata,
  redirectUrl: string,
  scope: string | undefined,
  signal: AbortSignal,
): Promise<OAuthClientInformation> {
  if (!metadata.registration_endpoint) {
    const { host } = new URL(metadata.authorization_endpoint);
    throw failed(
      `${host} does not let programs register themselves. Register one there ` +
        "with the redirect address http://127.0.0.1:PORT/callback, then give --client-id and --port.",
    );
  }
  requireHttps(metadata.registration_endpoint);
  const clientMetadata = {
    client_name: "Lambkin",
    application_type: "native",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
  const registered = await attempt(
    "register with the server",
    signal,
    (fetchFn) => registerClient(metadata.issuer, { metadata, clientMetadata, scope, fetchFn }),
  );
  // The rest of the answer can hold a token for managing the registration, which is not needed.
  const { client_id, client_secret, token_endpoint_auth_method } = registered;
  return { client_id, client_secret, ...{ token_endpoint_auth_method } };
}
