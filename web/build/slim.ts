/** What a visitor would download and never run, and tree shaking cannot see. The worker's build is left as it is. */
import type { Plugin } from "vite";
import { PARTS } from "../../core/guest/parts.ts";

/** Rewrites the modules whose path matches. The build fails if it changes none, as when a dependency has moved them. */
export function rewrite(path: RegExp, change: (code: string) => string): Plugin {
  let changed = false;
  return {
    name: `slim ${path}`,
    enforce: "pre",
    transform(code, id) {
      const slimmed = path.test(id) ? change(code) : code;
      if (slimmed === code) return null;
      changed = true;
      return slimmed;
    },
    buildEnd(error) {
      if (!error && !changed) this.error(`Nothing to leave out matches ${path} any more. Correct web/build/slim.ts.`);
    },
  };
}

/** Leaves an empty class for each class or function that a module exports. Calling one as a function throws. */
function emptied(code: string): string {
  const names = [...code.matchAll(/^export (?:class|function|async function) (\w+)/gm)].map(([, name]) => name);
  return names.length ? names.map((name) => `export class ${name} {}`).join("\n") : code;
}

export const SLIMMING: Plugin[] = [
  // The OpenAI client makes an object for each of its APIs, so no bundler can drop them, and they are most of its size.
  // Lambkin calls only the client's own `post` and `get`, with a key, JSON and no query.
  ...["resources/", "auth/", "core/pagination", "internal/qs/stringify", "internal/to-file"]
    .map((part) => rewrite(new RegExp(`/openai/${part}`), emptied)),
  // Its functions check every request; its class, which ends the file, serves only a sign-in by certificate.
  rewrite(/\/x509-workload-identity-auth\.mjs$/, (code) => code.replace(/^(export class \w+)[^]*/m, "$1 {}")),
  // Vite adds this even when nothing is preloaded, and it would be an eighth of the first download.
  rewrite(/vite\/preload-helper/, () => "export const __vitePreload = (load) => load();"),
  // Outside the worker, only the names that the guest's parts provide are read.
  rewrite(
    /\/core\/guest\/parts\.ts$/,
    () => `export const PARTS = ${JSON.stringify(PARTS.map(({ provides }) => ({ provides })))};`,
  ),
];
