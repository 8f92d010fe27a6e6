/**
 * jschardet without its language models, which are 1 MB and take up to 200 ms to unpack. They rank code pages and name
 * a text's language. Lambkin asks about one code page and no language, so its answers stay the same, except for a file
 * whose only bytes outside ASCII are half a UTF-8 character at its very end: that is read as Windows-1252.
 */
import { fileURLToPath } from "node:url";
import type { Plugin } from "vite";

const STAND_INS = {
  ART_LANGUAGE: "undefined",
  fillLanguages: "(_, results) => results",
  postprocessResults: "(_, results) => results",
  scoreCandidates: "() => []",
};

export const SMALL_DETECTOR: Plugin = {
  name: "small detector",
  enforce: "pre",
  // Its file for browsers is a bundle, from which nothing can be left out.
  resolveId: { filter: { id: /^jschardet$/ }, handler: (id) => fileURLToPath(import.meta.resolve(id)) },
  transform: {
    filter: { id: /\/jschardet\/build\/pipeline\/orchestrator\.js$/ },
    handler(code) {
      for (const [name, value] of Object.entries(STAND_INS)) {
        const line = new RegExp(`^import \\{ ${name} \\}.*`, "m");
        if (!line.test(code)) this.error(`jschardet no longer imports ${name}. Correct web/build/small_detector.ts.`);
        code = code.replace(line, `const ${name} = ${value};`);
      }
      return code;
    },
  },
};
