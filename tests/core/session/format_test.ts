/** Sessions as each released format stored them. The fixtures are never made again; their model was scripted. */
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { FORMAT } from "../../../memory/transcript/format.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { diskStore } from "../../../repl/host/disk_store.ts";
import { ramAgent, valueOf } from "../../support/agent.ts";

const HEAP =
  "({ id: orderId(), rows, lines, size: text.length, raw, when, dice, uuid, price, stage, four: double(2) })";

for (let format = 1; format <= FORMAT; format++) {
  Deno.test(`a home and an export of format ${format} open whole`, async () => {
    const folder = fileURLToPath(new URL(`../../fixtures/session-${format}/`, import.meta.url));
    await using stored = await ramAgent({ store: ramStore(diskStore(folder)) });
    await using imported = await ramAgent();
    await imported.import(await Deno.readTextFile(folder + "export.json"));
    for (const agent of [stored, imported]) {
      assert.deepEqual(await valueOf(agent, HEAP), JSON.parse(await Deno.readTextFile(folder + "heap.json")));
      assert.equal(await valueOf(agent, "counter.next().value"), 1);
      assert.deepEqual(agent.runtime.session.path.filter(({ about }) => about), []);
    }
  });
}
