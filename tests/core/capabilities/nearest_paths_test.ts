import assert from "node:assert/strict";
import { storeFiles } from "../../../core/capabilities/fs/store_files.ts";
import { nearestPaths } from "../../../core/capabilities/fs/nearest_paths.ts";
import { ramStore } from "../../../memory/ram_store.ts";

Deno.test("the nearest paths are those with a like name, in folders that may be read", async () => {
  const files = storeFiles(ramStore(), "files");
  const paths = ["data/Sales 2026.csv", "data/sales.xlsx", "data/costs.csv", "private/sales.csv", "logs/app.log"];
  for (const path of paths) await files.write(files.resolve(path), new Uint8Array(1));
  const call = { isGranted: ({ resource }) => Promise.resolve(resource !== "private") };
  const near = (path) => nearestPaths(files, files.resolve(path), { ...call, evaluation: {} });
  assert.deepEqual(await near("sales.csv"), ["data/sales.xlsx", "data/Sales 2026.csv"]);
  assert.deepEqual(await near("path/to/app.log"), ["logs/app.log"]);
  assert.deepEqual(await near("data/cost.csv"), ["data/costs.csv"]);
  assert.deepEqual(await near("holidays.csv"), []);
});
