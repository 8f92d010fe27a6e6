import { readArguments } from "../../core/skills/use/arguments.ts";
import { unwrap } from "../../memory/errors.ts";
import { commandLine } from "../../memory/skills/signature.ts";
import { type Command, misuse } from "./command.ts";
import { resultOutput } from "./result.ts";

export const command: Command = {
  usage: [
    ["run SKILL [ARG…]", "call a skill, without a model"],
    ["run SKILL [ARG…] --repair", "if it fails, have the model adapt it"],
    ["run SKILL [ARG…] --accept-input", "run a kept skill on changed input, now and from now on"],
  ],
  flags: { repair: "boolean", "accept-input": "boolean" },
  async run({ words: [name, ...words], flags, options, open, say, signal }) {
    if (!name) throw misuse("run needs a skill's name. `lambkin skills` lists them.");
    const runtime = await open({ warm: true, throwaway: options.session === undefined });
    const skill = await runtime.recall.library.get(name, { remedy: "`lambkin skills` lists them." });
    const { params } = (await import("../../memory/skills/doc_and_params.ts")).describe(skill);
    if (params[0]?.path && !params[0].optional && !words.length) {
      throw misuse(`${name} needs a file, or - for piped input: ${commandLine(name, params)}`);
    }
    const args = readArguments(words, params);
    const callOptions = { signal, acceptInput: flags["accept-input"] === true };
    const result = await runtime.call(name, args, callOptions);
    if (result.ok || !flags.repair) return resultOutput(runtime, result);

    const { isRepairable, repairSkill } = await import("../../core/skills/use/repair.ts");
    const { error } = result;
    if (!isRepairable(error)) return resultOutput(runtime, result);
    say(`${name} failed, so the model will try to repair it: ${error.what ?? error.message.split("\n")[0]}`);
    const repaired = await repairSkill(runtime, { name, args, error }, { signal });
    if (!repaired.isAnswer) return resultOutput(runtime, repaired);
    say(`Calling ${name} again would repeat its effects, so the output is the model's answer.`);
    return { value: unwrap(repaired) };
  },
};
