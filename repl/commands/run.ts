import type { Event } from "../../memory/transcript/events.ts";
import { codeOfCall, readArgument } from "../../core/skills/use/arguments.ts";
import type { Runtime } from "../../core/runtime.ts";
import { type Failure, LambkinError } from "../../memory/errors.ts";
import { commandLine } from "../../memory/skills/signature.ts";
import { type Command, type Invocation, misuse, type Output } from "./command.ts";
import { resultOutput, valueOf } from "./result.ts";

/** No change to the skill's code would mend these. */
const BEYOND_REPAIR = /^(usage|not_granted|denied|read_only|refused|cancelled|no_user|no_secret|storage_failed)$/;

export const command: Command = {
  usage: [
    ["run SKILL [ARG…]", "call a skill, without a model"],
    ["run SKILL [ARG…] --repair", "if it fails, have the model mend it"],
  ],
  flags: { repair: "boolean" },
  async run(invocation) {
    const { words: [name, ...words], flags, options, open, signal } = invocation;
    if (!name) throw misuse("run needs a skill's name. `lambkin skills` lists them.");
    const runtime = await open({ warm: true, throwaway: options.session === undefined });
    const skill = await runtime.recall.library.get(name, { remedy: "`lambkin skills` lists them." });
    const { params } = (await import("../../memory/skills/doc_and_params.ts")).describe(skill);
    if (params[0]?.path && !params[0].optional && !words.length) {
      throw misuse(`${name} needs a file, or - for piped input: ${commandLine(name, params)}`);
    }
    const args = words.map(readArgument), from = runtime.session.path.length;
    const result = await runtime.call(name, args, { signal });
    if (result.ok || !flags.repair || BEYOND_REPAIR.test(result.error.code)) return resultOutput(runtime, result);
    const effects = effectsIn(runtime.session.path.slice(from));
    return await repair(runtime, { name, args, code: skill.code, error: result.error, effects }, invocation);
  },
};

function effectsIn(events: Event[]): string[] {
  return events.flatMap((event) =>
    event.type === "call" && event.risk && event.risk !== "read" && !/^(skills|memory)\./.test(event.name)
      ? [event.summary]
      : []
  );
}

interface FailedCall {
  name: string;
  args: unknown[];
  code: string;
  error: Failure;
  /** What it had done to the world by then. */
  effects: string[];
}

async function repair(runtime: Runtime, failed: FailedCall, { say, signal }: Invocation): Promise<Output> {
  const { name, args, code, error, effects } = failed;
  say(`${name} failed, so the model will try to mend it: ${error.message.split("\n")[0]}`);
  const call = codeOfCall(name, args), from = runtime.session.path.length;
  const prompt = [
    `The skill ${name} failed. The call was:\n${call}\nThe error was:\n${error.message}`,
    effects.length ? `This had happened by then, and must not be repeated: ${effects.slice(0, 20).join("; ")}` : "",
    `Its code is:\n${code}`,
    `Find the cause. Define ${name} again, with its doc comment, so that it still does what it did for other input. ` +
    "Then make the same call, once, as the last expression of an eval.",
  ].filter(Boolean).join("\n\n");
  const answer = valueOf(await runtime.run(prompt, { signal, source: "repair" }));
  const turn = runtime.session.path.slice(from);
  const mended = turn.some((event) => event.type === "outcome" && event.traces?.[name]?.returned);
  if (!mended) throw new LambkinError(error.code, `${error.message}\nThe model did not mend it: ${answer}`);
  if (!effectsIn(turn).length) return resultOutput(runtime, await runtime.eval(call, { signal }));
  say(`Calling ${name} again would repeat its effects, so the output is the model's answer.`);
  return { value: answer };
}
