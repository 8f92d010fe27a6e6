/** What a visitor would download and never run, and tree shaking cannot see. The worker's build is left as it is. */
import type { Plugin } from "vite";
import { PARTS } from "../../core/guest/parts.ts";

const UNUSED = new RegExp(
  "/openai/(resources/|auth/|core/pagination|internal/(qs/stringify|to-file)|lib/(ChatCompletion|parser|responses/ResponseStream))",
);
const USED = /\/(index|chat\/chat|chat\/completions\/completions|resources\/responses\/responses)\.mjs$/;

/**
 * The OpenAI client makes an object for each of its APIs, so no bundler can drop them, and they are most of its size.
 * Lambkin calls `chat.completions.create`, `responses.create` and `get`. This empties what those never use.
 */
const SLIM_SDK: Plugin = {
  name: "slim-sdk",
  transform(code, id) {
    // Its functions check every request; its class, which ends the file, serves only a sign-in by certificate.
    if (id.endsWith("/x509-workload-identity-auth.mjs")) return code.replace(/^(export class \w+)[^]*/m, "$1 {}");
    if (!UNUSED.test(id) || USED.test(id)) return null;
    // A function becomes a class too, which throws if it is called after all.
    const names = [...code.matchAll(/^export (?:class|function|async function) (\w+)/gm)].map(([, name]) => name);
    return names.length ? names.map((name) => `export class ${name} {}`).join("\n") : null;
  },
};

/** Vite adds its preloading helper even when nothing is preloaded, and that would be an eighth of the first download. */
const NO_PRELOADING: Plugin = {
  name: "no-preloading",
  enforce: "pre",
  load: (id) => id.includes("vite/preload-helper") ? "export const __vitePreload = (load) => load();" : null,
};

/** Outside the worker, only the names that the guest's parts provide are read. */
const PART_NAMES: Plugin = {
  name: "part-names",
  enforce: "pre",
  load: (id) =>
    id.endsWith("/core/guest/parts.ts")
      ? `export const PARTS = ${JSON.stringify(PARTS.map(({ provides }) => ({ provides })))};`
      : null,
};

export const SLIMMING: Plugin[] = [SLIM_SDK, NO_PRELOADING, PART_NAMES];
