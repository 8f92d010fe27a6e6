/** Runs a skill's examples offline: in a sandbox of their own, where every host call is answered from the record. */
import { LambkinError, type Result, unwrap } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import { isRecord, type Json } from "../../../memory/json.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { type Imports, readImports } from "../../../memory/skills/imports.ts";
import { type Example, type RecordedCall, type Skill, skillKey } from "../../../memory/skills/skill_file.ts";
import type { Store } from "../../../memory/store.ts";
import { lastSteps } from "../../../memory/transcript/steps.ts";
import type { Capability } from "../../capability.ts";
import type { Evaluator, SkillContext } from "../context.ts";
import { fromWire, toWire } from "../../sandbox/wire.ts";
import { oneLine } from "../../../memory/text.ts";
import { codeOfCall } from "../use/arguments.ts";

interface Trial {
  /** Why it did not pass, starting with the call. */
  failure?: string;
  /** The example with only the host calls that were asked for. */
  example: Example;
  /** The clock, a limit or the host's answers had a part in how it came out. */
  dependsOn?: "clock" | "limit" | "host";
  /** It asked `Date` for the time, which stood still at the example's. */
  readsClock: boolean;
  /** What it gave, if it returned. */
  returned?: { value?: Json };
}

const LIMITS = { timeoutSeconds: 10, waitSeconds: 3 };

/** Makes `Date` stand at `$clock.at` where that is set, and notes in `$clock.read` that it was asked. */
const STOP_CLOCK = `{
  const clock = globalThis.$clock = {};
  const Real = Date;
  const real = Date.now;
  const now = Real.now = () => clock.at === undefined ? real() : (clock.read = true, clock.at);
  host.Date = globalThis.Date = new Proxy(Real, {
    apply: () => String(new Real(now())),
    construct: (_, args, target) => Reflect.construct(Real, args.length ? args : [now()], target),
  });
}`;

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

export class ExampleRunner {
  readonly #store: Store;
  #offline: Promise<Evaluator> | undefined;
  /** The recorded calls of the running example, by whether it has made them yet. */
  #unasked: RecordedCall[] = [];
  #asked: RecordedCall[] = [];
  /** The first call that it made and the record lacks. */
  #unrecorded: string | undefined;
  #imports: Imports = {};

  /** The host functions that `examples` call are provided, even those that this runtime lacks. */
  constructor(private readonly context: SkillContext, private readonly examples: Example[] = []) {
    this.#store = ramStore(context.library.store);
  }

  /** Whether it provides every host function that these examples call. */
  canRun(examples: Example[]): boolean {
    return examples.every(({ calls }) => calls.every(({ name }) => this.context.owner.capabilities.has(name)));
  }

  /** With `exact`, it must also have all the effects that it had before. */
  async run({ name, code, imports }: Skill, example: Example, { exact = true } = {}): Promise<Trial> {
    const offline = await (this.#offline ??= this.#open());
    await this.#store.write(skillKey({ name, kind: "function" }), code);
    this.#unasked = [...example.calls];
    this.#asked = [];
    this.#unrecorded = undefined;
    this.#imports = code.includes("import")
      ? { ...await readImports(this.context.library.store, name), ...imports }
      : {};
    const hasClock = /\bDate\b/.test(code);
    if (hasClock) {
      await offline.eval(`void Object.assign($clock, { at: ${Number(example.at) || undefined}, read: false })`);
    }
    const call = codeOfCall(name, example.args);
    const result = await offline.eval(call);
    const fault = this.#faultOf(result, example, exact);
    const dependsOn = this.#dependsOn(offline, example);
    const readsClock = hasClock && unwrap(await offline.eval("$clock.read")) === true;
    const calls = example.calls.filter((call) => this.#asked.includes(call));
    return {
      failure: fault && `${oneLine(call, 120)} ${fault}`,
      example: { args: example.args, value: example.value, calls, ...readsClock && { at: example.at } },
      dependsOn,
      readsClock,
      returned: result.ok && !this.#unrecorded ? { value: result.value as Json } : undefined,
    };
  }

  async close(): Promise<void> {
    await (await this.#offline)?.close();
  }

  #faultOf(result: Result, example: Example, exact: boolean): string | undefined {
    if (this.#unrecorded) return `made a call that the example did not, ${this.#unrecorded}`;
    if (!result.ok) return `failed: ${oneLine(result.error.message, 200)}`;
    const got = print(result.value);
    const wanted = print(example.value);
    if (got !== wanted) return contrast(got, wanted);
    const skipped = this.#unasked.find(({ effect }) => effect);
    return exact && skipped ? `left out ${skipped.summary}` : undefined;
  }

  #dependsOn({ session }: Evaluator, example: Example): Trial["dependsOn"] {
    const outcome = session.path.findLast((event) => event.type === "outcome");
    const events = lastSteps(session.path, 1).steps[0];
    if (events.some((event) => "clock" in event && event.clock?.length)) return "clock";
    if (outcome?.status === "aborted") return "limit";
    return example.calls.length || this.#unrecorded ? "host" : undefined;
  }

  async #open(): Promise<Evaluator> {
    const { owner } = this.context;
    const { capabilities, limits: { heapMb } } = owner;
    const absent = this.examples.flatMap(({ calls }) => calls.map(({ name }) => name))
      .filter((name) => !capabilities.has(name))
      .map((name) => ({ name, signature: name, doc: "", risk: "read" as const }));
    const recorded = [...capabilities.values(), ...absent].map((capability) => this.#recorded(capability));
    const offline = await owner.openAside(
      { store: this.#store, capabilities: recorded },
      { learn: false, limits: { ...LIMITS, heapMb } },
    );
    // A runtime brings capabilities of its own, and none of them may run either.
    for (const [name, capability] of offline.capabilities) offline.capabilities.set(name, this.#recorded(capability));
    await offline.eval(STOP_CLOCK);
    return offline;
  }

  #recorded({ name, signature, doc, guest }: Omit<Capability, "plan">): Capability {
    const answer = (args: unknown[]) => {
      if (name === "import" && Object.hasOwn(this.#imports, String(args[0]))) return this.#imports[String(args[0])];
      const json = toWire(args)!;
      const hash = fingerprint(json);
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

/** Runs the examples of each skill, and gives for each why those that failed did. */
export async function testSkills(
  context: SkillContext,
  skills: Skill[],
  { signal }: { signal?: AbortSignal } = {},
): Promise<string[][]> {
  const runner = new ExampleRunner(context, skills.flatMap(({ examples }) => examples));
  const failures: string[][] = [];
  try {
    for (const skill of skills) {
      failures.push([]);
      for (const example of skill.examples) {
        signal?.throwIfAborted();
        const { failure } = await runner.run(skill, example);
        if (failure) failures.at(-1)!.push(failure);
      }
    }
    return failures;
  } finally {
    await runner.close();
  }
}
