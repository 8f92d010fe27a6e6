import { LambkinError } from "../../memory/errors.ts";
import { checkSettings } from "./check_settings.ts";
import { type Endpoint, type KeySources, resolveEndpoint, splitNames } from "./endpoint.ts";
import { withFallback } from "./fallback.ts";
import type { Model, ModelSettings } from "./model.ts";
import { stoppingLoops } from "./repetition.ts";

interface OpenModelOptions extends KeySources {
  /** Opens `local:NAME`. For plain `local` the name is empty. */
  local?: (name: string) => Model;
}

/** A list, or names with commas between them, is a fallback list. Nothing is loaded or sent before the first `ask`. */
export function openModel(settings: ModelSettings | ModelSettings[], options: OpenModelOptions = {}): Model {
  const { local } = options;
  const given = [settings].flat();
  given.forEach(checkSettings);
  const list = given.flatMap(splitNames);
  if (!list.length) throw new LambkinError("bad_model", "The list of models is empty. Name at least one.");
  let first: Endpoint | undefined;
  const models = list.map((entry) => {
    const localName = entry.name?.match(/^local(?::(.*))?$/);
    if (localName && local) return local(localName[1] ?? "");
    if (localName) throw new LambkinError("bad_model", "No local model can run here. Name a provider or a base URL.");
    const endpoint = resolveEndpoint(entry, options, first);
    first ??= endpoint;
    return remoteModel(endpoint);
  });
  return stoppingLoops(models.length === 1 ? models[0] : withFallback(models));
}

/** Sends one short request with the tool on offer. Resolves to the name of the model that answered. */
export async function testConnection(
  settings: ModelSettings | ModelSettings[],
  { signal, ...options }: OpenModelOptions & { signal: AbortSignal },
): Promise<string> {
  const model = openModel(settings, options);
  try {
    const reply = await model.ask([
      { role: "system", text: "This is a connection test." },
      { role: "user", text: "Say OK." },
    ], { tool: true, signal });
    return reply.model;
  } finally {
    await model.close?.();
  }
}

function remoteModel(endpoint: Endpoint): Model {
  let client: Model | undefined;
  return {
    get name() {
      return (client ?? endpoint).name;
    },
    get contextTokens() {
      return (client ?? endpoint).contextTokens;
    },
    get lastRequest() {
      return client?.lastRequest;
    },
    async ask(messages, options) {
      const { Client } = await import("./remote/client.ts");
      client ??= new Client(endpoint);
      return await client.ask(messages, options);
    },
  };
}
