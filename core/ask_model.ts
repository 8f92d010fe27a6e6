import type { Budget } from "./budget.ts";
import { tokensIn, tokensOf, TOOL_TOKENS } from "./context/request.ts";
import { runHook } from "./hooks.ts";
import type { AskOptions, Message, Progress, Reply } from "./model/model.ts";
import type { Runtime } from "./runtime.ts";

/** Every model call, whether a step, a summary or `llm()`: without secrets, between the hooks, and paid for. */
export async function askModel(
  runtime: Runtime,
  unscrubbed: Message[],
  { budget, tool, schema: rawSchema, signal }: Omit<AskOptions, "onProgress"> & { budget: Budget },
): Promise<Reply> {
  const { session, secrets, options: { hooks } } = runtime;
  const model = runtime.requireModel(), messages = secrets.scrubValue(unscrubbed);
  // Only a step's words are for the user.
  const onProgress = (progress: Progress) => void ((tool || progress.type !== "delta") && session.emit(progress));

  await runHook(hooks, "beforeModel", { model: model.name, messages }, signal);
  signal.throwIfAborted();
  const reply = await model.ask(messages, { tool, schema: secrets.scrubValue(rawSchema), signal, onProgress });
  const usage = reply.usage?.inputTokens || reply.usage?.outputTokens ? reply.usage : {
    ...reply.usage,
    inputTokens: tokensOf(messages) + (tool ? TOOL_TOKENS : 0),
    cachedTokens: 0,
    outputTokens: tokensIn([reply.text, ...reply.calls.map(({ code }) => code)].join("")),
    estimated: true,
  };
  budget.charge(usage);
  await runHook(hooks, "afterModel", { reply: { ...reply, usage } }, signal);
  return { ...reply, usage };
}
