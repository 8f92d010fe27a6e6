import { LambkinError } from "../memory/errors.ts";

/** Every limit, with its default, its range and the flag that sets it. One whose least is whole takes whole numbers. */
export const LIMITS = {
  timeoutSeconds: { initial: 30, min: 0.01, max: 1e6, flag: "timeout", of: "seconds of compute in one eval" },
  waitSeconds: { initial: 300, min: 0.01, max: 1e6, flag: "wait", of: "seconds of waiting in one eval" },
  heapMb: { initial: 512, min: 16, max: 2000, flag: "heap-mb", of: "MB of heap" },
  sourceMb: { initial: 4, min: 0.001, max: 100, flag: "source-mb", of: "MB of source in one eval" },
  resultMb: { initial: 128, min: 0.001, max: 400, flag: "result-mb", of: "MB in one host result" },
  logMb: { initial: 16, min: 0.001, max: 400, flag: "log-mb", of: "MB of log output in one eval" },
  maxCalls: { initial: 10_000, min: 1, max: 1e6, flag: "max-calls", of: "host calls and timers in flight" },
  maxSteps: { initial: 40, min: 1, max: 1e9, flag: "max-steps", of: "steps in one turn" },
  maxTokens: { initial: 1_000_000, min: 1, max: 1e12, flag: "max-tokens", of: "tokens in one turn" },
  contextTokens: { initial: 30_000, min: 1000, max: 1e8, flag: "context-tokens", of: "tokens in one request" },
};

export type LimitName = keyof typeof LIMITS;
export type Limits = Record<LimitName, number>;

export const MB = 2 ** 20;

export function resolveLimits(given: Partial<Limits> = {}): Limits {
  const names = Object.keys(LIMITS) as LimitName[];
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(LIMITS, name));
  if (unknown) throw new LambkinError("usage", `There is no limit "${unknown}". The limits are ${names.join(", ")}.`);
  return Object.fromEntries(names.map((name) => {
    const { initial, min, max, flag } = LIMITS[name];
    const value = given[name] ?? initial;
    const whole = Number.isInteger(min);
    if ((whole ? Number.isInteger(value) : Number.isFinite(value)) && value >= min && value <= max) {
      return [name, value];
    }
    const kind = whole ? "a whole number" : "a number";
    throw new LambkinError("usage", `--${flag} (limits.${name}) takes ${kind} from ${min} to ${max}, not ${value}.`);
  })) as Limits;
}

/** Names a limit, to end a sentence such as "Stopped at …". */
export function describeLimit(name: LimitName, value: number): string {
  const { of } = LIMITS[name];
  return `the limit of ${value} ${value === 1 ? of.replace(/s /, " ") : of}`;
}

/** The error for work that has met a limit. `word` makes a sentence of the limit's description. */
export function limitError(
  limits: Partial<Limits>,
  name: LimitName,
  word: (limit: string) => string,
  code = "limit",
): LambkinError {
  return new LambkinError(code, word(describeLimit(name, limits[name]!)), { remedy: { kind: "limit", limit: name } });
}
