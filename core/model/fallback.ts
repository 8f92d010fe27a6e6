import { LambkinError } from "../../memory/errors.ts";
import type { Model } from "./model.ts";

/** A model that failed waits this long at the back of the list, so that each step does not sit out its retries. */
const REST_MS = 5 * 60_000;

/** Asks each model in turn until one answers. */
export function withFallback(models: Model[]): Model {
  const failedAt = new Map<Model, number>();
  const rests = (model: Model) => Number(Date.now() - (failedAt.get(model) ?? 0) < REST_MS);
  let asked: Model | undefined;
  return {
    get lastRequest() {
      return asked?.lastRequest;
    },
    get name() {
      return models.map(({ name }) => name).join(",");
    },
    get contextTokens() {
      const smallest = Math.min(...models.map(({ contextTokens }) => contextTokens ?? Infinity));
      return smallest < Infinity ? smallest : undefined;
    },
    async ask(messages, options) {
      const failures: LambkinError[] = [];
      for (const model of models.toSorted((a, b) => rests(a) - rests(b))) {
        const last = failures.at(-1);
        if (last) options.onProgress?.({ type: "retry", text: `${last.message} Moving on to ${model.name}.` });
        try {
          asked = model;
          const reply = await model.ask(messages, options);
          failedAt.delete(model);
          return reply;
        } catch (error) {
          options.signal.throwIfAborted();
          if (!(error instanceof LambkinError) || error.code === "context_overflow") throw error;
          failedAt.set(model, Date.now());
          failures.push(error);
        }
      }
      const reasons = new Set(failures.map(({ message }) => message));
      throw new LambkinError(failures[0].code, `No model answered. ${[...reasons].join(" ")}`);
    },
    async close() {
      await Promise.all(models.map((model) => model.close?.()));
    },
  };
}
