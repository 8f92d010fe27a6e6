/** `import(…)`: fetches a module and all that it imports, as one result, so that replay needs no network. */
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import type { Store } from "../../../memory/store.ts";
import type { Action, Call } from "../../capability.ts";
import { readConfig } from "../../config.ts";
import { limitError, MB } from "../../limits.ts";
import { linkModule } from "../../sandbox/compile/modules.ts";
import { textArgument } from "../arguments.ts";
import { download, hopTo, intentOf } from "./http.ts";

const DEFAULT_CDN = "https://cdn.jsdelivr.net/npm/{name}/+esm";
const MAX_MODULES = 1000, AT_ONCE = 8;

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

/** `from` is the module that names it, if the snippet does not. */
function locate(specifier: string, cdn: string, from?: URL): string {
  if (isBuiltIn(specifier)) return specifier;
  const where = from ? `${from} imports` : "Cannot import";
  const instead = NODE_MODULES.find(([names]) => names.test(specifier.replace(/^node:|\/.*/g, "")))?.[1];
  if (instead || specifier.startsWith("node:")) {
    const remedy = from ? "Use a library that runs in browsers." : instead ?? "help() lists what there is.";
    throw refusal(`${where} ${specifier}, a part of Node, which is not here. ${remedy}`);
  }
  if (/^\.{0,2}\//.test(specifier)) {
    if (from || globalThis.location) return hopTo(specifier, {}, from?.href).url.href;
    throw refusal(`${where} ${specifier}: modules come from a URL or a package name. For a script, eval its fs.read.`);
  }
  if (/^(?!npm:)[a-z]+:/i.test(specifier)) return hopTo(specifier).url.href;
  const name = specifier.replace(/^npm:/, "");
  const template = cdn.includes("{name}") ? cdn : cdn.replace(/[^/=]$/, "$&/") + "{name}";
  return hopTo(template.replace("{name}", () => name)).url.href;
}

/** Where the address of the CDN is found. */
export interface ImportSource {
  readonly store: Store;
  readonly options: { cdn?: string };
}

export async function planImport(
  { store, options }: ImportSource,
  [specifier]: unknown[],
  call: Call,
): Promise<Action> {
  const { resultMb } = call.limits;
  const cdn = options.cdn ?? (await readConfig(store)).cdn ?? DEFAULT_CDN;
  const entry = locate(textArgument(specifier, "The module"), cdn), sources: Record<string, string> = {};
  if (isBuiltIn(entry)) return { summary: `import ${entry}`, run: () => ({ entry, sources }) };
  const seen = new Set([entry]), waiting = [entry];
  const intentFor = (name: string) => ({ ...intentOf(hopTo(name), call), summary: `import ${name}` });
  let size = 0;

  async function load(name: string): Promise<void> {
    if (name !== entry) await call.authorize(intentFor(name));
    const { url, bytes } = await download(hopTo(name), call);
    size += bytes.length;
    if (size > resultMb * MB) {
      throw limitError(call.limits, "resultMb", (limit) => `${entry} with its imports is past ${limit}.`);
    }
    const { source, imports } = link(new TextDecoder().decode(bytes), url, cdn);
    sources[name] = source;
    for (const next of imports) {
      if (seen.has(next) || isBuiltIn(next)) continue;
      seen.add(next);
      waiting.push(next);
    }
    if (seen.size > MAX_MODULES) throw refusal(`${entry} imports over ${MAX_MODULES} modules. Use a bundled build.`);
  }

  return {
    ...intentFor(entry),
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

function link(text: string, url: URL, cdn: string): ReturnType<typeof linkModule> {
  try {
    return linkModule(text, (specifier) => locate(specifier, cdn, url));
  } catch (error) {
    if (error instanceof LambkinError) throw error;
    const notAModule = (what: string) => refusal(`${url} is not an ES module: ${what}.`);
    if (/^\s*</.test(text)) throw notAModule("it is a web page");
    throw notAModule(/^\s*\{\s*"/.test(text) ? "it is JSON; use fetch" : messageOf(error));
  }
}
