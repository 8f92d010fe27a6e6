/** What runs with no model: a bundled skill on made-up statements, and a recording of a real model. */
import { play, recordedModels } from "../../../core/demo/recording.ts";
import type { Runtime } from "../../../core/runtime.ts";
import { unwrap } from "../../../memory/errors.ts";
import type { Library } from "../../../memory/skills/library.ts";
import { importSkills } from "../../../memory/skills/share.ts";
import { recordingPaceMs } from "../../ui/pace.ts";
import { uploadOf } from "../files.ts";
import type { Playground } from "../playground.ts";
// @ts-types="../../text.d.ts"
import skill from "./spending_report.js?raw";
import { statement } from "./statements.ts";

const SKILL = "spendingReport";

/** An example never adds to a conversation that has begun. */
async function emptySession(playground: Playground, name: string): Promise<Runtime | undefined> {
  const { runtime } = playground;
  playground.showConversation();
  playground.attachments.putAway(...playground.attachments.paths);
  if (runtime?.session.isEmpty) return runtime;
  return await playground.openNew(name);
}

export async function runBankExample(playground: Playground): Promise<void> {
  const runtime = await emptySession(playground, "bank-example");
  if (!runtime) return;
  await importExample(runtime.recall.library);
  const [september] = await playground.addFiles([statement(9), statement(10)].map(uploadOf));
  runtime.gate.grant({ kind: "write", resource: "reports" });
  const code = `// Bundled example skill, on a made-up statement\n${SKILL}(${JSON.stringify(september)})`;
  unwrap(await runtime.eval(code, { json: false }));
}

/** An earlier build's copy is replaced, unless the user has edited or pinned it. */
async function importExample(library: Library): Promise<void> {
  const known = (await library.list()).find(({ name }) => name === SKILL);
  if (known && (known.pinned || (await library.versions(SKILL)).some(({ note }) => note !== "imported"))) return;
  await importSkills(library, { [`${SKILL}.js`]: skill }, { replace: true, vouched: true });
}

export async function playRecording(playground: Playground): Promise<void> {
  const recording = await (await fetch(new URL("../../../core/demo/demo.json", import.meta.url))).text();
  const runtime = await emptySession(playground, "recording");
  if (!runtime || !(await play(runtime, recording, { paceMs: recordingPaceMs() })).ok) return;
  const text = `That was a recording of ${recordedModels(recording)}; no model ran just now. ` +
    "Its code did, so its functions are live: call them in the console under Heap.";
  await runtime.session.save({ type: "notice", to: "user", text });
}
