import type { Runtime } from "../../core/runtime.ts";
import { readArguments } from "../../core/skills/use/arguments.ts";
import { unwrap } from "../../memory/errors.ts";
import { commandLine } from "../../memory/skills/signature.ts";
import { type Command, type Invocation, misuse, type Output } from "./command.ts";
import { resultOutput } from "./result.ts";

export const command: Command = {
  usage: [
    ["run SKILL [ARG…]", "call a skill, without a model"],
    ["run SKILL [ARG…] --repair", "if it fails, have the model adapt it"],
    ["run SKILL [ARG…] --accept-input", "run a kept skill on changed input, now and from now on"],
  ],
  flags: { repair: "boolean", "accept-input": "boolean" },
  async run(invocation) {
    const { words: [name], options, open, say } = invocation;
    if (!name) throw misuse("run needs a skill's name. `lambkin skills` lists them.");
    const scratch = options.session === undefined;
    const runtime = await open({ warm: true, ...scratch && { scratch, session: sessionFor(name) } });
    try {
      return await callSkill(runtime, invocation);
    } catch (error) {
      if (scratch && !invocation.runtime && runtime.isPersistent) {
        say(`This run is in the session ${runtime.session.name}.`);
      }
      throw error;
    }
  },
};

/** The session stays in the home only if the run makes an effect or waits. */
function sessionFor(skill: string): string {
  const stamp = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
  return `run-${skill.replace(/[^\p{L}\p{N}_]/gu, "").slice(0, 40)}-${stamp}-${crypto.randomUUID().slice(0, 4)}`;
}

async function callSkill(
  runtime: Runtime,
  { words: [name, ...words], flags, say, signal }: Invocation,
): Promise<Output> {
  const skill = await runtime.recall.library.get(name, { remedy: "`lambkin skills` lists them." });
  const { params } = (await import("../../memory/skills/doc_and_params.ts")).describe(skill);
  if (params[0]?.path && !params[0].optional && !words.length) {
    throw misuse(`${name} needs a file, or - for piped input: ${commandLine(name, params)}`);
  }
  const args = readArguments(words, params);
  const result = await runtime.call(name, args, { signal, acceptInput: flags["accept-input"] === true });
  if (result.ok || !flags.repair) return resultOutput(runtime, result);

  const { isRepairable, repairSkill } = await import("../../core/skills/use/repair.ts");
  const { error } = result;
  if (!isRepairable(error)) return resultOutput(runtime, result);
  say(`${name} failed, so the model will try to repair it: ${error.what ?? error.message.split("\n")[0]}`);
  const repaired = await repairSkill(runtime, { name, args, error }, { signal });
  if (!repaired.isAnswer) return resultOutput(runtime, repaired);
  say(`Calling ${name} again would repeat its effects, so the output is the model's answer.`);
  return { value: unwrap(repaired) };
}
