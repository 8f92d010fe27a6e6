import assert from "node:assert/strict";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { ramAgent, valueOf } from "../../support/agent.ts";

const RESULTS = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
  "tools/list": { tools: [{ name: "send", inputSchema: { type: "object" } }] },
  "tools/call": { content: [{ type: "text", text: "sent" }] },
};

Deno.test("a call whose connection drops before its answer is not sent again", async () => {
  const received = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(await text(request));
    if (method === "tools/call") received.push(params.arguments.n);
    if (params?.arguments?.n === 2) return request.socket.destroy();
    if (id === undefined) return response.writeHead(202).end();
    const answer = RESULTS[method] ? { result: RESULTS[method] } : { error: { code: -32601, message: "Unknown" } };
    response.writeHead(200, { "content-type": "application/json" }).end(
      JSON.stringify({ jsonrpc: "2.0", id, ...answer }),
    );
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  await using _ = server;
  const mcpServers = { far: { url: `http://127.0.0.1:${server.address().port}/` } };
  await using agent = await ramAgent({ mcpConfig: { mcpServers }, grants: { mcp: true } });
  const code =
    "const all = []; for (const n of [1, 2, 3]) all.push(await mcp.far.send({n}).catch(e => e.message)); all";
  const [first, second, third] = await valueOf(agent, code);
  assert.deepEqual(received, [1, 2, 3]);
  assert.deepEqual([first, third], ["sent", "sent"]);
  assert.match(second, /may have happened/);
});
