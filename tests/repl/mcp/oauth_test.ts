import assert from "node:assert/strict";
import { openAgent } from "../../../repl/mod.ts";
import { errorOf, tempFolder, until, valueOf } from "../../support/agent.ts";
import { lambkin, spawnLambkin } from "../../support/cli.ts";
import { serveAuthority, serveProtected, signIn } from "../../support/oauth.ts";

/** The authorization server keeps timers of its own. */
const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });

function setUp(folder, server) {
  const home = `${folder.path}/home`;
  const mcpConfig = `${folder.path}/mcp.json`;
  Deno.writeTextFileSync(mcpConfig, JSON.stringify({ mcpServers: { notes: { url: server.url } } }));
  return { home, mcpConfig, flags: ["--mcp-config", mcpConfig] };
}

const loginsIn = (home) => JSON.parse(Deno.readTextFileSync(`${home}/logins.json`)).logins;

test("a sign-in to an MCP server outlasts expiry and revocation, and no token reaches the session", async () => {
  using folder = tempFolder();
  await using authority = await serveAuthority();
  await using server = serveProtected(authority);
  const { home, mcpConfig, flags } = setUp(folder, server);
  await using agent = await openAgent({ home, mcpConfig, grants: { mcp: true } });
  assert.match((await errorOf(agent, "mcp.notes.whoami()")).message, /`lambkin mcp login notes --mcp-config /);

  authority.seconds = 1;
  const login = await signIn(["mcp", "login", "notes", ...flags], { home });
  assert.equal(login.stdout, "Signed in to notes.\n", login.stderr);
  assert.equal(Deno.statSync(`${home}/logins.json`).mode & 0o077, 0);
  await until(async () =>
    Date.now() > loginsIn(home)[server.url].refreshAt && !await authority.find(authority.issued[0])
  );
  authority.seconds = 3600;
  server.refused = 0;
  assert.equal(await valueOf(agent, "mcp.notes.whoami()"), "owner with [hidden]");
  assert.deepEqual([authority.refreshes, server.refused], [1, 0]);

  await authority.revoke("AccessToken");
  const all = await valueOf(agent, "Promise.all([1, 2, 3].map(() => mcp.notes.whoami()))");
  assert.deepEqual(all, Array(3).fill("owner with [hidden]"));
  assert.equal(authority.refreshes, 2);

  await authority.revoke("AccessToken");
  await authority.revoke("RefreshToken");
  const { code, message } = await errorOf(agent, "mcp.notes.whoami()");
  assert.equal(code, "login_needed");
  assert.match(message, /has ended.*lambkin mcp login notes/);

  const seen = JSON.stringify([await agent.export(), login]);
  assert.equal(new Set(authority.issued).size, 6);
  assert.deepEqual(authority.issued.filter((token) => seen.includes(token)), []);
  await lambkin(["mcp", "logout", "notes", ...flags], { home });
  assert.deepEqual(loginsIn(home), {});
});

test("two processes that find a token expired refresh it once between them", async () => {
  using folder = tempFolder();
  await using authority = await serveAuthority();
  await using server = serveProtected(authority);
  const { home, flags } = setUp(folder, server);
  await signIn(["mcp", "login", "notes", ...flags], { home });
  await authority.revoke("AccessToken");
  server.refused = 0;
  // The first refresh is held until the other process has been refused with the same token.
  authority.beforeToken = () => until(() => server.refused >= 2);
  const start = (session) =>
    spawnLambkin(["eval", "mcp.notes.whoami()", "--allow-mcp", "--session", session, ...flags], { home });
  await using first = start("a");
  await using second = start("b");
  for (const { stdout, stderr } of await Promise.all([first.done, second.done])) {
    assert.match(stdout, /owner with \[hidden\]/, stderr);
  }
  assert.equal(authority.refreshes, 1);
});

test("a sign-in that the user declines, or that needs a registered client, says so and keeps nothing", async () => {
  using folder = tempFolder();
  await using authority = await serveAuthority();
  await using closed = await serveAuthority({ registration: false });
  const home = folder.path;
  authority.consents = false;
  const login = ({ issuer }) =>
    signIn(["secret", "login", "API@127.0.0.1", "--issuer", issuer, "--scope=notes"], { home });
  const [declined, unregistered] = await Promise.all([login(authority), login(closed)]);
  assert.match(declined.stderr, /Cannot finish the sign-in: access_denied/);
  assert.match(unregistered.stderr, /give --client-id and --port/);
  assert.deepEqual([declined.code, unregistered.code], [1, 1]);
  assert.throws(() => Deno.statSync(`${home}/logins.json`), Deno.errors.NotFound);
});

test("a secret of a registered client refreshes itself for fetch, also with --no-save, and goes nowhere else", async () => {
  using folder = tempFolder();
  const client = {
    client_id: "mine",
    client_secret: "the-client-secret",
    application_type: "native",
    redirect_uris: ["http://127.0.0.1/callback"],
    grant_types: ["authorization_code", "refresh_token"],
  };
  await using authority = await serveAuthority({ clients: [client], registration: false });
  await using server = serveProtected(authority);
  const home = folder.path;
  const flags = ["--issuer", authority.issuer, "--scope=notes", "--client-id=mine", "--client-secret"];
  const login = await signIn(["secret", "login", `API@127.0.0.1:${server.port}`, ...flags], {
    home,
    stdin: client.client_secret,
  });
  assert.equal(login.code, 0, login.stderr);
  const get = (url) => `(await fetch("${url}/api", {headers: {authorization: "Bearer " + secret("API")}})).text()`;
  for (const save of [false, true]) {
    await authority.revoke("AccessToken");
    await using agent = await openAgent({ home, save, grants: { get: true } });
    assert.equal(await valueOf(agent, get(new URL(server.url).origin)), "owner with lambkin-secret-API-placeholder");
    assert.equal((await errorOf(agent, get(authority.issuer))).code, "secret_host");
  }
  assert.equal(authority.refreshes, 2);
});
