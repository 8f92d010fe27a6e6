import assert from "node:assert/strict";
import { createServer } from "node:http";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { unanswered } from "../../../core/capabilities/unanswered.ts";
import { ramAgent, valueOf } from "../../support/agent.ts";
import { redirect, serve } from "../../support/world.ts";

Deno.test("a POST whose kept-alive connection drops before the answer is not sent again", async () => {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push(await text(request));
    if (received.length === 2) request.socket.destroy();
    else response.end("ok");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    const host = `127.0.0.1:${server.address().port}`;
    await using agent = await ramAgent({ grants: { net: [host] } });
    const code = `const seen = [];
      for (const body of "123") seen.push(await fetch("http://${host}", { method: "POST", body }).then((r) => r.status, (e) => e.code));
      seen`;
    assert.deepEqual(await valueOf(agent, code), [200, "network", 200]);
    assert.deepEqual(received, ["1", "2", "3"]);
  } finally {
    server.closeAllConnections();
    await once(server.close(), "close");
  }
});

Deno.test("an effect is unanswered if it was sent and then failed, and not if it never connected", async () => {
  await using server = serve(({ url }) => url.pathname === "/away" ? redirect(closed.url, 303) : new Response("ok"));
  const closed = serve(() => new Response());
  await closed[Symbol.asyncDispose]();
  await using agent = await ramAgent({ grants: { net: [server.host, closed.host], run: ["sleep"] } });
  const plan = (_, call) => ({ summary: "count", run: () => unanswered(call).size });
  const counter = agent.runtime.capabilities.get("getEnv");
  agent.runtime.capabilities.set("getEnv", { ...counter, plan });
  for (
    const [code, expected] of [
      [`fetch("${server.url}", { method: "POST" })`, 0],
      [`fetch("${closed.url}", { method: "POST" })`, 0],
      [`fetch("${server.url}/away")`, 0],
      [`fetch("${server.url}/away", { method: "POST" })`, 1],
      ['exec("sleep", [0])', 0],
      ['exec("sleep", [60], { timeoutSeconds: 0.01 })', 1],
    ]
  ) assert.equal(await valueOf(agent, `await ${code}.catch(() => {}); await getEnv()`), expected, code);
});
