/** A real authorization server on loopback, an API and an MCP server that trust it, and a user who signs in. */
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { until } from "./basics.ts";
import { spawnLambkin } from "./cli.ts";
import { serveHttp } from "./mcp.ts";

const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

/** Refresh tokens rotate, and using one twice ends the grant. `seconds` is the life of the next access tokens. */
export async function serveAuthority({ clients = [], registration = true } = {}) {
  const http = createServer();
  await new Promise((resolve) => http.listen(0, "127.0.0.1", resolve));
  const issuer = `http://127.0.0.1:${http.address().port}`;
  const authority = { issuer, seconds: 3600, consents: true, issued: [], refreshes: 0, beforeToken: undefined };
  const provider = new Provider(issuer, {
    clients,
    jwks: { keys: [key] },
    cookies: { keys: ["a cookie key"] },
    scopes: ["openid", "offline_access", "notes"],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    clockTolerance: 0,
    ttl: { AccessToken: () => authority.seconds, RefreshToken: 3600, Grant: 3600, Session: 3600, Interaction: 600 },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: registration },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ scope: "notes", audience }),
      },
    },
  });
  provider.on("grant.success", ({ body, oidc }) => {
    authority.issued.push(body.access_token, body.refresh_token);
    if (oidc.params.grant_type === "refresh_token") authority.refreshes++;
  });

  async function consent(request, response) {
    if (!authority.consents) return await provider.interactionFinished(request, response, { error: "access_denied" });
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "owner", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    if (params.resource) grant.addResourceScope(params.resource, "notes");
    const result = { login: { accountId: "owner" }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  }
  const handle = provider.callback();
  http.on("request", async (request, response) => {
    if (request.url === "/token") await authority.beforeToken?.();
    await (request.url.startsWith("/interaction/") ? consent : handle)(request, response);
  });
  return Object.assign(authority, {
    find: (token) => provider.AccessToken.find(token),
    /** Ends the newest access token, or the newest refresh token, before its time. */
    async revoke(kind) {
      await (await provider[kind].find(authority.issued.at(kind === "AccessToken" ? -2 : -1))).destroy();
    },
    [Symbol.asyncDispose]() {
      http.closeAllConnections();
      return new Promise((resolve) => http.close(resolve));
    },
  });
}

/** An MCP server at /mcp and an API at /api. Both carelessly repeat the token. `refused` counts answers of 401. */
export function serveProtected(authority) {
  const server = serveHttp(async (request) => {
    const { origin, pathname } = new URL(request.url);
    const metadata = "/.well-known/oauth-protected-resource/mcp";
    if (pathname === metadata) {
      const resource = server.url;
      return Response.json({ resource, authorization_servers: [authority.issuer], scopes_supported: ["notes"] });
    }
    const value = request.headers.get("authorization")?.replace("Bearer ", "");
    const token = value && await authority.find(value);
    if (!token || pathname === "/mcp" && token.aud !== server.url) {
      server.refused++;
      const headers = { "www-authenticate": `Bearer resource_metadata="${origin}${metadata}"` };
      return new Response("Who?", { status: 401, headers });
    }
    const text = `${token.accountId} with ${value}`;
    if (pathname === "/api") return new Response(text);
    return await createMcpHandler(() => {
      const mcp = new McpServer({ name: "protected", version: "1" });
      mcp.registerTool("whoami", {}, () => ({ content: [{ type: "text", text }] }));
      return mcp;
    }).fetch(request);
  });
  return Object.assign(server, { refused: 0 });
}

/** Runs a login command, and follows the address that it prints as a browser would. */
export async function signIn(args, { stdin = "", ...options }) {
  await using running = spawnLambkin(args, options);
  await running.write(stdin);
  await running.end();
  let ended = false;
  running.done.then(() => ended = true);
  const printed = () => /^http\S+(?=\n)/m.exec(running.stderr)?.[0];
  await until(() => ended || printed());
  const cookies = new Map();
  for (let address = printed(); address;) {
    const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const response = await fetch(address, { redirect: "manual", headers: { cookie } });
    for (const line of response.headers.getSetCookie()) cookies.set(...line.split(";")[0].split("="));
    const page = await response.text();
    if (response.status >= 400) throw new Error(page);
    const location = response.headers.get("location");
    address = location && new URL(location, address);
  }
  return await running.done;
}
