import assert from "node:assert/strict";
import { NATIVES } from "../../../core/sandbox/engine/natives.ts";
import { assertSameAsDeno } from "./compare.ts";

Deno.test("locale methods give the host's answers", () =>
  assertSameAsDeno([
    `[1234567.891, -0, NaN, -Infinity, 1e21, 12345678901234567890n].map((n) => [n.toLocaleString(), n.toLocaleString("de")])`,
    `(1234.5).toLocaleString("en-IN", { style: "currency", currency: "INR" })`,
    `(1).toLocaleString("en", { style: "currency" })`,
    `(1).toLocaleString("en_US")`,
    `["toLocaleString", "toLocaleDateString", "toLocaleTimeString"].flatMap((method) =>
      [undefined, { month: "long" }, { hour: "2-digit", year: undefined }, { timeZone: "Asia/Tokyo", timeZoneName: "short" }, { hour12: false }]
        .flatMap((options) => [undefined, "en-GB", "ja"].map((locale) => new Date(1.7e12)[method](locale, options))))`,
    `[new Date(NaN).toLocaleDateString(), new Date(0).toLocaleString("fr", { dateStyle: "full", timeStyle: "short" })]`,
    `new Date(0).toLocaleDateString("en", { timeZone: "Mars/Base" })`,
    `[[1234.5, null, new Date(0)].toLocaleString("de"), new Float64Array([1234.5]).toLocaleString("de")]`,
    `["i".toLocaleUpperCase("tr"), "I".toLocaleLowerCase(["tr"]), "ß".toLocaleUpperCase()]`,
    `["a".localeCompare("B"), "ä".localeCompare("z", "sv"), "ä".localeCompare("z", "de"), "a".localeCompare("Á", "en", { sensitivity: "base" })]`,
  ]));

Deno.test("a large sort has the host's order, ties included", () =>
  assertSameAsDeno(
    [`undefined`, `"sv"`, `"cs", { numeric: true, sensitivity: "base" }`].map((how) =>
      `Array.from({ length: 2000 }, (_, i) => ["a", "Ä", "ch", "Z", "é", "E", "_"][i % 7] + (i * 7919 % 211))
        .sort((a, b) => a.localeCompare(b, ${how})).join()`
    ),
  ));

Deno.test("ASCII sorts as on the host, whether or not the collator orders it plainly", () =>
  assertSameAsDeno(
    [`"en"`, `"de"`, `"da"`, `"cs"`, `"tr"`, `"th"`, `"en", { caseFirst: "upper" }`, `"en", { numeric: true }`].map((
      how,
    ) =>
      `{ let seed = 1; const below = (n) => (seed = seed * 48271 % 2147483647) % n;
        const letter = () => below(3) ? "aAcChHiI019é"[below(12)] : String.fromCharCode(31 + below(96));
        return Array.from({ length: 1500 }, () => Array.from({ length: below(5) }, letter).join(""))
          .sort((a, b) => a.localeCompare(b, ${how})).join(); }`
    ),
  ));

Deno.test("Intl gives the host's answers", () =>
  assertSameAsDeno([
    `[1, 2500, "12345678901234567890.5", null].map(new Intl.NumberFormat("en", { notation: "compact" }).format)`,
    `[new Intl.NumberFormat("fr").formatToParts(-1234.5), Intl.NumberFormat("en").formatRange(1, 2)]`,
    `[Intl.DateTimeFormat().resolvedOptions(), Intl.NumberFormat() instanceof Intl.NumberFormat]`,
    `{ const dates = new Intl.DateTimeFormat("de", { dateStyle: "medium", timeZone: "America/Lima" });
      return [dates.format(new Date(0)), dates.formatToParts(0), dates.formatRange(new Date(0), new Date(1e9))]; }`,
    `new Intl.DateTimeFormat().format(new Date(NaN))`,
    `void new Intl.DateTimeFormat("en", { timeZone: "Nowhere" })`,
    `["a10", "A2", "a1"].sort(new Intl.Collator(undefined, { numeric: true }).compare)`,
    `[1, 2, 3, 11].map((n) => new Intl.PluralRules("en", { type: "ordinal" }).select(n))`,
    `[-1, -0, 3].map((n) => new Intl.RelativeTimeFormat("es").format(n, "day"))`,
    `new Intl.ListFormat("en").format(new Set(["a", "b", "c"]))`,
    `["DE", "QQ"].map((code) => new Intl.DisplayNames(["fr"], { type: "region", fallback: "none" }).of(code) === undefined)`,
    `new Intl.DisplayNames("en", { type: "language" }).of("pt-BR")`,
    `[...new Intl.Segmenter("en", { granularity: "word" }).segment("Hi, 👨‍👩‍👧")].map((s) => [s.segment, s.index, s.input, s.isWordLike])`,
    `new Intl.Segmenter().segment("a👍🏽b").containing(2).segment`,
    `new Intl.DurationFormat("en").format({ hours: 1, minutes: 5 })`,
    `[Intl.getCanonicalLocales("EN-us"), Intl.Collator.supportedLocalesOf(["de", "zz"]), Intl.supportedValuesOf("unit")]`,
    `[new Intl.Locale("zh").maximize().region, "" + new Intl.Locale("en", { region: "GB" }), (1e3).toLocaleString(new Intl.Locale("de"))]`,
  ]));

Deno.test("the eval's zone and locale stand in for the host's", () => {
  const format = (zone: string, locale: string, locales?: string) =>
    NATIVES.localeDate.run({ method: "toLocaleString", time: 0, locales } as never, {
      bytes: new Uint8Array(),
      zone,
      locale,
    });
  assert.equal(format("Asia/Tokyo", "de"), "1.1.1970, 09:00:00");
  assert.equal(format("America/Lima", "en-GB"), "31/12/1969, 19:00:00");
  assert.equal(format("Asia/Tokyo", "de", "zz"), "1.1.1970, 09:00:00");
});
