/** `import(…)`: fetches a module and all that it imports, as one result, so that replay needs no network. */
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { type Store, toText } from "../../../memory/store.ts";
import type { Action, Call, Capability, Intent } from "../../capability.ts";
import { readConfig } from "../../config.ts";
import { limitError, MB } from "../../limits.ts";
import { linkModule } from "../../sandbox/compile/modules.ts";
import { textArgument } from "../arguments.ts";
import { download, hopTo, intentOf } from "./http.ts";

const DEFAULT_CDN = "https://cdn.jsdelivr.net/npm/{name}/+esm";
const MAX_MODULES = 1000;
const AT_ONCE = 8;
/** Starts the name of a module that is a file. */
const LOCAL = "local:";

const NODE_MODULES: [names: RegExp, instead: string][] = [
  [/^(fs|readline)$/, "Use the global fs: fs.read, fs.lines, fs.write and fs.list."],
  [/^path$/, "Paths are plain strings with forward slashes."],
  [/^(https?|http2|net|tls|dns|dgram)$/, "Use fetch."],
  [/^child_process$/, "Use exec(program, args), if help() lists it."],
  [/^crypto$/, "Use the global crypto: randomUUID, getRandomValues and subtle.digest."],
  [/^(url|querystring)$/, "Use URL and URLSearchParams."],
  [/^(os|process|util|stream|zlib|vm|module|timers|worker_threads|perf_hooks)$/, "help() lists what there is."],
];

const refusal = (message: string) => new LambkinError("bad_module", message);
const isBuiltIn = (specifier: string) => specifier.startsWith("lambkin:");

const isLocal = (name: string) => name.startsWith(LOCAL);
/** A local module's path, or another's address. */
const placeOf = (name: string) => isLocal(name) ? name.slice(LOCAL.length).replace(/\?[^?]*$/, "") : name;

interface Origins {
  cdn: string;
  evalId: string;
}

/** The engine keeps a module by its name. With the eval's id in that, a later eval gets the file as it is then. */
function localName(path: string, { evalId }: Origins): string {
  const names: string[] = [];
  for (const name of path.split("/")) {
    if (name === ".." && names.at(-1) && names.at(-1) !== "..") names.pop();
    else if (name !== ".") names.push(name);
  }
  return `${LOCAL}${names.join("/")}?${evalId}`;
}

/** `from` is the module that names it, if the snippet does not. In a page, a snippet's path is one of the site's. */
function locate(specifier: string, origins: Origins, from?: string): string {
  const { cdn } = origins;
  if (isBuiltIn(specifier)) return specifier;
  if (isLocal(specifier) && !from) return localName(placeOf(specifier), origins);
  const where = from ? `${placeOf(from)} imports` : "Cannot import";
  const instead = NODE_MODULES.find(([names]) => names.test(specifier.replace(/^node:|\/.*/g, "")))?.[1];
  if (instead || specifier.startsWith("node:")) {
    const remedy = from ? "Use a library that runs in browsers." : instead ?? "help() lists what there is.";
    throw refusal(`${where} ${specifier}, a part of Node, which is not here. ${remedy}`);
  }
  if (/^\.{0,2}\//.test(specifier)) {
    if (from ? !isLocal(from) : globalThis.location) return hopTo(specifier, {}, from).url.href;
    const folder = from && specifier[0] !== "/" ? placeOf(from).replace(/[^/]*$/, "") : "";
    return localName(folder + specifier, origins);
  }
  if (/^(?!npm:)[a-z]+:/i.test(specifier)) return hopTo(specifier).url.href;
  const name = specifier.replace(/^npm:/, "");
  const template = cdn.includes("{name}") ? cdn : cdn.replace(/[^/=]$/, "$&/") + "{name}";
  return hopTo(template.replace("{name}", () => name)).url.href;
}

/** Where the address of the CDN is found, and the function that reads files. */
export interface ImportSource {
  readonly store: Store;
  readonly options: { cdn?: string };
  readonly capabilities: ReadonlyMap<string, Capability>;
}

export async function planImport(
  { store, options, capabilities }: ImportSource,
  [specifier]: unknown[],
  call: Call,
): Promise<Action> {
  const { resultMb } = call.limits;
  const cdn = options.cdn ?? (await readConfig(store)).cdn ?? DEFAULT_CDN;
  const origins = { cdn, evalId: call.evaluation.id };
  const entry = locate(textArgument(specifier, "The module"), origins);
  const sources: Record<string, string> = {};
  if (isBuiltIn(entry)) return { summary: `import ${entry}`, run: () => ({ entry, sources }) };
  const seen = new Set([entry]);
  const waiting = [entry];
  let size = 0;

  /** `read` gives a module's bytes, and its name after any redirects. */
  async function planModule(
    name: string,
  ): Promise<Intent & { read(): Promise<{ url: URL | string; bytes: Uint8Array }> }> {
    const summary = `import ${placeOf(name)}`;
    if (!isLocal(name)) return { ...intentOf(hopTo(name), call), summary, read: () => download(hopTo(name), call) };
    const action = await capabilities.get("fs.bytes")?.plan([placeOf(name)], call);
    if (!action) throw refusal(`Cannot import ${placeOf(name)}: there are no files here. Use a URL or a package name.`);
    return {
      summary,
      access: action.access,
      read: async () => ({ url: name, bytes: await action.run() as Uint8Array }),
    };
  }
  const first = await planModule(entry);

  async function load(name: string): Promise<void> {
    const planned = name === entry ? first : await planModule(name);
    if (name !== entry) await call.authorize(planned);
    const { url, bytes } = await planned.read();
    size += bytes.length;
    if (size > resultMb * MB) {
      throw limitError(call.limits, "resultMb", (limit) => `${placeOf(entry)} with its imports is past ${limit}.`);
    }
    const { source, imports } = link(toText(bytes), String(url), origins);
    sources[name] = source;
    for (const next of imports) {
      if (seen.has(next) || isBuiltIn(next)) continue;
      seen.add(next);
      waiting.push(next);
    }
    if (seen.size > MAX_MODULES) {
      throw refusal(`${placeOf(entry)} imports over ${MAX_MODULES} modules. Use a bundled build.`);
    }
  }

  return {
    ...first,
    async run() {
      while (waiting.length) {
        // All of them end before the call does, so that none asks the user after its eval is over.
        const loaded = await Promise.allSettled(waiting.splice(0, AT_ONCE).map(load));
        for (const one of loaded) if (one.status === "rejected") throw one.reason;
      }
      return { entry, sources };
    },
  };
}

function link(text: string, name: string, origins: Origins): ReturnType<typeof linkModule> {
  try {
    return linkModule(text, (specifier) => locate(specifier, origins, name));
  } catch (error) {
    if (error instanceof LambkinError) throw error;
    const notAModule = (what: string) => refusal(`${placeOf(name)} is not an ES module: ${what}.`);
    if (/^\s*</.test(text)) throw notAModule("it is a web page");
    throw notAModule(/^\s*\{\s*"/.test(text) ? "it is JSON; use fetch" : messageOf(error));
  }
}
