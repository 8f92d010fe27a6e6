import type { Native, NativeContext } from "../../guest/part.ts";

type Options = Record<string, unknown>;
type Formatter = Record<string, (...args: unknown[]) => unknown>;

/** A formatter as the guest names it: `kind` is its constructor in `Intl`. */
interface Spec {
  kind: string;
  locales?: string | string[];
  options?: Options;
}

/** An argument in a form that JSON does not damage. */
interface Packed {
  number?: string;
  bigint?: string;
  value?: unknown;
}

const MAX_FORMATTERS = 200;
const DATE_FIELDS = ["weekday", "year", "month", "day", "dateStyle"];
const TIME_FIELDS = ["dayPeriod", "hour", "minute", "second", "fractionalSecondDigits", "timeStyle"];
const LOCALE_FIELDS = ["baseName", "language", "script", "region", "calendar", "hourCycle", "numberingSystem"] as const;
const MARKS = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
const intl = Intl as unknown as Record<string, (new (locales: unknown, options: unknown) => Formatter) & Formatter>;
const formatters = new Map<string, Formatter>();
const plain = new WeakMap<Formatter, boolean>();

/** The eval's zone and locale stand in for the host's own, also when no locale that was asked for is supported. */
function formatter({ kind, locales = [], options }: Spec, { zone, locale }: NativeContext): Formatter {
  const key = JSON.stringify([kind, locales, options, zone, locale]);
  if (!formatters.has(key)) {
    if (formatters.size >= MAX_FORMATTERS) formatters.clear();
    const wanted = kind === "Locale" ? locales : [...Intl.getCanonicalLocales(locales), locale];
    formatters.set(key, new intl[kind](wanted, { timeZone: zone, ...options }));
  }
  return formatters.get(key)!;
}

function unpack({ number, bigint, value }: Packed): unknown {
  return number ? Number(number) : bigint ? BigInt(bigint) : value;
}

function call(request: Spec & { method: string; args: Packed[] }, context: NativeContext): unknown {
  const answer = formatter(request, context)[request.method](...request.args.map(unpack));
  if (answer instanceof Intl.Locale) return String(answer);
  if (request.method !== "segment") return answer;
  return Array.from(answer as Intl.Segments, ({ segment, index, isWordLike }) => ({ segment, index, isWordLike }));
}

/** `Date.prototype.toLocale…String`, which differ from a formatter only in the fields that they show by default. */
function localeDate(request: Omit<Spec, "kind"> & { method: string; time: number }, context: NativeContext): unknown {
  const date = request.method !== "toLocaleTimeString";
  const time = request.method !== "toLocaleDateString";
  const options = { ...request.options };
  const chosen = [...date ? DATE_FIELDS : [], ...time ? TIME_FIELDS : []].some((field) => field in options);
  if (!chosen && date) options.year = options.month = options.day = "numeric";
  if (!chosen && time) options.hour = options.minute = options.second = "numeric";
  return formatter({ kind: "DateTimeFormat", locales: request.locales, options }, context).format(request.time);
}

/** The texts in the collator's order, as `[index, rank]`; those that compare as equal share a rank. */
function rank(request: Spec & { texts: string[] }, context: NativeContext): number[][] {
  const { compare } = formatter(request, context) as unknown as Intl.Collator;
  const { texts } = request;
  const order = [...texts.keys()].sort((a, b) => compare(texts[a], texts[b]));
  let rank = 0;
  return order.map((index, place) => [index, place && compare(texts[order[place - 1]], texts[index]) ? ++rank : rank]);
}

/**
 * ASCII's marks in order, if this collator is plain: marks, digits, letters, and lower case first in a tie. Else "".
 * Trying every pair of characters finds the locales with letters such as "ch" or "aa", and the options that matter.
 */
function plainMarks(spec: Spec, context: NativeContext): string {
  const collator = formatter(spec, context);
  if (!plain.has(collator)) {
    const cases = [...`${MARKS}0123456789abcdefghijklmnopqrstuvwxyz`].map((
      one,
    ) => [...new Set([one, one.toUpperCase()])]);
    const texts = cases.flatMap((firsts) =>
      [[""], ...cases].flatMap((seconds) => firsts.flatMap((first) => seconds.map((second) => first + second)))
    );
    plain.set(collator, texts.every((text, index) => !index || Number(collator.compare(texts[index - 1], text)) < 0));
  }
  return plain.get(collator) ? MARKS : "";
}

function locale({ tag, options }: { tag: string; options?: Options }): object {
  const parsed = new Intl.Locale(tag, options);
  return { text: String(parsed), ...Object.fromEntries(LOCALE_FIELDS.map((field) => [field, parsed[field]])) };
}

/** Wording and patterns change between ICU versions, so they are recorded. Order and case are stable, and are not. */
export const INTL_NATIVES: Record<string, Native> = {
  intl: { recorded: true, run: call },
  localeDate: { recorded: true, run: localeDate },
  locale: { recorded: true, run: locale },
  intlStatic: {
    recorded: true,
    run: ({ kind, method, input }: { kind?: string; method: string; input: unknown }) =>
      (kind ? intl[kind] : Intl as unknown as Formatter)[method](input),
  },
  intlCheck: { run: (spec: Spec, context) => Boolean(formatter(spec, context)) },
  compare: {
    run: (request: Spec & { a: string; b: string }, context) =>
      formatter(request, context).compare(request.a, request.b),
  },
  rank: { run: rank },
  plainMarks: { run: plainMarks },
  localeCase: {
    run: (request: { method: "toLocaleUpperCase" | "toLocaleLowerCase"; text: string; locales?: string }, context) =>
      request.text[request.method](request.locales ?? context.locale),
  },
};
