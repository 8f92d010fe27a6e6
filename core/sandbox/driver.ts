/**
 * The one way in which an eval runs. It is answered from its record while that lasts, and then by the live world. A new
 * eval has an empty record, replay has no live world, and resuming has both.
 */
import { LambkinError } from "../../memory/errors.ts";
import type { Blobs } from "../../memory/transcript/blobs.ts";
import type { EvalRecord } from "../../memory/transcript/records.ts";
import type { Ending, GuestCall, Request, Response } from "./protocol.ts";
import { deliveryOf } from "./wire.ts";

/** A host call or a timer that the guest waits for. A timer that was set while the record lasted has that time. */
export type Wait = (GuestCall | { n: number; ms: number; at?: number }) & { cancelled?: boolean };

/** The result for one of those, as the guest takes it. */
export interface Delivery {
  n: number;
  json: string;
}

export interface Live {
  /** Starts what the record left open or the guest has begun since, cancels what it has dropped, and awaits results. */
  next(started: Wait[], cancelled: number[]): Promise<Delivery[]>;
}

/** The code did not do what its record says. The message says how, as in "it came out differently". */
export class ReplayMismatch extends LambkinError {
  constructor(reason: string) {
    super("departed", reason);
  }
}

/** Results go to the guest together up to about this size, which saves a round trip for each. */
export const BATCH_CHARS = 1_000_000;

export async function drive(
  start: Request & { op: "start" },
  record: EvalRecord,
  { send, blobs, live }: { send(request: Request): Promise<Response>; blobs: Blobs; live?: Live },
): Promise<Response & { ending: Ending }> {
  /** What the guest waits for, and the live world has not been told of. */
  const open = new Map<number, Wait>();
  const cancelled: number[] = [];
  let delivered = 0;
  let matched = 0;
  let isLive = false;

  function track({ calls = [], timers = [], cleared = [] }: Response): void {
    for (const call of calls) {
      const logged = record.calls.get(call.n);
      const isSame = logged ? logged.name === call.name && logged.hash === call.hash : live !== undefined;
      if (!isSame) throw new ReplayMismatch(`it called ${call.name} differently`);
      if (logged) matched++;
      open.set(call.n, call);
    }
    const at = isLive ? undefined : (record.deliveries[delivered - 1] ?? record.eval).at;
    for (const timer of timers) open.set(timer.n, { ...timer, at });
    for (const n of cleared) {
      if (open.has(n)) open.get(n)!.cancelled = true;
      else cancelled.push(n);
    }
  }

  /** A timer's firing goes alone, since what comes before it could clear it or end the eval. */
  async function fromRecord(): Promise<Delivery[]> {
    const results: Delivery[] = [];
    for (let chars = 0, event; chars < BATCH_CHARS && (event = record.deliveries[delivered]); delivered++) {
      if (results.length && (event.type === "tick" || !open.has(event.n))) break;
      if (!open.delete(event.n)) throw new ReplayMismatch("it made fewer calls");
      const json = event.type === "tick" ? "" : deliveryOf(await blobs.get(event), event.error);
      results.push({ n: event.n, json });
      chars += event.type === "tick" ? BATCH_CHARS : json.length;
    }
    return results;
  }

  function fromLive(): Promise<Delivery[]> {
    if (!live || matched < record.calls.size) throw new ReplayMismatch("it came out differently");
    const started = [...open.values()];
    open.clear();
    isLive = true;
    return live.next(started, cancelled.splice(0));
  }

  let request: Request = { ...start, surroundings: { ...start.surroundings, recorded: record.reads, quiet: !live } };
  while (true) {
    const response = await send(request);
    track(response);
    const isRecorded = delivered < record.deliveries.length;
    if (response.ending) {
      if (isRecorded || matched < record.calls.size) throw new ReplayMismatch("it made fewer calls");
      return { ...response, ending: response.ending };
    }
    const results = await (isRecorded ? fromRecord() : fromLive());
    request = {
      op: "deliver",
      results: results.map(({ n, json }) => [n, json.length]),
      json: results.map(({ json }) => json).join(""),
    };
  }
}
