import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Session } from "../../memory/transcript/session.ts";
import { fingerprint } from "../../memory/hash.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { readText } from "../../memory/store.ts";

const KEY = "sessions/main/transcript.jsonl";
const LINES = [
  '{"type":"session","id":0,"format":1}',
  '{"type":"steer","id":1,"at":0,"text":"één"}',
  '{"type":"steer","id":2,"at":0,"text":"二"}',
];
const CLEAN = LINES.join("\n") + "\n";

async function storeWith(data) {
  const store = ramStore();
  await store.write(KEY, data);
  return store;
}

/** Opens a log, adds to it, and gives the texts that a later reader finds. */
async function textsAfterAppend(data) {
  const store = await storeWith(data), session = await Session.open(store, "main");
  await session.save({ type: "steer", text: "new" });
  await session.close();
  return (await Session.open(store, "main")).path.map(({ text }) => text);
}

Deno.test("a transcript that an editor saved again opens the same, and can go on", async () => {
  const forms = [
    "\uFEFF" + CLEAN,
    CLEAN.replaceAll("\n", "\r\n"),
    "\n" + CLEAN.replaceAll("\n", "\n \n\r\n"),
    CLEAN.trimEnd(),
    Buffer.from("\uFEFF" + CLEAN, "utf16le"),
  ];
  for (const form of forms) assert.deepEqual(await textsAfterAppend(form), ["één", "二", "new"]);
});

Deno.test("a log that is cut at any byte keeps its whole lines", async () => {
  const bytes = Buffer.from(CLEAN);
  for (let length = 0; length < bytes.length; length++) {
    const whole = [1, 2].filter((n) => Buffer.byteLength(LINES.slice(0, n + 1).join("\n")) <= length).length;
    assert.deepEqual(await textsAfterAppend(bytes.subarray(0, length)), [...["één", "二"].slice(0, whole), "new"]);
  }
  assert.deepEqual(await textsAfterAppend(CLEAN + "\0\0\0"), ["één", "二", "new"]);
});

Deno.test("damage is named by line, a newer format is refused, and neither file is touched", async () => {
  const cases = [
    [CLEAN.replace('"id":1,', '"id":1'), "transcript_damaged", /line 2/],
    [CLEAN.replace('"id":2', '"id":1'), "transcript_damaged", /line 3: its id/],
    [CLEAN.replace('"text":"één"', '"txet":""'), "transcript_damaged", /line 2: steer\.text/],
    [CLEAN.replace("steer", "sneer"), "transcript_damaged", /line 2: .*sneer/],
    ["my notes\n", "transcript_damaged", /line 1/],
    [LINES.slice(1).join("\n"), "transcript_damaged", /does not start/],
    [CLEAN.replace('"format":1', '"format":3') + "{anything", "format_too_new", /format 3.*Upgrade/],
  ];
  for (const [text, code, message] of cases) {
    const store = await storeWith(text);
    await assert.rejects(Session.open(store, "main"), { code, message });
    assert.equal(await readText(store, KEY), text);
    assert.ok(await store.lock("sessions/main"), "the lock is released");
  }
});

Deno.test("the fingerprint that transcripts store never changes", () => {
  assert.equal(fingerprint('["één",1]'), "3e41e4601a390c17");
});
