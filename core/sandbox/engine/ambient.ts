import { messageOf } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import type { Reads } from "../../../memory/transcript/events.ts";
import { NATIVES } from "./natives.ts";
import type { Surroundings } from "../protocol.ts";

/** Past this many, `Intl` answers are computed again in replay, which gives the same text on the same host. */
const RECORDED_ANSWERS = 1000;

/** A native's answer is `[value]`, `[]` for undefined, or `[null, errorName, message]`. */
const answerOf = (value: unknown) => value === undefined ? "[]" : JSON.stringify([value]);

/** What one eval can read without a host call: clock, time zone and natives. It repeats its record, then adds to it. */
export class Ambient {
  readonly #clock: number[];
  readonly #answers: Record<string, string>;
  #answered: number;
  #fresh: Reads | undefined;
  #time = 0;
  /** The index of the recorded clock's next pair, and how many reads of the current one remain. */
  #nextPair = 0;
  #readsLeft = 0;

  constructor(readonly surroundings: Surroundings) {
    this.#clock = surroundings.recorded?.clock ?? [];
    this.#answers = surroundings.recorded?.answers ?? {};
    this.#answered = Object.keys(this.#answers).length;
  }

  /** Some of the recorded readings of the clock have not been asked for. */
  get unread(): boolean {
    return this.#readsLeft > 0 || this.#nextPair < this.#clock.length;
  }

  now(): number {
    if (this.unread) {
      if (!this.#readsLeft) {
        this.#time += this.#clock[this.#nextPair++];
        this.#readsLeft = this.#clock[this.#nextPair++];
      }
      this.#readsLeft--;
      return this.#time;
    }
    const now = Date.now();
    const clock = (this.#fresh ??= {}).clock ??= [];
    if (now === this.#time && clock.length) clock[clock.length - 1]++;
    else clock.push(now - this.#time, 1);
    return this.#time = now;
  }

  /** What has been read afresh since this was last called. */
  takeFresh(): Reads | undefined {
    const fresh = this.#fresh;
    this.#fresh = undefined;
    return fresh;
  }

  native(name: string, input: string, bytes: Uint8Array<ArrayBuffer>): string | Uint8Array {
    const { zone, locale } = this.surroundings;
    const native = NATIVES[name];
    const keep = (answer: () => string) => {
      const key = fingerprint(name + input);
      if (key in this.#answers) return this.#answers[key];
      const given = answer();
      if (this.#answered++ < RECORDED_ANSWERS) ((this.#fresh ??= {}).answers ??= {})[key] = this.#answers[key] = given;
      return given;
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
