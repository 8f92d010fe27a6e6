/** A folder of monthly files and a scripted model, for asking the same thing more than once. */
import { ramStore } from "../../memory/ram_store.ts";
import { ramAgent, tempFolder } from "./agent.ts";
import { serveModel } from "./model_server.ts";

export const SEPTEMBER = "region,currency,amount\nnorth,EUR,100.5\nsouth,EUR,200\nnorth,EUR,31\nsouth,EUR,6\n";
export const OCTOBER = "region,currency,amount\nnorth,EUR,1000\nsouth,EUR,20.25\nnorth,EUR,3\nsouth,EUR,4\n";

export const textOf = ({ messages }) => messages.map(({ content }) => content ?? "").join("\n");

/** `script` is the queue of the model's replies. `open` gives an agent on the same home, which may read the folder. */
export function office(files = { "sales-09.csv": SEPTEMBER, "sales-10.csv": OCTOBER }) {
  const folder = tempFolder();
  const store = ramStore();
  const script = [];
  const server = serveModel(() => script.shift());
  const agents = [];
  const path = (name) => `${folder.path}/${name}`;
  const write = (name, text) => (Deno.writeTextFileSync(path(name), text), path(name));
  for (const [name, text] of Object.entries(files)) write(name, text);
  const model = { name: "scripted", baseUrl: server.baseUrl };

  async function open(options = {}) {
    const session = `s${agents.length}`;
    agents.push(await ramAgent({ store, session, model, grants: { read: [folder.path] }, ...options }));
    return agents.at(-1);
  }

  /** Runs a turn with these replies, and gives its first request as text. */
  async function ask(agent, prompt, ...replies) {
    const first = server.requests.length;
    script.push(...replies);
    const result = await agent.run(prompt);
    if (!result.ok || script.length) throw new Error(`The turn went otherwise: ${JSON.stringify({ result, script })}`);
    return textOf(server.requests[first]);
  }

  async function close() {
    for (const agent of agents) await agent.close();
    await server.close();
    folder[Symbol.dispose]();
  }
  return { folder: folder.path, store, script, server, path, write, open, ask, [Symbol.asyncDispose]: close };
}
