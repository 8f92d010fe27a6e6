/** MCP servers for tests: programs, and endpoints on loopback. */
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { fileURLToPath } from "node:url";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const deno = (...args) => ({
  command: Deno.execPath(),
  args: ["run", "-A", "--no-check", `--config=${path("../../deno.json")}`, ...args],
});

/** `everything` or `filesystem`. */
export const referenceServer = (name, ...args) =>
  deno(fileURLToPath(import.meta.resolve(`@modelcontextprotocol/server-${name}/dist/index.js`)), ...args);
export const oddServer = (...args) => deno(path("./mcp_program.ts"), ...args);

/** Closing it cuts its streams short. It allows any origin. */
export function serveHttp(handle, port = 0) {
  const stop = new AbortController();
  const cors = Object.fromEntries(
    ["allow-origin", "allow-methods", "expose-headers"].map((name) => [`access-control-${name}`, "*"]),
  );
  const server = Deno.serve({ hostname: "127.0.0.1", port, signal: stop.signal, onListen() {} }, async (request) => {
    const allowed = { "access-control-allow-headers": request.headers.get("access-control-request-headers") ?? "" };
    const response = request.method === "OPTIONS" ? new Response(null, { headers: allowed }) : await handle(request);
    const start = (stream) => stop.signal.addEventListener("abort", () => stream.terminate());
    const body = response.body?.pipeThrough(new TransformStream({ start }));
    return new Response(body, {
      status: response.status,
      headers: { ...cors, ...Object.fromEntries(response.headers) },
    });
  });
  const close = () => (stop.abort(), server.finished);
  return {
    url: `http://127.0.0.1:${server.addr.port}/mcp`,
    port: server.addr.port,
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** The current revision alone, behind a key, which its `whoami` carelessly repeats. */
export function serveCurrent(key) {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "current", version: "1" });
    const inputSchema = fromJsonSchema({ type: "object", properties: { n: { type: "number" } }, required: ["n"] });
    server.registerTool(
      "count-to",
      { inputSchema },
      ({ n }) => ({ content: [], structuredContent: Array.from({ length: n }, (_, i) => i + 1) }),
    );
    server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text: `You are ${key}` }] }));
    return server;
  }, { legacy: "reject" });
  return serveHttp((request) =>
    request.headers.get("authorization") === `Bearer ${key}`
      ? handler.fetch(request)
      : new Response("Who?", { status: 401 })
  );
}

export function isRunning(pid) {
  const state = new TextDecoder().decode(
    new Deno.Command("ps", { args: ["-o", "stat=", "-p", String(pid)] }).outputSync().stdout,
  );
  return /^\s*[^Z\s]/.test(state);
}
