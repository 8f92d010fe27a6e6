/** Plays a recorded session: the model's words come from the recording, and its snippets are really evaluated. */
import { LambkinError } from "../../memory/errors.ts";
import type { Entry } from "../../memory/transcript/events.ts";
import { readExport } from "../../memory/transcript/export.ts";
import type { Model, Reply } from "../model/model.ts";
import type { Cancellable, Result, Runtime } from "../runtime.ts";

const PIECES = 40;

/** The models that a recording was made with, for its label. */
export function recordedModels(exported: unknown): string {
  const names = readExport(exported).events.flatMap((event) => event.type === "reply" ? [event.model] : []);
  return [...new Set(names)].join(", ");
}

/**
 * Runs each recorded prompt as a turn of `runtime`, whose events tell of it as of any other, and gives the last answer.
 * Prompts get the source "recording", and replies the model "recording of NAME". Each reply streams for about `paceMs`.
 */
export async function play(
  runtime: Runtime,
  exported: unknown,
  { signal, paceMs = 0 }: Cancellable & { paceMs?: number } = {},
): Promise<Result<string>> {
  const { events } = readExport(exported);
  const own = runtime.model;
  let result: Result<string> = { ok: true, value: "" };
  try {
    for (const [index, event] of events.entries()) {
      if (event.type !== "prompt") continue;
      runtime.model = recordedModel(repliesOf(events.slice(index + 1)), paceMs);
      result = await runtime.run(event.text, { signal, source: "recording" });
      if (!result.ok) break;
    }
    return result;
  } finally {
    runtime.model = own;
  }
}

function repliesOf(events: Entry[]): Reply[] {
  const end = events.findIndex(({ type }) => type === "prompt");
  return events.slice(0, end < 0 ? undefined : end).filter((event) => event.type === "reply");
}

function recordedModel(replies: Reply[], paceMs: number): Model {
  const name = `recording of ${replies[0]?.model}`;
  let next = 0;
  return {
    name,
    async ask(_messages, { signal, onProgress, tool }) {
      // Where the loop asks once more than it did then, as when a check objects, the answer stands.
      const last = replies.at(-1);
      const reply = replies[next] ?? (last?.calls.length ? undefined : last);
      if (!reply || !tool) throw new LambkinError("recording_ended", "The recording has no reply for this step.");
      const parts = [["text", reply.text] as const, ...reply.calls.map(({ code }) => ["code", code] as const)];
      for (const [part, whole] of next++ < replies.length ? parts : []) {
        const pieces = whole.match(new RegExp(`.{1,${Math.ceil(whole.length / PIECES) || 1}}`, "gsu")) ?? [];
        for (const text of pieces) {
          if (paceMs) await new Promise((resolve) => setTimeout(resolve, paceMs / PIECES));
          signal.throwIfAborted();
          onProgress?.({ type: "delta", part, text });
        }
      }
      const calls = reply.calls.map((call) => ({ ...call, id: `call_${crypto.randomUUID().slice(0, 8)}` }));
      return { model: name, text: reply.text, calls, cutOff: reply.cutOff };
    },
  };
}
