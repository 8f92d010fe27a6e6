import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import type { Plugin } from "vite";

const REQUEST = /(?<=packageFile\(\s*)import\.meta\.resolve\("([^"]+)"\)/g;

/**
 * Copies into a build the files that `packageFile` loads. They are gzipped, since the npm package holds several builds,
 * under a name that no server will unpack on the way.
 */
export function packageFiles(): Plugin {
  return {
    name: "package files",
    enforce: "pre",
    config: () => ({ build: { ssrEmitAssets: true } }),
    transform(code, id) {
      if (id.includes("node_modules") || !code.includes("packageFile(")) return null;
      return code.replace(REQUEST, (_, name: string) => {
        const source = gzipSync(readFileSync(new URL(import.meta.resolve(name))));
        return `import.meta.ROLLUP_FILE_URL_${
          this.emitFile({ type: "asset", name: `${basename(name)}.packed`, source })
        }`;
      });
    },
    // The library's own reference to its WASM is never used, and would bring in a second copy.
    load(id) {
      if (!/@embedpdf\/pdfium\/dist\/index[.\w]*\.js$/.test(id)) return null;
      return readFileSync(id, "utf8").replace("new URL('pdfium.wasm', import.meta.url).href", '"pdfium.wasm"');
    },
  };
}
