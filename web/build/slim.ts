/** What a visitor would download and never run, and tree shaking cannot see. The worker's build is left as it is. */
import type { Plugin } from "vite";
import { PARTS } from "../../core/guest/parts.ts";

/** Rewrites the modules whose path matches. The build fails if it changes none, as when a dependency has moved them. */
export function rewrite(path: RegExp, change: (code: string) => string): Plugin {
  let changed = false;
  return {
    name: `slim ${path}`,
    enforce: "pre",
    transform: {
      filter: { id: path },
      handler(code) {
        const slimmed = change(code);
        changed ||= slimmed !== code;
        return slimmed;
      },
    },
    buildEnd(error) {
      if (!error && !changed) this.error(`Nothing to leave out matches ${path} any more. Correct web/build/slim.ts.`);
    },
  };
}

/**
 * The two calls that core/model/remote/send.ts makes of the OpenAI client, around the SDK's own decoder of streams. The
 * real client brings every API, uploads, sign-in and retries with it, and no bundler can drop them.
 */
const OPENAI_CLIENT = `
  import { Stream } from "./core/streaming.mjs";
  export class OpenAI {
    constructor({ fetch }) {
      this.send = fetch;
    }
    async post(path, { body }) {
      const response = await this.send(path, { body: JSON.stringify(body) });
      return Stream.fromSSEResponse(response, new AbortController(), this);
    }
    async get(path) {
      return await (await this.send(path, {})).json();
    }
  }`;

/** Acorn has its own grammar of regular expressions and its own tables of Unicode. A browser knows both already. */
const ACORN_CHANGES: [RegExp, string][] = [
  [/^var scriptValuesAddedInUnicode[^]*?(?=^var Token = )/m, ""],
  [
    /var state = this\.regexpState[^]*?validateRegExpPattern\(state\);/,
    "try { new RegExp(pattern, flags) } catch (error) { this.raiseRecoverable(start, error.message) }",
  ],
  [/(?<=^var (nonASCIIidentifierStart|astralIdentifierStartCodes) = ).*/gm, "/\\p{ID_Start}/u;"],
  [/(?<=^var (nonASCIIidentifier|astralIdentifierCodes) = ).*/gm, "/[\\p{ID_Continue}\\u200c\\u200d]/u;"],
  [/(?<=^function isInAstralSet.*)\n[^]*?^\}/m, "return code > 0xffff && set.test(String.fromCodePoint(code)) }"],
];

/**
 * Vite adds its helper even when nothing is preloaded, and it would be an eighth of the first download. Each importer
 * gets its own stand-in, since a shared one would be a file of its own, and a second request.
 */
const NO_PRELOAD: Plugin = {
  name: "no preload",
  enforce: "pre",
  resolveId: { filter: { id: /vite\/preload-helper/ }, handler: (_, importer) => `\0no-preload${importer}.js` },
  load: { filter: { id: /no-preload/ }, handler: () => "export const __vitePreload = (load) => load();" },
};

/** Each build needs its own, since a rewrite remembers whether it has changed anything. */
export const slimming = (): Plugin[] => [
  rewrite(/\/openai\/client\.mjs$/, () => OPENAI_CLIENT),
  // A reply's stream is only ever read, once.
  rewrite(
    /\/openai\/core\/streaming\.mjs$/,
    (code) => code.replace(/^ {4}(static fromReadableStream|tee|toReadableStream)\(.*\{\n[^]*?^ {4}\}\n/gm, ""),
  ),
  ...ACORN_CHANGES.map(([from, to]) => rewrite(/\/acorn\.mjs$/, (code) => code.replace(from, to))),
  // Only the lexer is used. The statements that end the file hang the HTML renderer on one function, which keeps it all.
  rewrite(
    /\/marked\.esm\.js$/,
    (code) => code.replace(/^([^]*)var [\w$]+=new [\w$]+;function [^]*export\{.*?([\w$]+ as Lexer).*/, "$1export{$2};"),
  ),
  NO_PRELOAD,
  // Outside the worker, only the names that the guest's parts provide are read.
  rewrite(
    /\/core\/guest\/parts\.ts$/,
    () => `export const PARTS = ${JSON.stringify(PARTS.map(({ provides }) => ({ provides })))};`,
  ),
];
