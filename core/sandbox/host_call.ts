import { covers } from "../grants/access.ts";
import { failureOf, LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import type { Call } from "../capability.ts";
import type { Entry } from "../../memory/transcript/events.ts";
import { runHook } from "../hooks.ts";
import { describeLimit, MB } from "../limits.ts";
import { oneLine } from "../../memory/text.ts";
import type { GuestCall } from "./protocol.ts";
import { deliveryOf, fromWire, toWire } from "./wire.ts";

/** A host result or a timer's firing, waiting for its turn to be logged and handed to the guest. */
export interface Delivery {
  entry: Extract<Entry, { type: "return" | "tick" }>;
  /** As the guest takes it. */
  json: string;
  /** Its entry must be durable before the guest acts on it. */
  effect?: boolean;
}

/** Takes one call from the guest through hook, gate and log, and runs it. Rejects only if the log cannot be written. */
export async function hostCall(
  { n, name, args: json }: GuestCall,
  context: Omit<Call, "authorize" | "isGranted">,
  evalAborted: AbortSignal,
): Promise<Delivery> {
  const { runtime, signal } = context;
  const { session, secrets, gate, limits, options: { hooks } } = runtime;
  const capability = runtime.capabilities.get(name);
  const entry: Extract<Entry, { type: "call" }> = { type: "call", n, name, hash: fingerprint(json), summary: name };
  let result: string | undefined, error, ran = false;
  try {
    if (!capability) throw new LambkinError("not_available", `${name} does not exist here. help() lists what does.`);
    const call: Call = {
      ...context,
      isGranted: async (access, risk) => (await gate.list()).some((grant) => covers(grant, access, risk)),
      authorize: (intent) => gate.authorize(name, { ...intent, risk: intent.risk ?? capability.risk }, call),
    };
    const args = fromWire(json) as unknown[];
    const action = await capability.plan(args, call);
    const risk = action.risk ?? capability.risk;
    entry.summary = oneLine(secrets.scrub(action.summary), 300);
    await runHook(hooks, "beforeCall", { name, args, risk, summary: entry.summary }, signal);
    await call.authorize(action);
    signal.throwIfAborted();

    session.add(Object.assign(entry, { risk, access: action.access?.length ? action.access : undefined }));
    if (risk !== "read") await session.log.flush();
    signal.throwIfAborted();
    const value = await action.run();
    ran = risk !== "read";
    await runHook(hooks, "afterCall", { name, args, value }, signal);
    result = toWire(secrets.scrubValue(value));
    if (result && result.length > limits.resultMb * MB) {
      result = undefined;
      throw new LambkinError("limit", `${name} gave more than ${describeLimit("resultMb", limits.resultMb)}.`);
    }
  } catch (thrown) {
    const { code, message } = failureOf(thrown, runtime.platform.advise);
    error = {
      code,
      message: secrets.scrub(ran ? `${name} ran, so do not repeat it, but its result is lost: ${message}` : message),
    };
    if (!entry.risk && !evalAborted.aborted) session.add(entry);
  }
  const stored = evalAborted.aborted ? {} : await session.log.put(result);
  const effect = entry.risk !== undefined && entry.risk !== "read";
  return { entry: { type: "return", n, error, ...stored }, json: deliveryOf(result, error), effect };
}
