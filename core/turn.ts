import { evaluate } from "./evaluate.ts";
import { messagesOf } from "./context.ts";
import type { StopReason } from "./events.ts";
import { runHook } from "./hooks.ts";
import { describeLimit } from "./limits.ts";
import type { Message, Reply, ToolCall, Usage } from "./model/model.ts";
import { systemMessage } from "./prompt.ts";
import type { Runtime } from "./runtime.ts";

export interface Stop {
  reason: StopReason;
  text: string;
  code?: string;
}

/** What the loop calls on, from one prompt to its stop. */
export class Turn {
  modelCalls = 0;
  readonly usage: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  readonly #typed: string[] = [];

  constructor(private readonly runtime: Runtime, readonly signal: AbortSignal) {}

  /** Logs the prompt, with the system message before it if the session has none yet. */
  async begin(text: string, source: string): Promise<void> {
    const { session, recall } = this.runtime;
    if (!session.path.some(({ type }) => type === "system")) {
      session.add({ type: "system", text: await systemMessage(this.runtime) });
    }
    await session.save({ type: "prompt", text, source, context: await recall.relevant(text) || undefined });
  }

  steer(text: string): void {
    this.#typed.push(text);
  }

  /** Logs the words that came too late for this turn, so that the next one sees them. */
  end(): void {
    for (const text of this.#typed.splice(0)) this.runtime.session.add({ type: "steer", text });
  }

  reasonToStop(): Stop | undefined {
    this.signal.throwIfAborted();
    const { maxSteps } = this.runtime.limits;
    if (this.modelCalls >= maxSteps) {
      return { reason: "steps", text: `Stopped at ${describeLimit("maxSteps", maxSteps)}.` };
    }
  }

  messages(): Promise<Message[]> {
    for (const text of this.#typed.splice(0)) this.runtime.session.add({ type: "steer", text });
    return Promise.resolve(messagesOf(this.runtime.session.path));
  }

  async ask(messages: Message[]): Promise<Reply> {
    const { session, options: { hooks } } = this.runtime;
    const model = this.runtime.requireModel();
    await runHook(hooks, "beforeModel", { model: model.name, messages });
    const reply = await model.ask(messages, {
      tool: true,
      signal: this.signal,
      onProgress: (event) => session.emit(event),
    });
    this.modelCalls++;
    for (const key of ["inputTokens", "cachedTokens", "outputTokens"] as const) {
      this.usage[key] += reply.usage?.[key] ?? 0;
    }
    await runHook(hooks, "afterModel", { reply });
    return await session.save({ type: "reply", ...reply });
  }

  isAnswer(reply: Reply): Promise<boolean> {
    return Promise.resolve(!reply.calls.length && !this.#typed.length);
  }

  async evaluate({ id, code, fault }: ToolCall): Promise<void> {
    if (!fault && !this.signal.aborted) await evaluate(this.runtime, code, { signal: this.signal, callId: id });
  }
}
