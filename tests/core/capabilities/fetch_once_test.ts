import assert from "node:assert/strict";
import { createServer } from "node:http";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { ramAgent, valueOf } from "../../support/agent.ts";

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
