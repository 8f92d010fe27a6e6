/** What `help(words)` says of one server's tools. */
import type { Tool } from "@modelcontextprotocol/client";
import { failureOf, messageOf } from "../../../memory/errors.ts";
import { rank, termsOf } from "../../../memory/search.ts";
import type { Call } from "../../capability.ts";
import { clip, count, oneLine, paragraphs } from "../../../memory/text.ts";
import type { ServerConfig } from "./config.ts";
import { memberOf, named } from "./names.ts";
import type { Server } from "./server.ts";
import { signatureOf } from "./signature.ts";

const LIST_CHARS = 3000;
const FOUND = 5;

export async function helpOn(
  { name, config, server }: { name: string; config: ServerConfig; server(): Promise<Server> },
  words: string,
  call: Call,
): Promise<string | undefined> {
  const path = words.trim().replace(/\[["'](.*?)["']\]/g, ".$1");
  const prefix = [name, `mcp.${config.name}`, name.slice("mcp.".length), config.name]
    .find((one) => path.startsWith(one) && /^($|[.\s])/.test(path.slice(one.length)));
  if (!prefix && path.startsWith("mcp.")) return undefined;
  // Listing tools starts the server. That is worth a question to the user only if the server was asked for.
  // Approving this must not approve any tool, so it goes by the protocol's name for it.
  const access = { kind: "mcp" as const, resource: config.name, only: ["tools/list"] };
  const granted = await call.isGranted(access, "read");
  const askedFor = prefix?.startsWith("mcp.") || prefix === path;
  if (!granted && !askedFor) {
    return `The tools of ${name} were not searched: help("${name} WORDS") does that.`;
  }
  let tools: Tool[];
  try {
    await call.authorize({ summary: `list the tools of ${name}`, risk: "read", access: [access] });
    tools = await (await server()).tools(call);
  } catch (error) {
    // A server that is down must not spoil a search of the others.
    if (askedFor && /^(mcp_|no_secret|bad_config|login_needed)/.test(failureOf(error).code)) throw error;
    return messageOf(error);
  }

  const query = path === "mcp" ? "" : path.slice(prefix?.length ?? 0).replace(/^[.\s]+/, "");
  if (!query) return paragraphs(overview(name, tools), (await server()).instructions(call));
  const tool = named(tools, query);
  if (tool) return details(name, tools, tool);
  return search(tools, query).map((tool) => toolLine(name, tools, tool)).join("\n") ||
    prefix && `No tool of ${name} matches. help("${name}") lists them.`;
}

/** The fullest list that fits: with descriptions, signatures alone, or names alone. */
function overview(server: string, tools: Tool[]): string {
  const described = tools.map((tool) => toolLine(server, tools, tool)).join("\n");
  const signatures = tools.map((tool) => signatureOf(server + memberOf(tools, tool), tool)).join("\n");
  const names = tools.map((tool) => memberOf(tools, tool).replace(/^\./, "")).join(", ");
  const brief = `${server} has ${count(tools.length, "tool")}; help("${server} WORDS") gives signatures: ${names}`;
  return [described, signatures].find((list) => list && list.length <= LIST_CHARS) ?? clip(brief, LIST_CHARS);
}

function toolLine(server: string, tools: Tool[], tool: Tool): string {
  const signature = signatureOf(server + memberOf(tools, tool), tool);
  return `${clip(signature, 500)} // ${oneLine(tool.description ?? tool.title ?? "", 100)}`;
}

function details(server: string, tools: Tool[], tool: Tool): string {
  const signature = signatureOf(server + memberOf(tools, tool), tool, { comments: true });
  const claim = tool.annotations?.readOnlyHint ? "\nThe server says that it only reads." : "";
  return `${clip(signature, 2000)}\n${clip(tool.description ?? "", 1200)}${claim}`;
}

function search(tools: Tool[], query: string): Tool[] {
  const found = rank(
    query,
    tools,
    ({ name, title = "", description = "", inputSchema: { properties = {} } }) =>
      termsOf([name, name, title, description, ...Object.keys(properties)].join(" ")),
  );
  return found.slice(0, FOUND).filter(({ score }) => score > found[0].score / 3).map(({ item }) => item);
}
