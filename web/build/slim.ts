/** What a visitor would download and never run, and tree shaking cannot see. The worker's build is left as it is. */
import type { Plugin } from "vite";
import { PARTS } from "../../core/guest/parts.ts";

const UNUSED = /\/openai\/(resources\/|auth\/|lib\/(ChatCompletion\w+|responses\/ResponseStream)\.mjs)/;
const USED = /\/(index|chat\/chat|chat\/completions\/completions|resources\/responses\/responses)\.mjs$/;

/**
 * The OpenAI client makes an object for each of its APIs, so no bundler can drop them, and they are most of its size.
 * Lambkin calls `chat.completions.create`, `responses.create` and `get`. This empties the classes that those never use.
 */
const SLIM_SDK: Plugin = {
  name: "slim-sdk",
  transform(code, id) {
    // Its functions check every request; its class, which ends the file, serves only a sign-in by certificate.
    if (id.endsWith("/x509-workload-identity-auth.mjs")) return code.replace(/^(export class \w+)[^]*/m, "$1 {}");
    if (!UNUSED.test(id) || USED.test(id)) return null;
    const classes = code.match(/^export class \w+/gm);
    return classes && classes.map((head) => `${head} {}`).join("\n");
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
