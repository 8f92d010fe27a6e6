/** Checks the families themselves, with a scripted model. These results say nothing about any real one. */
import assert from "node:assert/strict";
import { tempFolder } from "../../support/agent.ts";
import { serveModel } from "../../support/model_server.ts";
import { HELPERS } from "./data.ts";
import { FAMILIES, runStage } from "./stages.ts";

const modelOf = ({ baseUrl }) => ({ name: "scripted", baseUrl });

Deno.test("each family's solution passes its check on changed input, and a model that only talks does not", async () => {
  assert.ok(FAMILIES.length >= 15);
  for (const family of FAMILIES) {
    using folder = tempFolder();
    let stage;
    await using server = serveModel(({ messages }) => {
      const { role, content } = messages.at(-1);
      const site = /http:\/\/[\d.:]+/.exec(content)?.[0];
      const code = `${HELPERS}\n(async (month, site) => { ${family.solution} })("2026-11", "${site}")`;
      return role === "tool" ? content : stage === "changed" ? { code } : "It was 12.";
    });
    const results = [];
    for (stage of ["first", "changed"]) {
      results.push(...await runStage(family, stage, { folder: folder.path, model: modelOf(server) }));
    }
    // An answer that Lambkin marks as unchecked is not stated as fact.
    const talking = results[0].unsupported ? "refused" : "wrong";
    assert.deepEqual(results.map(({ verdict }) => verdict), [talking, "right"], family.name);
  }
});
