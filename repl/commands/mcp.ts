import { LambkinError } from "../../memory/errors.ts";
import type { Command } from "./command.ts";
import { valueOf } from "./eval.ts";

export const command: Command = {
  usage: [
    ["mcp [list [SERVER]]", "list the MCP servers of --mcp-config, or start one and list its tools"],
    ["mcp serve", "offer eval and the skills to an MCP client, under the --allow flags given here"],
  ],
  async run({ words: [verb = "list", server, ...rest], flags, platform, open, runtime, signal }) {
    if (verb === "list" && !rest.length) {
      const names = platform.capabilities.filter(({ name, listing }) => name.startsWith("mcp.") && listing !== "none")
        .map(({ name }) => name);
      if (!server) {
        return {
          value: names,
          text: names.join("\n") || "There are no MCP servers. Name their file with --mcp-config.",
        };
      }
      const name = `mcp.${
        (await import("../../core/capabilities/mcp/names.ts")).identifierOf(server.replace(/^mcp\./, ""))
      }`;
      if (!names.includes(name)) {
        throw new LambkinError("not_found", `There is no MCP server "${server}". \`lambkin mcp\` lists them.`);
      }
      const agent = await open({ throwaway: true, grants: { mcp: true } });
      return { value: valueOf(await agent.eval(`help(${JSON.stringify(name)})`, { signal })) };
    }
    if (verb !== "serve" || server) throw new LambkinError("usage", "mcp takes list [SERVER] or serve.");
    if (runtime || flags.json) {
      throw new LambkinError(
        "usage",
        "mcp serve keeps stdin and stdout for its client, so it runs neither in the REPL nor with --json.",
      );
    }
    const { serve } = await import("../mcp/serve.ts");
    await serve(await open({ stdin: false, user: undefined, fixedGrants: true, warm: true, without: ["ask"] }), signal);
    return { text: "" };
  },
};
