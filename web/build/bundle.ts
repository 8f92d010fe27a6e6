import { resolve } from "node:path";
import { build, type InlineConfig, mergeConfig, type Rolldown } from "vite";
import { packageFiles } from "./package_files.ts";

export const ROOT: string = resolve(import.meta.dirname!, "../..");

/**
 * One Vite build. Nothing is lowered to older syntax: guest code travels as text, and could not reach a helper.
 * `shared` is as for `packageFiles`.
 */
export async function bundle(config: InlineConfig, shared?: string[]): Promise<Rolldown.RolldownOutput["output"]> {
  const common: InlineConfig = {
    root: ROOT,
    base: "./",
    configFile: false,
    envDir: false,
    publicDir: false,
    logLevel: "error",
    oxc: { target: "esnext", jsx: { runtime: "automatic", importSource: "preact" } },
    plugins: [packageFiles(shared)],
    worker: { format: "es", plugins: () => [packageFiles()] },
    build: {
      target: "esnext",
      emptyOutDir: true,
      reportCompressedSize: false,
      rolldownOptions: { preserveEntrySignatures: "allow-extension" },
    },
  };
  return (await build(mergeConfig(common, config)) as Rolldown.RolldownOutput).output;
}
