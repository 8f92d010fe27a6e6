/** The servers that the tasks talk to, all on loopback: APIs, most of them paged, two pages, and an MCP server. */
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveHttp } from "../support/mcp.ts";

export const KEY = "tracker-key-5d41402abc4b";
export const TICKETS = Array.from({ length: 137 }, (_, n) => ({
  id: 1000 + n,
  state: n % 3 ? "open" : "closed",
  hours: n * 7 % 23,
}));
export const INVOICES = Array.from({ length: 73 }, (_, n) => ({ number: `R-${n}`, due: n * 13 % 90 }));
export const SHIPMENTS = Array.from({ length: 58 }, (_, n) => ({ ref: `S${n}`, kg: n * 17 % 45 + 1 }));
export const DEVICES = Array.from({ length: 64 }, (_, n) => ({ id: n, status: n * n % 7 > 1 ? "ONLINE" : "OFFLINE" }));
const STOCK = { bolt: 4812, nut: 977, washer: 15306 };

const PAGES = {
  "/hours": "<nav><a href='/'>Home</a></nav><main><h1>Library</h1><p>The reading room has 284 seats.</p></main>",
  "/door": `<button onclick="this.after('The door code is ' + 61 * 97)">Show the door code</button>`,
};

const APIS = {
  "/invoices": (page, { origin }) => ({
    next: page * 30 < INVOICES.length ? `${origin}/invoices?page=${page + 1}` : null,
    results: INVOICES.slice(page * 30 - 30, page * 30),
  }),
  "/shipments": (page) => ({ page, total_pages: 3, data: SHIPMENTS.slice(page * 20 - 20, page * 20) }),
  "/devices": () => ({ devices: DEVICES }),
};

function tickets(request, url) {
  if (request.headers.get("authorization") !== `Bearer ${KEY}`) {
    return Response.json({ error: "Send the header Authorization: Bearer KEY" }, { status: 401 });
  }
  const page = Number(url.searchParams.get("page") ?? 1);
  const more = page * 50 < TICKETS.length;
  const headers = more ? { link: `<${url.origin}/tickets?page=${page + 1}>; rel="next"` } : {};
  return Response.json(TICKETS.slice(page * 50 - 50, page * 50), { headers });
}

export function serveWorld() {
  const mcp = createMcpHandler(() => {
    const server = new McpServer({ name: "warehouse", version: "1" });
    const inputSchema = fromJsonSchema({
      type: "object",
      properties: { item: { type: "string" } },
      required: ["item"],
    });
    server.registerTool("stock", { description: "How many of an item are in stock", inputSchema }, ({ item }) => (
      { content: [{ type: "text", text: String(STOCK[item] ?? `The items are ${Object.keys(STOCK)}`) }] }
    ));
    return server;
  });
  return serveHttp((request) => {
    const url = new URL(request.url);
    if (url.pathname === "/mcp") return mcp.fetch(request);
    if (url.pathname === "/tickets") return tickets(request, url);
    if (APIS[url.pathname]) return Response.json(APIS[url.pathname](Number(url.searchParams.get("page") ?? 1), url));
    if (url.pathname === "/rate") return Response.json({ base: "EUR", rates: { NOK: 11.25, CHF: 0.94 } });
    const page = PAGES[url.pathname];
    return new Response(page ?? "Not found", { status: page ? 200 : 404, headers: { "content-type": "text/html" } });
  });
}
