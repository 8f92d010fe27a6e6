import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import type { Plugin } from "vite";

const REQUEST = /(?<=packageFile\(\s*)import\.meta\.resolve\("([^"]+)"\)/g;
const SQLITE = /@sqlite\.org\/sqlite-wasm\/dist\/sqlite3-[\w-]+\.mjs$/;
const PDFIUM = /@embedpdf\/pdfium\/dist\/index[.\w]*\.js$/;
/** Several builds hold the same files. */
const packed = new Map<string, Uint8Array>();

/**
 * Copies into a build the files that `packageFile` loads. They are gzipped, under a name that no server will unpack on
 * the way. One that is among `shared`, the files of another build by their paths from this one, is loaded from there.
 */
export function packageFiles(shared: string[] = []): Plugin {
  return {
    name: "package files",
    enforce: "pre",
    config: () => ({ build: { ssrEmitAssets: true } }),
    transform: {
      filter: { id: { exclude: /node_modules/ }, code: "packageFile(" },
      handler(code) {
        return code.replace(REQUEST, (_, name: string) => {
          const copy = shared.find((path) =>
            basename(path).startsWith(`${basename(name)}-`) && path.endsWith(".packed")
          );
          if (copy) return `import.meta.resolve(${JSON.stringify(copy)})`;
          if (!packed.has(name)) packed.set(name, gzipSync(readFileSync(new URL(import.meta.resolve(name)))));
          const asset = this.emitFile({ type: "asset", name: `${basename(name)}.packed`, source: packed.get(name)! });
          return `import.meta.ROLLUP_FILE_URL_${asset}`;
        });
      },
    },
    // A library's own references to its WASM and its workers are never used, and would bring in second copies.
    load: {
      filter: { id: [SQLITE, PDFIUM] },
      handler(id) {
        const code = readFileSync(id, "utf8");
        if (SQLITE.test(id)) return code.replace(/new URL\(("sqlite3[\w.-]+"), import\.meta\.url\)/g, "new URL($1)");
        return code.replace("new URL('pdfium.wasm', import.meta.url).href", '"pdfium.wasm"');
      },
    },
  };
}
