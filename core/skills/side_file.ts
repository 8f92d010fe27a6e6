/** A large file of a published site, as the script that web/publish/from_disk.ts loads. */
export function sideFile(bytes: Uint8Array): string {
  return `document.currentScript.dataset.url = "data:application/wasm;base64,${bytes.toBase64()}";\n`;
}
