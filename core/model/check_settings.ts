import { LambkinError } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import type { ModelSettings } from "./model.ts";

type Rule = [takes: string, fits: (value: unknown) => boolean];

const TEXT: Rule = ["a string", (value) => typeof value === "string"];
/** A longer timer would fire at once. */
const AMOUNT: Rule = ["a number from 1 to 2e9", (value) => typeof value === "number" && value >= 1 && value <= 2e9];

const RULES: Record<keyof ModelSettings, Rule> = {
  name: TEXT,
  baseUrl: TEXT,
  apiKey: TEXT,
  toolMode: ['"calls" or "blocks"', (value) => value === "calls" || value === "blocks"],
  contextTokens: AMOUNT,
  idleTimeoutMs: AMOUNT,
  maxAttempts: AMOUNT,
};

/** A misspelt `baseUrl` would send the conversation to the provider instead. No value is quoted: it may be a key. */
export function checkSettings(settings: unknown): void {
  if (!isRecord(settings)) throw new LambkinError("bad_model", "A model is a name, or an object of settings.");
  for (const [name, value] of Object.entries(settings)) {
    if (!Object.hasOwn(RULES, name)) {
      throw new LambkinError("bad_model", `A model has no setting "${name}". It has ${Object.keys(RULES).join(", ")}.`);
    }
    const [takes, fits] = RULES[name as keyof ModelSettings];
    if (value === undefined || value === null || fits(value)) continue;
    throw new LambkinError("bad_model", `A model's ${name} must be ${takes}.`);
  }
}
