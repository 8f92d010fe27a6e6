/** `job.once`. Each key is a file of its own, in `started/` and then in `done/`, since keys are kept for ever. */
import { badArgument } from "../../core/capabilities/arguments.ts";
import { unanswered } from "../../core/capabilities/unanswered.ts";
import { type Call, type Capability, perEval } from "../../core/capability.ts";
import { MB } from "../../core/limits.ts";
import { fromWire, toWire } from "../../core/sandbox/wire.ts";
import { LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import { readJson } from "../../memory/json_file.ts";
import { withLock } from "../../memory/store.ts";
import { oneLine } from "../../memory/text.ts";
import { adviceOnDoubt, type Scope } from "./state.ts";

type Step = "begin" | "finish" | "fail";

interface Begun {
  done: boolean;
  value?: unknown;
}

interface Started {
  key: string | number;
  at: number;
  /** The eval that is running its function, and that alone may go on with it. */
  by?: string;
}

/** No job's name starts with a dash. */
export const onceFolder = (job = "-"): string => `once/${job}`;

/** For each key that an eval has begun, the eval's effects that were unanswered by then. */
const unansweredBefore = perEval(() => new Map<string, Set<Call>>());

export const once = (scope: Scope): Capability => ({
  name: "job.once",
  signature: "job.once(key, fn): result // runs fn once for each key, ever; later calls give its kept result",
  doc: "For an effect that must not be repeated, such as a payment. If fn throws, the key can run again. If it was " +
    "cut off, or a request in it got no answer, later calls throw outcome_unknown.",
  risk: "write",
  guest: (call: (step: Step, key: unknown, value?: unknown) => Promise<Begun>) => {
    const running = new Map<string, Promise<unknown>>();
    async function run(key: unknown, fn: () => unknown): Promise<unknown> {
      const begun = await call("begin", key);
      if (begun.done) return begun.value;
      let value;
      try {
        value = await fn();
      } catch (error) {
        await call("fail", key);
        throw error;
      }
      return (await call("finish", key, value)).value;
    }
    return function once(key: unknown, fn: () => unknown) {
      if (typeof fn !== "function") throw new TypeError("job.once takes a key and a function: job.once(id, () => …).");
      const id = String(key);
      if (!running.has(id)) running.set(id, run(key, fn).finally(() => running.delete(id)));
      return running.get(id);
    };
  },
  plan([step, key, value], call) {
    if (typeof key !== "number" && (typeof key !== "string" || !key)) {
      throw badArgument("The key of job.once must be a text or a number that names this piece of work.");
    }
    const record = new KeyRecord(scope, key, call);
    const work = (): Promise<unknown> =>
      step === "begin" ? record.begin() : step === "finish" ? record.finish(value) : record.fail();
    return {
      summary: `${step} ${key}`,
      idempotent: true,
      run: () => withLock(scope.store, onceFolder(scope.job), work),
    };
  },
});

class KeyRecord {
  readonly #started: string;
  readonly #done: string;

  constructor(private readonly scope: Scope, private readonly key: string | number, private readonly call: Call) {
    const file = `${fingerprint(String(key))}.json`;
    this.#started = `${onceFolder(scope.job)}/started/${file}`;
    this.#done = `${onceFolder(scope.job)}/done/${file}`;
  }

  async begin(): Promise<Begun> {
    const { key, call, scope: { store, job, doubts } } = this;
    const kept = await readJson(store, this.#done);
    if (kept) return { done: true, value: typeof kept.json === "string" ? fromWire(kept.json) : undefined };
    const started = await readJson(store, this.#started);
    if (started && started.by !== call.evaluation.id) {
      if (doubts === "skip") return await this.finish(undefined);
      const text = job ? adviceOnDoubt(job) : `To run it again, delete ${store.locate(this.#started)}.`;
      const what = `job.once(${oneLine(JSON.stringify(key), 200)}) was started and did not finish`;
      const remedy = { kind: "commandLine", text } as const;
      if (!doubts) throw new LambkinError("outcome_unknown", `${what}, so it may or may not be done.`, { remedy });
    }
    unansweredBefore(call).set(this.#started, new Set(unanswered(call)));
    await this.#write(this.#started, { at: Date.now(), by: call.evaluation.id });
    return { done: false };
  }

  /** A result that is too large is given this once, since the work is done all the same. */
  async finish(value: unknown): Promise<Begun> {
    const json = toWire(value);
    const isKept = (json?.length ?? 0) <= MB;
    if (!isKept) this.call.note(`The result of job.once for ${this.key} is past 1 MB, so later calls give undefined.`);
    await this.#write(this.#done, { json: isKept ? json : undefined });
    await this.scope.store.remove(this.#started);
    return { done: true, value };
  }

  /** Nothing tells whose a request is, so one that is still under way counts, even if it is another key's. */
  async fail(): Promise<void> {
    const isInDoubt = !unanswered(this.call).isSubsetOf(unansweredBefore(this.call).get(this.#started) ?? new Set());
    await (isInDoubt ? this.#write(this.#started, { at: Date.now() }) : this.scope.store.remove(this.#started));
  }

  #write(file: string, fields: object): Promise<void> {
    return this.scope.store.write(file, JSON.stringify({ format: 1, key: this.key, ...fields }) + "\n");
  }
}

/** After a run that will not go on: a key that it left started is free again, unless an effect came after its start. */
export async function releaseKeys({ store, job }: Scope, lastEffectAt: number): Promise<void> {
  for (const { key: file } of await store.list(`${onceFolder(job)}/started`)) {
    const started = await readJson(store, file) as Started | undefined;
    if (!started?.by) continue;
    if (started.at > lastEffectAt) await store.remove(file);
    else await store.write(file, JSON.stringify({ ...started, by: undefined }) + "\n");
  }
}
