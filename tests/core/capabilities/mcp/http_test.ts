import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { createServer } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import assert from "node:assert/strict";
import { errorOf, ramAgent, until, valueOf } from "../../../support/agent.ts";
import { serveCurrent, serveHttp } from "../../../support/mcp.ts";

const KEY = "k3y-0f-the-s3rver";
const withServer = (far, options) =>
  ramAgent({ mcpConfig: { mcpServers: { far } }, grants: { mcp: ["far"] }, ...options });
/** The reference server keeps timers of its own. */
const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });

/** The reference server, with the sessions of older revisions. */
function serveEverything(port) {
  const sessions = new Map(), calls = [];
  return Object.assign(
    serveHttp(async (request) => {
      const id = request.headers.get("mcp-session-id");
      if (request.method === "POST") calls.push((await request.clone().json()).method);
      if (id) return await sessions.get(id)?.handleRequest(request) ?? new Response("No such session", { status: 404 });
      const transport = new WebStandardStreamableHTTPServerTransport({
        sessionIdGenerator: () => crypto.randomUUID(),
        onsessioninitialized: (id) => sessions.set(id, transport),
      });
      await createServer().server.connect(transport);
      return await transport.handleRequest(request);
    }, port),
    { sessions, calls },
  );
}

test("a secret goes out in a header of the current revision, and never reaches the transcript", async () => {
  await using server = serveCurrent(KEY);
  for (
    const [header, secrets] of [["Bearer ${FAR_KEY}", { FAR_KEY: { value: KEY, hosts: ["127.0.0.1"] } }], [
      `Bearer ${KEY}`,
    ]]
  ) {
    await using agent = await withServer({ url: server.url, headers: { Authorization: header } }, { secrets });
    assert.deepEqual(await valueOf(agent, "mcp.far.countTo({n: 3})"), [1, 2, 3]);
    assert.match(await valueOf(agent, "mcp.far.whoami()"), /^You are /);
    assert.ok(!JSON.stringify(await agent.export()).includes(KEY));
  }
});

test("a key that is wrong, missing or for another host is explained", async () => {
  await using server = serveCurrent(KEY);
  const far = { url: server.url, headers: { Authorization: "Bearer ${FAR_KEY}" } };
  const failure = async (secret) => {
    await using agent = await withServer(far, { secrets: secret && { FAR_KEY: secret } });
    return await errorOf(agent, "mcp.far.whoami()");
  };
  assert.match((await failure({ value: "another-key", hosts: ["127.0.0.1"] })).message, /HTTP 401/);
  assert.equal((await failure({ value: KEY, hosts: ["example.test"] })).code, "secret_host");
  assert.match((await failure()).message, /lambkin secret add FAR_KEY@HOST/);
});

test("an older server may forget its sessions, die in a call and come back", async () => {
  const server = serveEverything(0);
  await using agent = await withServer({ url: server.url });
  assert.equal(await valueOf(agent, 'mcp.far.echo({message: "a"})'), "Echo: a");
  server.sessions.clear();
  assert.equal(await valueOf(agent, 'mcp.far.echo({message: "b"})'), "Echo: b");

  server.calls.length = 0;
  const cut = errorOf(agent, "mcp.far.triggerLongRunningOperation({duration: 100, steps: 1000})");
  await until(() => server.calls.includes("tools/call"));
  await server.close();
  assert.equal((await cut).code, "mcp_failed");
  assert.match((await errorOf(agent, 'mcp.far.echo({message: "c"})')).message, /far cannot be reached/);
  await using _ = serveEverything(server.port);
  assert.equal(await valueOf(agent, 'mcp.far.echo({message: "d"})'), "Echo: d");
});

test("a server of the event-stream transport is found without being told", async () => {
  let send;
  const transport = {
    start() {},
    close() {},
    send: (message) => Promise.resolve(send("message", JSON.stringify(message))),
  };
  await createServer().server.connect(transport);
  await using server = serveHttp(async (request) => {
    if (request.url.endsWith("/post")) {
      return transport.onmessage(await request.json()), new Response(null, { status: 202 });
    }
    if (request.method === "POST") return new Response(null, { status: 405 });
    const start = (stream) => {
      send = (event, data) => stream.enqueue(new TextEncoder().encode(`event: ${event}\ndata: ${data}\n\n`));
      send("endpoint", "/post");
    };
    return new Response(new ReadableStream({ start }), { headers: { "content-type": "text/event-stream" } });
  });
  await using agent = await withServer({ url: server.url });
  assert.equal(await valueOf(agent, 'mcp.far.echo({message: "old"})'), "Echo: old");
});
