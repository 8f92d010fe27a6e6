export async function writeTable(rows: unknown, name: string): Promise<Uint8Array<ArrayBuffer>> {
  const { default: Papa } = await import("papaparse");
  return new TextEncoder().encode(name.endsWith(".json") ? JSON.stringify(rows) : Papa.unparse(rows as unknown[]));
}
