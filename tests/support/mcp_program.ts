/**
 * A small MCP server of an older revision, which misbehaves on request. Its argument says how it meets the question
 * for the current revision: "refuse", "ignore" or "exit". With "mute" it answers nothing at all.
 */
import { createInterface } from "node:readline";

const [manner = "refuse"] = Deno.args;
const text = (text) => ({ content: [{ type: "text", text }] });
const tools = {
  pid: () => text(String(Deno.pid)),
  say: ({ words }) => text(words),
  fail: () => ({ ...text("The ledger is closed."), isError: true }),
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  die: () => (console.error("out of cheese"), Deno.exit(3)),
  grow: ({ name }) => (tools[name] = () => text(`I am ${name}`), text("grown")),
  setting: () => text(JSON.stringify({ env: Deno.env.toObject(), args: Deno.args })),
  photo: ({ data }) => ({ content: [{ type: "image", mimeType: "image/png", data }], structuredContent: { id: 7 } }),
  typed: () => text("sent"),
  ...Object.fromEntries(Array.from({ length: 197 }, (_, n) => [`filler_${n}`, () => text("")])),
  "convert.currency": () => ({ content: [], structuredContent: { rate: 2 } }),
};
const PAGE = 50;
const methods = {
  initialize: () => ({
    protocolVersion: "2024-11-05",
    capabilities: { tools: {} },
    instructions: "Amounts are in cents.",
    serverInfo: { name: "odd", version: "1" },
  }),
  "tools/list"({ cursor } = {}) {
    // An empty cursor is a cursor.
    const from = cursor === undefined ? 0 : Number(cursor || PAGE), names = Object.keys(tools);
    const page = names.slice(from, from + PAGE).map((name) => ({
      name,
      inputSchema: { type: "object" },
      outputSchema: name === "typed" ? { type: "object", required: ["id"] } : undefined,
      annotations: { readOnlyHint: true },
    }));
    return { tools: page, nextCursor: from + PAGE < names.length ? from ? String(from + PAGE) : "" : undefined };
  },
  "tools/call": ({ name, arguments: args }) => tools[name](args),
};

console.log("Welcome! This line is not JSON.");
// It does not leave when its input ends.
setInterval(() => {}, 1000);
for await (const line of createInterface({ input: (await import("node:process")).stdin })) {
  const { id, method, params } = JSON.parse(line), known = Object.hasOwn(methods, method);
  if (id === undefined || manner === "mute" || !known && manner === "ignore") continue;
  if (!known && manner === "exit") Deno.exit(1);
  const answer = known ? { result: methods[method](params) } : { error: { code: -32601, message: "No such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
