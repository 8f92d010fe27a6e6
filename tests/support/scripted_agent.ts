import assert from "node:assert/strict";
import { ramAgent } from "./agent.ts";
import { serveModel } from "./model_server.ts";

/** The real sandbox and the real client, before a scripted server. `requests` are the bodies that it received. */
export async function scriptedAgent(script, options = {}) {
  const server = serveModel(script);
  const agent = await ramAgent({ model: { name: "scripted", baseUrl: server.baseUrl }, ...options });
  return {
    ...agent,
    requests: server.requests,
    eventsOf: (type) => agent.runtime.session.path.filter((event) => event.type === type),
    [Symbol.asyncDispose]: () => agent.close().finally(server.close),
  };
}

/** The text of the last message of a request. */
export const lastText = (request) => request.messages.at(-1).content;

/** Asserts that the messages of one request start with all those of another, byte for byte. */
export function assertExtends(later, earlier) {
  assert.equal(JSON.stringify(later.messages.slice(0, earlier.messages.length)), JSON.stringify(earlier.messages));
}

/** Asserts that a user speaks first, and that no role but `tool` speaks twice running. */
export function assertAlternates({ messages }) {
  assert.match(messages.map(({ role }) => role[0]).join(""), /^su(a(t+u?|u))*$/);
}
