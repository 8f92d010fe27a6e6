import { type Command, misuse } from "./command.ts";
import { readInput } from "./files.ts";
import { resultOutput } from "./result.ts";

export const command: Command = {
  usage: [["eval CODE", 'evaluate JavaScript, without a model ("-" reads it from stdin)']],
  async run({ words, open, signal }) {
    if (!words.length) throw misuse('eval needs code, as in: lambkin eval "6 * 7"');
    // The code comes first: whatever writes it may need the session too.
    const piped = words.join(" ") === "-";
    const code = piped ? await readInput("-", signal) : words.join(" ");
    const runtime = await open({ warm: true, stdin: !piped });
    return resultOutput(runtime, await runtime.eval(code, { signal }));
  },
};
