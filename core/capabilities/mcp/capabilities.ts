/** `mcp.SERVER.TOOL(args)`: one capability a server, which is started when it is first called. */
import { LambkinError } from "../../../memory/errors.ts";
import { isRecord } from "../../../memory/json.ts";
import { badArgument } from "../arguments.ts";
import type { Capability } from "../../capability.ts";
import { oneLine } from "../../../memory/text.ts";
import { type McpOptions, type ServerConfig, serversOf } from "./config.ts";
import { identifierOf, serverStub } from "./names.ts";
import type { Server } from "./server.ts";

export interface Reach {
  capabilities: Capability[];
  /** Ends what they keep running. */
  close(): Promise<void>;
}

export function mcpCapabilities(config: unknown, options: McpOptions = {}): Reach {
  const { source = "mcpConfig" } = options;
  const configs = config === undefined ? [] : serversOf(config, source);
  const started = new Map<ServerConfig, Promise<Server>>();
  function serverOf(config: ServerConfig): Promise<Server> {
    if (!started.has(config)) {
      started.set(
        config,
        import("./server.ts").then(({ Server }) => new Server(config, options)),
      );
    }
    return started.get(config)!;
  }

  const capabilities = configs.flatMap((config) => {
    const identifier = identifierOf(config.name);
    const name = `mcp.${identifier}`;
    const twin = configs.find((other) => other !== config && identifierOf(other.name) === identifier);
    if (twin) {
      const clash = `"${config.name}" and "${twin.name}" are both ${name}`;
      throw new LambkinError("bad_config", `${source}: ${clash}. Rename one.`);
    }
    const capability = capabilityOf(name, config, () => serverOf(config));
    // It goes by its own name too, unless a dot in that would read as a namespace.
    if (identifier === config.name || config.name.includes(".")) return [capability];
    return [capability, { ...capability, name: `mcp.${config.name}`, listing: "none" as const, help: undefined }];
  });
  async function close(): Promise<void> {
    await Promise.allSettled([...started.values()].map(async (server) => (await server).close()));
  }
  return { capabilities, close };
}

function capabilityOf(name: string, config: ServerConfig, server: () => Promise<Server>): Capability {
  const about = config.description && `${oneLine(config.description, 80)}; `;
  return {
    name,
    signature: `${name}.TOOL({…}) // ${about}help("${name}") lists the tools`,
    doc: "An MCP server. A tool takes one object, and gives data as values; one that reports an error throws.",
    // Even for a tool that says it only reads, since that is the server's own claim.
    risk: "write",
    guest: serverStub,
    plan([tool, given, ...more], call) {
      const args = given ?? {};
      if (typeof tool !== "string" || !isRecord(args) || more.length) {
        throw badArgument(`${name}.${tool} takes one object of named arguments. help("${name}.${tool}") shows them.`);
      }
      const json = JSON.stringify(args);
      return {
        summary: `${name}.${tool}(${oneLine(json, 160)})`,
        access: [{ kind: "mcp", resource: config.name, only: [tool] }],
        body: json,
        preview: () => json.length > 100 ? JSON.stringify(args, null, 2) : "",
        run: async () => (await server()).call(tool, args, call),
      };
    },
    async help(words, call) {
      if (words) return await (await import("./help.ts")).helpOn({ name, config, server }, words, call);
    },
  };
}
