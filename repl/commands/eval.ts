import { LambkinError } from "../../memory/errors.ts";
import type { Command } from "./command.ts";
import { readInput } from "./files.ts";

export const command: Command = {
  usage: [["eval CODE", 'evaluate JavaScript in the session, without a model ("-" reads it from stdin)']],
  async run({ words, open, signal }) {
    if (!words.length) throw new LambkinError("usage", 'eval needs code, as in: lambkin eval "6 * 7"');
    // The code comes first: whatever writes it may need the session too.
    const code = words.join(" ") === "-" ? await readInput("-", signal) : words.join(" ");
    const runtime = await open({ warm: true });
    const result = await runtime.eval(code, { signal });
    if (!result.ok) throw new LambkinError(result.error.code, result.error.message);
    const { value } = result, { text } = runtime.session.path.findLast((event) => event.type === "outcome")!;
    if (typeof value === "string" || text === "undefined") return { value };
    // People get what a console would print, and programs get JSON, unless JSON has no word for it, as for NaN.
    return Deno.stdout.isTerminal() || value === undefined || value === null ? { value, text } : { value };
  },
};
