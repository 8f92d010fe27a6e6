import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import type { Plugin } from "vite";

const REQUEST = /(?<=packageFile\(\s*)import\.meta\.resolve\("([^"]+)"\)/g;

/**
 * Copies into a build the files that `packageFile` loads. They are gzipped, under a name that no server will unpack on
 * the way. One that is among `shared`, the files of another build by their paths from this one, is loaded from there.
 */
export function packageFiles(shared: string[] = []): Plugin {
  return {
    name: "package files",
    enforce: "pre",
    config: () => ({ build: { ssrEmitAssets: true } }),
    transform(code, id) {
      if (id.includes("node_modules") || !code.includes("packageFile(")) return null;
      return code.replace(REQUEST, (_, name: string) => {
        const copy = shared.find((path) => basename(path).startsWith(`${basename(name)}-`) && path.endsWith(".packed"));
        if (copy) return `import.meta.resolve(${JSON.stringify(copy)})`;
        const source = gzipSync(readFileSync(new URL(import.meta.resolve(name))));
        return `import.meta.ROLLUP_FILE_URL_${
          this.emitFile({ type: "asset", name: `${basename(name)}.packed`, source })
        }`;
      });
    },
    // A library's own references to its WASM and its workers are never used, and would bring in second copies.
    load(id) {
      if (/@sqlite\.org\/sqlite-wasm\/dist\/sqlite3-[\w-]+\.mjs$/.test(id)) {
        return readFileSync(id, "utf8").replace(/new URL\(("sqlite3[\w.-]+"), import\.meta\.url\)/g, "new URL($1)");
      }
      if (!/@embedpdf\/pdfium\/dist\/index[.\w]*\.js$/.test(id)) return null;
      return readFileSync(id, "utf8").replace("new URL('pdfium.wasm', import.meta.url).href", '"pdfium.wasm"');
    },
  };
}
