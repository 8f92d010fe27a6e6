import type { Stub } from "../../memory/transcript/events.ts";
import type { Ending, Loss, Start } from "../sandbox/protocol.ts";
import type { createCodec } from "./codec.ts";
import type { createInspect } from "./inspect.ts";
import type { Bridge, Kernel, Part } from "./part.ts";
import type { createPending } from "./pending.ts";
import type { seedableRandom } from "./random.ts";
import type { createSample } from "./sample.ts";
import type { createScope } from "./scope.ts";
import type { createTracer } from "./tracer.ts";

export interface Makers {
  createCodec: typeof createCodec;
  createInspect: typeof createInspect;
  createPending: typeof createPending;
  createSample: typeof createSample;
  createScope: typeof createScope;
  createTracer: typeof createTracer;
  seedableRandom: typeof seedableRandom;
}

type Fields = Record<string, unknown>;

/** Boots the guest, and returns the one function by which the engine enters it. `load` evaluates a part's text. */
export function boot(bridge: Bridge, makers: Makers, provides: string[][], load: <T>(source: string) => T) {
  const RESULT_CHARS = 4000;
  const { parse, stringify } = JSON;
  const { defineProperty, keys } = Object;
  const { isArray } = Array;
  const scope = makers.createScope();
  const { host } = scope;
  const inspect = makers.createInspect();
  const sample = makers.createSample();
  const seed = makers.seedableRandom();
  const codec = makers.createCodec(native);
  const pending = makers.createPending(bridge, codec, uncaught);
  const tracer = makers.createTracer(pending.made);
  const importNative = new Function("name", "return import(name)") as (name: string) => Promise<Fields>;
  const namespaces: Record<string, Fields> = Object.create(null);
  const members: Fields = Object.create(null);
  const installed: Record<string, string> = Object.create(null);
  let start: Omit<Start, "functions" | "body">;
  let settled: { ok: boolean; value: unknown } | undefined;

  function native<T>(name: string, input: unknown, bytes?: Uint8Array): T {
    const buffer = bytes?.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.length) as ArrayBuffer | undefined;
    const answer = bridge(name, stringify(input) ?? "null", buffer)!;
    if (typeof answer !== "string") return new Uint8Array(answer) as T;
    const [value, error, message] = parse(answer);
    if (!error) return value;
    if (error === "TypeError" || error === "RangeError") throw new host[error as "TypeError"](message);
    throw Object.assign(new Error(message), { name: error });
  }

  function log(text: string, diagnostic?: boolean): void {
    const refusal = bridge(diagnostic ? "warn" : "log", stringify(text));
    if (refusal) throw pending.pastLimit(refusal as string);
  }

  function uncaught(error: unknown): void {
    bridge("warn", stringify(`Uncaught ${thrownText(error)}`));
  }

  function thrownText(thrown: unknown): string {
    try {
      if (thrown instanceof Error) return `${thrown.name}: ${thrown.message}`;
    } catch {
      // Its name or its message is not text.
    }
    return inspect(thrown, RESULT_CHARS);
  }

  /** JSON that no `toJSON` on a prototype can alter. */
  function exact(value: unknown): string {
    if (typeof value !== "object" || value === null) return stringify(value) ?? "null";
    const names = keys(value);
    const fields = value as Fields;
    let text = "";
    for (let i = 0; i < names.length; i++) {
      if (isArray(value)) text += `,${exact(value[i])}`;
      else if (fields[names[i]] !== undefined) text += `,${stringify(names[i])}:${exact(fields[names[i]])}`;
    }
    return isArray(value) ? `[${text.slice(1)}]` : `{${text.slice(1)}}`;
  }

  /** Hands the engine the sources of some modules, and imports one of them. */
  function link(entry: string, sources: Fields): Promise<Fields> {
    bridge("modules", stringify(sources));
    return importNative(entry);
  }

  async function loadSkill({ name, source, override }: Start["skills"][number]): Promise<void> {
    const module = `${start.file}/${name}`;
    try {
      const exports = await link(module, { [module]: source });
      scope.offer(name, exports.default ?? exports[name], override);
    } catch (error) {
      scope.offer(name, () => {
        throw new Error(`The skill ${name} does not load: ${inspect(error, 300)}`);
      }, override);
    }
  }

  /** False if the heap has this very stub already. */
  function install({ name, source }: Stub): boolean {
    if (installed[name] === (source ?? "")) return false;
    installed[name] = source ?? "";
    const [first, member] = name.split(".");
    const call = (...args: unknown[]) => pending.call(name, args);
    call.cancel = pending.cancel;
    const made = source ? load<(call: unknown, host: unknown) => object>(`(${source})`)(call, host) : call;
    if (typeof made === "function") Reflect.defineProperty(made, "name", { __proto__: null, value: name } as object);
    const namespace = namespaces[first] ??= {};
    // A name can be a function and a namespace at once, as `show` and `show.chart` are.
    if (!member) namespaces[first] = Object.assign(made as Fields, namespace);
    // What a session has put on a namespace stays, even once a later release has a function of that name.
    else if (!Object.hasOwn(namespace, member) || namespace[member] === members[name]) {
      namespace[member] = members[name] = made;
    }
    scope.provide(first, () => namespaces[first]);
    return true;
  }

  function ending(): Ending {
    let { ok, value } = settled ??
      { ok: false, value: new Error("This awaits a promise that nothing will ever settle.") };
    let json: string | undefined;
    try {
      if (ok && start.json) json = codec.encode(value);
    } catch (error) {
      ok = false;
      value = error;
    }
    if (json !== undefined) bridge("value", "", json);
    if (ok && value !== undefined) Reflect.set(globalThis, "$_", value);
    const error = !ok && value instanceof Error ? value : undefined;
    return {
      ok,
      text: ok ? inspect(value, RESULT_CHARS) : thrownText(value),
      stack: typeof error?.stack === "string" ? error.stack : undefined,
      code: pending.codeOf(error),
      sample: ok ? sample(value) : "threw",
      shadowed: start.names.length ? scope.shadowing(start.names) : undefined,
      shapes: start.shapes && (ok ? value === undefined || Number.isNaN(value) : error instanceof TypeError)
        ? scope.shapes(start.names)
        : undefined,
      ...pending.drop(),
      traces: tracer.take(),
    };
  }

  const kernel: Kernel = { host, native, log, inspect };
  provides.forEach((names, index) => {
    let made: Fields | undefined;
    const make = () => made ??= load<Part["install"]>(bridge("part", `${index}`) as string)(kernel) ?? {};
    for (const name of names) scope.provide(name, () => make()[name]);
    if (!names.length) make();
  });
  for (const [name, timer] of Object.entries(pending.timers)) scope.provide(name, () => timer);
  defineProperty(globalThis, "$_", { writable: true });
  // What rewritten snippets call: see core/sandbox/compile/rewrite.ts.
  defineProperty(globalThis, "$lambkin", {
    value: Object.freeze({
      host,
      call: tracer.call,
      pass: tracer.pass,
      watch: pending.watch,
      watchEach: (fn: (...args: unknown[]) => unknown) => (...args: unknown[]) => pending.watch(fn(...args)),
      async import(specifier: unknown) {
        const { entry, sources } = await pending.call("import", [`${specifier}`]) as { entry: string; sources: Fields };
        return link(entry, sources);
      },
    }),
  });

  const operations = {
    begin(json: string) {
      start = parse(json);
      settled = undefined;
      seed(start.seed);
      pending.open(start.maxCalls, start.callsRefusal, `${start.seed[0]}`);
    },
    async run(body: () => Promise<unknown>) {
      const mine = start;
      try {
        scope.declare(start.names);
        for (let i = 0; i < start.skills.length; i++) await loadSkill(start.skills[i]);
        const value = await body();
        if (start === mine) settled = { ok: true, value };
      } catch (value) {
        if (start === mine) settled = { ok: false, value };
      }
    },
    fail(value: unknown) {
      settled = { ok: false, value };
    },
    deliver: pending.deliver,
    /** An eval ends when its calls are back, and it has a value or nothing left that could give it one. */
    poll: () => !pending.calls() && (settled || !pending.waiting()) ? ending() : undefined,
    abandon() {
      pending.drop();
      tracer.take();
    },
    /** Gives the places of the stubs that were new. */
    install(json: string) {
      const stubs: Stub[] = parse(json);
      let fresh = "";
      for (let i = 0; i < stubs.length; i++) if (install(stubs[i])) fresh += ` ${i}`;
      return fresh;
    },
    lose(json: string) {
      const loss: Loss = parse(json);
      return scope.lose(loss, (name) => bridge("lost", exact({ name, cause: loss.cause })));
    },
    holders: scope.holders,
    forget: (json: string) => scope.forget(parse(json)),
    list: () => scope.list(inspect),
    members: (json: string) => scope.members(parse(json)),
  };
  return (name: keyof typeof operations, first: never, second: never): string | undefined => {
    const answer = (operations[name] as (first: never, second: never) => unknown)(first, second);
    return answer === undefined || name === "run" ? undefined : exact(answer);
  };
}

export type Operation = Parameters<ReturnType<typeof boot>>[0];
