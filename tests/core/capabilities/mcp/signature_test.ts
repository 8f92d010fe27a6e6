import assert from "node:assert/strict";
import { mcpCapabilities } from "../../../../core/capabilities/mcp/capabilities.ts";
import { memberOf, named } from "../../../../core/capabilities/mcp/names.ts";
import { signatureOf } from "../../../../core/capabilities/mcp/signature.ts";

Deno.test("schemas read as TypeScript, also those that refer to themselves", () => {
  const inputSchema = {
    type: "object",
    required: ["tree"],
    properties: {
      tree: { $ref: "#/$defs/node" },
      "sort-by": { type: "array", items: { enum: ["name", "size"] } },
      limit: { type: ["integer", "null"] },
      labels: { type: "object", additionalProperties: { type: "string" } },
      anything: true,
    },
    $defs: { node: { properties: { children: { type: "array", items: { $ref: "#/$defs/node" } } } } },
  };
  assert.equal(
    signatureOf("walk", { inputSchema, outputSchema: { anyOf: [{ const: 0 }, { type: "string" }] } }),
    'walk({tree: {children?: object[]}, "sort-by"?: ("name" | "size")[], limit?: number | null, ' +
      "labels?: Record<string, string>, anything?: unknown}): 0 | string",
  );
});

Deno.test("tools whose names are alike are never taken for each other", () => {
  const tools = ["get-sum", "getSum", "then", "2fa check"].map((name) => ({ name }));
  assert.deepEqual(tools.map((tool) => memberOf(tools, tool)), ['["get-sum"]', ".getSum", ".then_", "._2faCheck"]);
  assert.equal(named(tools, "get_sum"), undefined);
});

Deno.test("a config that cannot work is refused with the server's name", () => {
  const refused = (mcpServers, message) =>
    assert.throws(() => mcpCapabilities({ mcpServers }), { code: "bad_config", message });
  refused(undefined, /lists no MCP servers/);
  refused({ a: {} }, /"a" needs a "command" or a "url"/);
  refused({ a: { command: "x", args: "-y" } }, /"a" needs a list/);
  refused({ "a-b": { command: "x" }, aB: { command: "y" } }, /both mcp\.aB/);
  assert.deepEqual(mcpCapabilities({ mcpServers: { a: { disabled: true } } }).capabilities, []);
});
