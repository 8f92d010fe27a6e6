import type { Part } from "../part.ts";

/** `Intl`, as a front for the host's: a formatter holds only its locales and options, and asks for every answer. */
export const intlPart: Part = {
  provides: ["Intl"],
  install: ({ host, native }) => {
    type Spec = { kind: string; locales: unknown; options: unknown };
    type Members = (spec: Spec) => object;
    const checked = new Set<string>();

    /** JSON has no NaN, Infinity, -0 or BigInt. */
    function pack(value: unknown): unknown {
      if (typeof value === "bigint") return { bigint: String(value) };
      return typeof value === "number" ? { number: Object.is(value, -0) ? "-0" : String(value) } : { value };
    }

    const ask = <T>(spec: Spec, method: string, args: unknown[]) =>
      native<T>("intl", { ...spec, method, args: args.map(pack) });

    /** Methods that the host answers. `read` gives the arguments that matter, so `list.map(format)` works. */
    function asking(names: string, read: (...args: never[]) => unknown[]): Members {
      return (spec) =>
        Object.fromEntries(
          names.split(" ").map((name) => [name, (...args: never[]) => ask(spec, name, read(...args))]),
        );
    }

    /**
     * Asking for each comparison would make a large sort take minutes. So, after the first few, ASCII is compared here
     * if the collator orders it plainly. For the rest, once as many strings have been asked about as are ranked, the
     * host ranks all those seen. What was learned lasts until the next job, when the locale may have changed.
     */
    function comparer(spec: Spec): (a: unknown, b: unknown) => number {
      const keys = new Map<string, string>();
      const ranks = new Map<string, number>();
      const unranked: string[] = [];
      let marks: string | undefined;

      function forget(): void {
        keys.clear();
        ranks.clear();
        unranked.length = 0;
        marks = undefined;
      }

      /** Text whose code units sort as the collator would sort it, but for case. Empty if there is none. */
      function keyOf(text: string): string {
        const weight = (mark: string) => String.fromCharCode(marks!.indexOf(mark));
        const key = /[^ -~]/.test(text) ? "" : text.toLowerCase().replace(/[^a-z\d]/g, weight);
        keys.set(text, key);
        return key;
      }

      function learn(): void {
        marks ??= native("plainMarks", spec);
        const texts = [...new Set([...ranks.keys(), ...unranked.splice(0)])];
        // Kept in order, so that the host has little to sort next time.
        ranks.clear();
        for (const [index, rank] of native<number[][]>("rank", { ...spec, texts })) ranks.set(texts[index], rank);
      }

      return (first, second) => {
        const a = typeof first === "string" ? first : `${first}`;
        const b = typeof second === "string" ? second : `${second}`;
        if (marks) {
          const x = keys.get(a) ?? keyOf(a);
          const y = keys.get(b) ?? keyOf(b);
          if (x && y) return x < y ? -1 : x > y ? 1 : a > b ? -1 : a < b ? 1 : 0;
        }
        const order = ranks.get(a)! - ranks.get(b)!;
        if (order === order) return order < 0 ? -1 : order > 0 ? 1 : 0;
        if (!ranks.size && !unranked.length) Promise.resolve().then(forget);
        if (unranked.push(a, b) > ranks.size + 200) learn();
        return native("compare", { ...spec, a, b });
      };
    }

    function segments(spec: Spec, input: string): object {
      const all = ask<Intl.SegmentData[]>(spec, "segment", [input]).map((segment) => ({ ...segment, input }));
      return {
        [Symbol.iterator]: () => all.values(),
        containing: (at = 0) => all.find(({ index, segment }) => index <= at && at < index + segment.length),
      };
    }

    const amount = (value: unknown) => typeof value === "string" || typeof value === "bigint" ? value : Number(value);
    const time = (value: unknown) => value === undefined ? host.Date.now() : Number(value);
    const FORMAT = "format formatToParts";
    const RANGE = "formatRange formatRangeToParts";
    const kinds: Record<string, Members[]> = {
      NumberFormat: [asking(FORMAT, (n) => [amount(n)]), asking(RANGE, (from, to) => [amount(from), amount(to)])],
      DateTimeFormat: [asking(FORMAT, (date) => [time(date)]), asking(RANGE, (from, to) => [Number(from), Number(to)])],
      RelativeTimeFormat: [asking(FORMAT, (n, unit) => [Number(n), unit])],
      DurationFormat: [asking(FORMAT, (duration) => [duration])],
      ListFormat: [asking(FORMAT, (items: string[] = []) => [[...items]])],
      PluralRules: [
        asking("select", (n) => [Number(n)]),
        asking("selectRange", (from, to) => [Number(from), Number(to)]),
      ],
      DisplayNames: [asking("of", (code) => [String(code)])],
      Collator: [(spec) => ({ compare: comparer(spec) })],
      Segmenter: [(spec) => ({ segment: (text: unknown) => segments(spec, String(text)) })],
    };

    class Locale {
      static name = "Locale";
      #tag: string;
      constructor(tag: unknown, options?: object) {
        const { text, ...fields } = native<{ text: string }>("locale", { tag, options });
        this.#tag = text;
        Object.assign(this, fields);
      }
      maximize(): Locale {
        return new Locale(ask({ kind: "Locale", locales: this, options: {} }, "maximize", []));
      }
      toString(): string {
        return this.#tag;
      }
      toJSON(): string {
        return this.#tag;
      }
    }

    const intl: Record<string, unknown> = {
      Locale,
      getCanonicalLocales: (input: unknown) => native("intlStatic", { method: "getCanonicalLocales", input }),
      supportedValuesOf: (input: unknown) => native("intlStatic", { method: "supportedValuesOf", input }),
    };
    for (const [kind, members] of Object.entries(kinds)) {
      // Not a class, because `Intl.DateTimeFormat()` may be called without `new`.
      const Formatter = function (locales: unknown, options: unknown) {
        const request = JSON.stringify({ kind, locales, options });
        const spec: Spec = JSON.parse(request);
        if (!checked.has(request)) native("intlCheck", spec);
        checked.add(request);
        const formatter = Object.create((new.target ?? Formatter).prototype);
        formatter.resolvedOptions = () => ask(spec, "resolvedOptions", []);
        return Object.assign(formatter, ...members.map((make) => make(spec)));
      };
      Formatter.supportedLocalesOf = (input: unknown) =>
        native("intlStatic", { kind, method: "supportedLocalesOf", input });
      Formatter.prototype[Symbol.for("lambkin.inspect")] = () => ({});
      intl[kind] = Object.defineProperty(Formatter, "name", { value: kind });
    }
    return { Intl: intl };
  },
};
