/** Runs a skill's examples offline: in a sandbox of their own, where every host call is answered from the record. */
import { LambkinError } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import { isRecord } from "../../../memory/json.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { type Example, type RecordedCall, type Skill, skillKey } from "../../../memory/skills/skill_file.ts";
import type { Capability } from "../../capability.ts";
import { Runtime } from "../../runtime.ts";
import { fromWire, toWire } from "../../sandbox/wire.ts";
import { oneLine } from "../../text.ts";
import { codeOfCall } from "../use/arguments.ts";

export interface Trial {
  /** Why it did not pass, starting with the call. */
  failure?: string;
  /** The example with only the host calls that were asked for. */
  example: Example;
  /** The clock, a limit or the host's answers had a part in how it came out. */
  swayed?: "clock" | "limit" | "host";
}

const LIMITS = { timeoutSeconds: 10, waitSeconds: 3 };

const sorted = (_: string, value: unknown) =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value;
const print = (value: unknown) => JSON.stringify(value, sorted) ?? "undefined";

/** Two texts from a little before where they part. */
function contrast(got: string, wanted: string): string {
  let same = 0;
  while (got[same] === wanted[same]) same++;
  const from = (text: string) => oneLine(same > 80 ? `…${text.slice(same - 40)}` : text, 160);
  return `gave ${from(got)} instead of ${from(wanted)}`;
}

export class Examiner {
  #offline: Promise<Runtime> | undefined;
  #unasked: RecordedCall[] = [];
  #asked: RecordedCall[] = [];
  #unrecorded: string | undefined;

  /** `names` are host functions that the examples may call, though this runtime has none of that name. */
  constructor(private readonly runtime: Runtime, private readonly names: string[]) {}

  /** With `exact`, it must also have all the effects that it had before. */
  async run({ name, code }: Pick<Skill, "name" | "code">, example: Example, { exact = true } = {}): Promise<Trial> {
    const offline = await (this.#offline ??= this.#open());
    await offline.recall.library.store.write(skillKey({ name, kind: "function" }), code);
    this.#unasked = [...example.calls], this.#asked = [], this.#unrecorded = undefined;
    const call = codeOfCall(name, example.args), result = await offline.eval(call);
    const got = result.ok ? print(result.value) : "", wanted = print(example.value);
    const skipped = exact && this.#unasked.find(({ effect }) => effect);
    const fault = this.#unrecorded
      ? `made a call that the example did not, ${this.#unrecorded}`
      : !result.ok
      ? `failed: ${oneLine(result.error.message, 200)}`
      : got !== wanted
      ? contrast(got, wanted)
      : skipped && `left out ${skipped.summary}`;
    const { clock, status } = offline.session.path.findLast((event) => event.type === "outcome") ?? {};
    const hosted = example.calls.length > 0 || this.#unrecorded !== undefined;
    return {
      failure: fault ? `${oneLine(call, 120)} ${fault}` : undefined,
      example: { ...example, calls: example.calls.filter((call) => this.#asked.includes(call)) },
      swayed: clock?.length ? "clock" : status === "aborted" ? "limit" : hosted ? "host" : undefined,
    };
  }

  async close(): Promise<void> {
    await (await this.#offline)?.close();
  }

  async #open(): Promise<Runtime> {
    const { platform: { isolates }, recall, capabilities, limits: { heapMb } } = this.runtime;
    const absent = this.names.filter((name) => !capabilities.has(name))
      .map((name) => ({ name, signature: name, doc: "", risk: "read" as const }));
    const recorded = [...capabilities.values(), ...absent].map((capability) => this.#recorded(capability));
    const offline = await Runtime.open(
      { store: ramStore(recall.library.store), isolates, capabilities: recorded },
      { throwaway: true, learn: false, limits: { ...LIMITS, heapMb } },
    );
    // A runtime brings capabilities of its own, and none of them may run either.
    for (const [name, capability] of offline.capabilities) offline.capabilities.set(name, this.#recorded(capability));
    return offline;
  }

  #recorded({ name, signature, doc, guest }: Omit<Capability, "plan">): Capability {
    const answer = (args: unknown[]) => {
      const json = toWire(args)!, hash = fingerprint(json);
      const matches = (call: RecordedCall) => call.name === name && call.hash === hash;
      const call = this.#unasked.find(matches) ?? this.#asked.findLast((call) => matches(call) && !call.effect);
      if (!call) {
        this.#unrecorded ??= `${name}(${oneLine(json.slice(1, -1), 120)})`;
        throw new LambkinError("not_recorded", `The example has no answer for this call of ${name}.`);
      }
      this.#unasked = this.#unasked.filter((other) => other !== call);
      this.#asked.push(call);
      if (call.error) throw new LambkinError(call.error.code, call.error.message);
      return call.value === undefined ? undefined : fromWire(JSON.stringify(call.value));
    };
    return { name, signature, doc, guest, risk: "read", plan: (args) => ({ summary: name, run: () => answer(args) }) };
  }
}

export const namesCalled = (examples: Example[]): string[] =>
  examples.flatMap(({ calls }) => calls.map(({ name }) => name));

/** Runs the examples of each skill, and gives for each why those that failed did. */
export async function testSkills(
  runtime: Runtime,
  skills: Skill[],
  { signal }: { signal?: AbortSignal } = {},
): Promise<string[][]> {
  const examiner = new Examiner(runtime, namesCalled(skills.flatMap(({ examples }) => examples)));
  const failures: string[][] = [];
  try {
    for (const skill of skills) {
      failures.push([]);
      for (const example of skill.examples) {
        signal?.throwIfAborted();
        const { failure } = await examiner.run(skill, example);
        if (failure) failures.at(-1)!.push(failure);
      }
    }
    return failures;
  } finally {
    await examiner.close();
  }
}
