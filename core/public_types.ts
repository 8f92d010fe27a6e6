/** The types that both entry points export. */
export type { Agent } from "./agent.ts";
export type { AgentEvent } from "../memory/transcript/events.ts";
export type { AgentOptions } from "./options.ts";
export type { Result } from "./runtime.ts";
