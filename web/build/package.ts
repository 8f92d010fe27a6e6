/** What the npm package holds beside the embeddable files, and its tarball. The root package.json describes it. */
import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { createTar, type TarFileInput } from "nanotar";
import manifest from "../../package.json" with { type: "json" };
import { bundle, ROOT } from "./bundle.ts";

const ENGINE = "@jitl/quickjs-wasmfile-release-sync";
/** A build for Deno does not follow workers by itself. */
const SQLITE_WORKER = "core/capabilities/table/database/sqlite_worker.ts";
const QUIET = { info() {}, warn() {}, error: console.error };

/**
 * The command and the library for Deno, as one flat folder: see repl/host/locations.ts. The element and the playground
 * must be built in `dist` already. The element's folder has to work alone, so it keeps the files that they all share.
 */
export async function buildDeno(dist: string): Promise<void> {
  const outDir = join(dist, "deno");
  const shared = readdirSync(join(dist, "embed/assets")).map((name) => `../embed/assets/${name}`);
  const wasm = new URL(import.meta.resolve(`${ENGINE}/wasm`));
  await bundle({
    // As in repl/host/locations.ts, the engine for browsers starts faster. Other packages must keep theirs for Node.
    resolve: {
      alias: { [`${ENGINE}/emscripten-module`]: fileURLToPath(new URL("emscripten-module.browser.mjs", wasm)) },
    },
    // Vite would name an asset by its path on a server.
    experimental: { renderBuiltUrl: (file) => ({ runtime: `new URL(${JSON.stringify(file)}, import.meta.url).href` }) },
    ssr: { noExternal: true, external: Object.keys(manifest.peerDependencies) },
    build: {
      ssr: true,
      outDir,
      license: { fileName: "licenses.md" },
      rolldownOptions: {
        input: ["repl/main.ts", "repl/mod.ts", "repl/host/isolate_main.ts", "repl/standalone.ts", SQLITE_WORKER],
        output: { chunkFileNames: "[name]-[hash].js" },
      },
    },
  }, shared);
  await Deno.copyFile(wasm, join(outDir, "quickjs.wasm"));
  await storePlayground(join(dist, "playground"), join(outDir, "playground"), shared.map((path) => `../${path}`));
}

/** Keeps the playground as repl/host/playground_files.ts reads it. An asset's name holds the hash of its content. */
async function storePlayground(playground: string, outDir: string, shared: string[]): Promise<void> {
  const names = readdirSync(playground, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(playground, name)).isFile()).map((name) => name.replaceAll("\\", "/"));
  const paths: Record<string, string> = {};
  for (const name of names.sort()) {
    const copy = shared.find((path) => basename(path) === basename(name).replace(/\.packed\.js$/, ".packed"));
    paths[name] = copy ?? `${name}.gz`;
    if (copy) continue;
    await Deno.mkdir(dirname(join(outDir, name)), { recursive: true });
    await Deno.writeFile(join(outDir, paths[name]), gzipSync(await Deno.readFile(join(playground, name))));
  }
  await Deno.writeTextFile(join(outDir, "paths.json"), JSON.stringify(paths));
}

/** The proxy without its types, for hosts that take JavaScript only. */
export async function buildProxy(outDir: string): Promise<void> {
  await bundle({ build: { ssr: "web/proxy.ts", outDir, emptyOutDir: false } });
}

export async function buildTypes(outDir: string): Promise<void> {
  const { dts } = await import("rolldown-plugin-dts");
  await bundle({
    oxc: false,
    plugins: dts({ cwd: ROOT, dtsOnly: true, tsconfig: "web/build/declarations.json", logger: QUIET }),
    build: {
      ssr: true,
      outDir,
      rolldownOptions: {
        input: { deno: "repl/mod.ts", browser: "web/mod.ts", element: "web/element/lambkin.ts", proxy: "web/proxy.ts" },
        output: { chunkFileNames: "[name]-[hash].js" },
      },
    },
  });
}

/** Packs the files that package.json lists, the same bytes for the same source, and gives its path. `dist` stands for dist/. */
export async function pack(dist: string): Promise<string> {
  // `prepare` builds an install from git. Here it would only make npm warn of an install script.
  const data = JSON.stringify({ ...manifest, scripts: undefined }, null, 2);
  const attrsOf = (name: string) => ({ mode: name === manifest.bin.lambkin ? "755" : "644", mtime: Date.UTC(2000, 0) });
  const entries: TarFileInput[] = [{ name: "package/package.json", data, attrs: attrsOf("package.json") }];
  async function add(name: string): Promise<void> {
    const path = name.startsWith("dist/") ? join(dist, name.slice("dist/".length)) : join(ROOT, name);
    const found = await Deno.stat(path).catch(() => undefined);
    if (found?.isDirectory) {
      const names = (await Array.fromAsync(Deno.readDir(path))).map((entry) => `${name}/${entry.name}`);
      for (const inner of names.sort()) await add(inner);
    } else if (found) {
      entries.push({ name: `package/${name}`, data: await Deno.readFile(path), attrs: attrsOf(name) });
    }
  }
  for (const name of ["LICENSE", "README.md", ...manifest.files]) await add(name);
  const tarball = join(dist, `${manifest.name}-${manifest.version}.tgz`);
  // An archive must end in two empty blocks, and nanotar does not always leave room for them.
  await Deno.writeFile(tarball, gzipSync(Buffer.concat([createTar(entries), new Uint8Array(1024)])));
  return tarball;
}
