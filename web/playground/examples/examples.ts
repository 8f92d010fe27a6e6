/** What runs with no model: a bundled skill on made-up statements, and a recording of a real model. */
import { play, recordedModels } from "../../../core/demo/recording.ts";
import type { Runtime } from "../../../core/runtime.ts";
import { importSkills } from "../../../memory/skills/share.ts";
import { recordingPaceMs } from "../../ui/pace.ts";
import type { Playground } from "../playground.ts";
// @ts-types="../../text.d.ts"
import skill from "./spending_report.js?raw";
import { statement } from "./statements.ts";

const SKILL = "spendingReport";

/** An example never adds to a conversation that has begun. */
async function emptySession(playground: Playground, name: string): Promise<Runtime> {
  const { runtime } = playground;
  playground.showConversation();
  playground.putAway(...playground.attached);
  if (runtime?.session.log.events.every(({ type }) => type === "stubs")) return runtime;
  return await playground.openNew(name) ?? Promise.reject(new Error("The example's session did not open."));
}

export async function runBankExample(playground: Playground): Promise<void> {
  const runtime = await emptySession(playground, "bank-example"), { library } = runtime.recall;
  // The user may have made it their own.
  if (!await library.read(SKILL)) await importSkills(library, { [`${SKILL}.js`]: skill });
  const september = await playground.addFile(statement(9));
  await playground.addFile(statement(10));
  runtime.gate.grant({ kind: "write", resource: "reports" });
  const code = `// Bundled example skill, on a made-up statement\n${SKILL}(${JSON.stringify(september)})`;
  const result = await runtime.eval(code, { json: false });
  if (!result.ok) throw new Error(result.error.message);
}

export async function playRecording(playground: Playground): Promise<void> {
  const recording = await (await fetch(new URL("../../../core/demo/demo.json", import.meta.url))).text();
  const runtime = await emptySession(playground, "recording");
  if (!(await play(runtime, recording, { paceMs: recordingPaceMs() })).ok) return;
  const text = `That was a recording of ${recordedModels(recording)}; no model ran just now. ` +
    "Its code did, so its functions are live: call them in the console under Heap.";
  await runtime.session.save({ type: "notice", to: "user", text });
}
