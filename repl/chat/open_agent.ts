import { type Agent, agentOf } from "../../core/agent.ts";
import type { AgentOptions } from "../../core/options.ts";
import { Runtime } from "../../core/runtime.ts";
import { launchOf } from "../commands/launch.ts";
import { denoPlatform } from "../host/platform.ts";

/** The sandbox cannot open the home, so the chat's files are kept here, in the folder that the bot was started in. */
export const FILES = "lambkin-chat";
const INSTRUCTIONS = "The user reads your answers in a chat on a phone. Each file that you write is sent to them: " +
  `write new ones in ${FILES}/, and copy one there to send it.`;

/** The agent stays open between requests, so that its heap need not be restored for each. */
export class OpenAgent {
  #open: { session: string; agent: Agent } | undefined;

  constructor(private readonly options: AgentOptions) {}

  async get(session: string): Promise<Agent> {
    if (this.#open?.session === session) return this.#open.agent;
    await this.close();
    const { read, write } = this.options.grants ?? {};
    const withFiles = (paths: typeof read) => paths === true || [...paths || [], FILES];
    const grants = { ...this.options.grants, read: withFiles(read), write: withFiles(write) };
    const options = { ...this.options, grants, session, askLater: true, instructions: INSTRUCTIONS };
    // With its launch on record, work that is answered in a terminal goes on under the chat's settings.
    const agent = agentOf(await Runtime.open(denoPlatform(options), { ...options, launch: launchOf(options) }));
    this.#open = { session, agent };
    return agent;
  }

  async close(): Promise<void> {
    const agent = this.#open?.agent;
    this.#open = undefined;
    await agent?.close();
  }
}
