import { messageOf } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import type { Reads } from "../../../memory/transcript/events.ts";
import { NATIVES } from "./natives.ts";
import type { Surroundings } from "../protocol.ts";

/** Past this many, `Intl` answers are computed again in replay, which gives the same text on the same host. */
const RECORDED_ANSWERS = 1000;

/** A native's answer is `[value]`, `[]` for undefined, or `[null, errorName, message]`. */
const answerOf = (value: unknown) => value === undefined ? "[]" : JSON.stringify([value]);

/** What one eval can read without a host call: clock, time zone and natives. Live it records; in replay it repeats. */
export class Ambient {
  readonly #clock: number[];
  readonly #answers: Record<string, string>;
  #answered = 0;
  #time = 0;
  /** In replay: the index of the clock's current pair, and how many reads of it remain. */
  #pair = -2;
  #readsLeft = 0;
  #overran = false;

  constructor(readonly surroundings: Surroundings) {
    this.#clock = surroundings.recorded?.clock ?? [];
    this.#answers = surroundings.recorded?.answers ?? {};
  }

  now(): number {
    const clock = this.#clock;
    if (!this.surroundings.recorded) {
      const now = Date.now();
      if (now === this.#time) clock[clock.length - 1]++;
      else clock.push(now - this.#time, 1);
      return this.#time = now;
    }
    if (!this.#readsLeft) {
      // The true time lets a busy wait that has left its record come to an end.
      this.#overran ||= this.#pair + 2 >= clock.length;
      if (this.#overran) return Date.now();
      this.#pair += 2;
      this.#time += clock[this.#pair];
      this.#readsLeft = clock[this.#pair + 1];
    }
    this.#readsLeft--;
    return this.#time;
  }

  native(name: string, input: string, bytes: Uint8Array<ArrayBuffer>): string | Uint8Array {
    const { zone, locale, recorded } = this.surroundings;
    const native = NATIVES[name];
    const keep = (answer: () => string) => {
      const key = fingerprint(name + input), kept = this.#answers[key] ?? answer();
      if (!(key in this.#answers) && !recorded && this.#answered++ < RECORDED_ANSWERS) this.#answers[key] = kept;
      return kept;
    };
    const run = () => native.run(JSON.parse(input) as never, { bytes, zone, locale });
    try {
      if (native.recorded) return keep(() => answerOf(run()));
      const value = run();
      return value instanceof Uint8Array ? value : answerOf(value);
    } catch (error) {
      // Hosts word their errors differently.
      return keep(() => JSON.stringify([null, error instanceof Error ? error.name : "Error", messageOf(error)]));
    }
  }

  finish(): { reads?: Reads; departed?: boolean } {
    if (this.surroundings.recorded) {
      return { departed: this.#overran || this.#readsLeft > 0 || this.#pair + 2 < this.#clock.length };
    }
    const clock = this.#clock.length ? this.#clock : undefined;
    return { reads: { clock, answers: this.#answered ? this.#answers : undefined } };
  }
}

const zones = new Map<string, { format: Intl.DateTimeFormat; offsets: Map<number, number> }>();

/** A zone's offset from UTC at a moment. Offsets change on the quarter hour, so each quarter is asked about once. */
export function offsetSeconds(zone: string, epochSeconds: number): number {
  let known = zones.get(zone);
  if (!known || known.offsets.size > 100_000) {
    const format = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
    zones.set(zone, known = { format, offsets: new Map() });
  }
  const quarter = Math.floor(Math.max(-8.64e12, Math.min(8.64e12, epochSeconds)) / 900);
  let offset = known.offsets.get(quarter);
  if (offset === undefined) {
    const [, sign, hours = 0, minutes = 0] = /GMT([+−-])(\d+):(\d+)/.exec(known.format.format(quarter * 900_000)) ?? [];
    known.offsets.set(quarter, offset = (sign === "+" ? 60 : -60) * (Number(hours) * 60 + Number(minutes)));
  }
  return offset;
}
