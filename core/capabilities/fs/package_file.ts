import { LambkinError } from "../../../memory/errors.ts";

/**
 * A file that comes with a library, such as its WASM. Pass `import.meta.resolve` of its name, written out in place: a
 * build finds that call, and puts a gzipped copy among its own files (web/build/package_files.ts).
 */
export async function packageFile(url: string): Promise<Uint8Array<ArrayBuffer>> {
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) {
    throw new LambkinError("not_available", `A part of Lambkin did not load: ${url}. Try again when it is in reach.`);
  }
  const blob = await response.blob();
  const unpacked = url.endsWith(".packed") ? blob.stream().pipeThrough(new DecompressionStream("gzip")) : blob;
  return await new Response(unpacked).bytes();
}
