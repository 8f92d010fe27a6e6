import { LambkinError } from "../../memory/errors.ts";
import type { Invocation, Output } from "./command.ts";

/** One turn: what `lambkin` does with words that name no subcommand. */
export async function runPrompt({ words, open, say, signal }: Invocation): Promise<Output> {
  const runtime = await open({ warm: true });
  say(`Model: ${runtime.requireModel().name}`);
  const result = await runtime.run(words.join(" "), { signal });
  if (!result.ok) throw new LambkinError(result.error.code, result.error.message);
  return { value: result.value, text: result.value };
}
