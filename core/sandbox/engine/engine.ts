/** What runs inside an isolate: a QuickJS instance that answers requests. It knows nothing of transcripts. */
import type { QuickJSHandle } from "quickjs-emscripten-core";
import { messageOf } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import type { Operation } from "../../guest/kernel.ts";
import { PART_SOURCES, PRELUDE } from "../../guest/prelude.ts";
import { Ambient, offsetSeconds } from "./ambient.ts";
import { createMachine, type Machine, RESERVE_BYTES } from "./machine.ts";
import type { Fatal, ImageInfo, Request, Response, Start, Weight } from "../protocol.ts";
import { guestCallOf } from "../wire.ts";

const ENGINE = "quickjs-emscripten 0.32.0 release-sync";
/** Weighing stops when this share of the heap is accounted for, or after this long. */
const WEIGHED_SHARE = 0.9;
const WEIGH_MS = 3000;
const BUILT_IN_MODULES: Record<string, string> = { "lambkin:host": "export default $lambkin.host" };

export class Engine {
  #machine!: Machine;
  #entry!: QuickJSHandle;
  #stackBytes = 0;
  #ambient: Ambient | undefined;
  #response: Response = {};
  #modules: Record<string, string> = {};
  #loggedChars = 0;
  #bytesSuffix = "";
  #deadline = Infinity;
  #fatal: Fatal | undefined;

  async handle(request: Request): Promise<Response> {
    const response: Response = this.#response = {};
    const began = performance.now();
    this.#deadline = began + (request.budgetMs ?? Infinity);
    try {
      if (request.op === "boot") await this.#boot(request.bytes!, request);
      else this.#perform(request);
    } catch (error) {
      // After any host exception, such as the host's own stack running out, the instance's state is unknown.
      this.#fatal ??= { cause: "crash", detail: messageOf(error) };
    }
    response.reads ??= this.#ambient?.takeFresh();
    response.ms = performance.now() - began;
    return this.#fatal ? { fatal: this.#fatal, logs: response.logs } : response;
  }

  #perform(request: Request): void {
    switch (request.op) {
      case "start":
        this.#ambient = new Ambient(request.surroundings);
        this.#loggedChars = 0;
        this.#start(request.start);
        return this.#advance();
      case "deliver": {
        let at = 0;
        for (const [n, chars] of request.results) {
          this.#enter("deliver", `${n}`, request.json.slice(at, at += chars));
          this.#drain();
        }
        // An eval cannot end while it waits for a call, and a timer's firing comes alone.
        return this.#advance();
      }
      case "image": {
        const heapMb = Math.ceil((this.#machine.topBytes() - RESERVE_BYTES) / 2 ** 20);
        this.#response.bytes = this.#machine.image();
        this.#response.answer = { identity: this.#identity(), heapMb } satisfies ImageInfo;
        return;
      }
      case "restore":
        this.#response.answer = request.identity === this.#identity() && this.#machine.restore(request.bytes!);
        return;
      case "install":
        return void (this.#response.answer = this.#enter("install", JSON.stringify(request.stubs)));
      case "abandon":
        return void this.#enter("abandon");
      case "forget":
        return void this.#enter("forget", JSON.stringify(request.names));
      case "lose":
        return void (this.#response.answer = this.#enter("lose", JSON.stringify(request)));
      case "list":
        return this.#look(() => this.#enter("list"));
      case "members":
        return this.#look(() => this.#enter("members", JSON.stringify(request.names)));
      case "weigh":
        return this.#look(() => this.#weigh());
    }
  }

  /** Looking can run a proxy's traps, which no log would hold, so the heap is put back afterwards. */
  #look(answer: () => unknown): void {
    const before = this.#machine.image();
    this.#response.answer = answer();
    this.#machine.restore(before);
  }

  /** Drops the variables one by one, the likeliest first, and sees what that frees. It needs next to no free memory. */
  #weigh(): Weight[] {
    const weights: Weight[] = [];
    const deadline = performance.now() + WEIGH_MS;
    let left = this.#machine.usedBytes();
    const enough = left * (1 - WEIGHED_SHARE);
    for (const name of this.#enter("holders") as string[]) {
      if (left < enough || performance.now() > deadline) break;
      this.#enter("forget", JSON.stringify([name]));
      const used = this.#machine.usedBytes();
      weights.push({ name, bytes: left - used });
      left = used;
    }
    return weights.sort((a, b) => b.bytes - a.bytes);
  }

  async #boot(wasm: Uint8Array<ArrayBuffer>, sizes: { heapBytes: number; stackBytes: number }): Promise<void> {
    this.#stackBytes = sizes.stackBytes;
    this.#machine = await createMachine(wasm, {
      now: () => this.#ambient?.now() ?? 0,
      offsetSeconds: (seconds) => offsetSeconds(this.#ambient?.surroundings.zone ?? "UTC", seconds),
      poll: () => void ((this.#fatal || performance.now() > this.#deadline) && this.#die({ cause: "time" })),
      outOfMemory: () => this.#die({ cause: "memory" }),
    }, sizes);
    const { context } = this.#machine;
    context.runtime.setModuleLoader((name) =>
      BUILT_IN_MODULES[name] ?? this.#modules[name] ?? { error: new Error(`There is no module ${name}`) }
    );
    const bridge = context.newFunction("bridge", (op, head, body) => {
      try {
        const answer = this.#bridge(context.getString(op), context.getString(head), body);
        if (typeof answer === "string") return context.newString(answer);
        return answer && context.newArrayBuffer(answer.slice().buffer);
      } catch (error) {
        // The bindings would hand this to the guest as an error to catch. The next poll ends the instance instead.
        this.#fatal ??= { cause: "crash", detail: messageOf(error) };
      }
    });
    const boot = context.unwrapResult(context.evalCode(PRELUDE, "prelude", { type: "global" }));
    this.#entry = context.unwrapResult(context.callFunction(boot, context.undefined, bridge));
  }

  #die(fatal: Fatal): never {
    throw new Error((this.#fatal ??= fatal).cause);
  }

  /** Two instances with one identity were set up by the same calls, so an image of one works in the other. */
  #identity(): string {
    return fingerprint([ENGINE, this.#stackBytes, this.#entry.value, PRELUDE, ...PART_SOURCES].join());
  }

  #start({ functions, body, ...start }: Start): void {
    const { context } = this.#machine;
    this.#bytesSuffix = `${start.seed[0]}`;
    this.#enter("begin", JSON.stringify(start));
    // The body is compiled first, so that a syntax error in it defines nothing.
    const compiled = context.evalCode(body, start.file, { type: "global" });
    const hoisted = compiled.error || !functions
      ? undefined
      : context.evalCode(functions, `${start.file}f`, { type: "global" });
    const error = compiled.error ?? hoisted?.error;
    if (error) this.#enter("fail", error);
    else this.#enter("run", compiled.unwrap());
    compiled.dispose();
    hoisted?.dispose();
  }

  /** Runs jobs until there are none, so that results always meet the same state. */
  #drain(): void {
    const { runtime } = this.#machine.context;
    while (runtime.hasPendingJob()) runtime.executePendingJobs().dispose();
  }

  /** Lets the guest go on as far as it can, and sees if the eval has ended. */
  #advance(): void {
    this.#drain();
    const ending = this.#enter("poll");
    if (ending) {
      this.#drain();
      // A getter may have started a call while the value was being read. It never goes out.
      this.#response.calls = undefined;
      Object.assign(this.#response, { ending, reads: this.#ambient?.takeFresh(), unread: this.#ambient?.unread });
      this.#ambient = undefined;
      this.#modules = {};
      this.#machine.tidy();
      this.#response.heapBytes = this.#machine.isLarge() ? this.#machine.usedBytes() : this.#machine.topBytes();
    }
  }

  #enter(operation: Operation, ...args: (string | QuickJSHandle)[]): unknown {
    const { context } = this.#machine;
    const given = [operation, ...args];
    const handles = given.map((arg) => typeof arg === "string" ? context.newString(arg) : arg);
    const result = context.unwrapResult(context.callFunction(this.#entry, context.undefined, handles));
    const json = context.typeof(result) === "string" ? context.getString(result) : undefined;
    for (const handle of [result, ...handles]) if (!given.includes(handle)) handle.dispose();
    return json && JSON.parse(json);
  }

  #bridge(op: string, head: string, body: QuickJSHandle): string | Uint8Array | undefined {
    const { context } = this.#machine;
    const response = this.#response;
    switch (op) {
      case "call": {
        const [n, name] = head.split(" ");
        return void (response.calls ??= []).push(
          guestCallOf(Number(n), name, context.getString(body), this.#bytesSuffix),
        );
      }
      case "timer": {
        const [n, ms] = head.split(" ").map(Number);
        return void (response.timers ??= []).push({ n, ms: Math.max(0, Math.min(ms, 2 ** 31 - 1)) });
      }
      case "clear":
        return void (response.cleared ??= []).push(Number(head));
      case "lost":
        return void (response.lost ??= JSON.parse(head));
      case "value":
        return void (response.json = context.getString(body));
      case "modules":
        return void Object.assign(this.#modules, JSON.parse(head));
      case "part":
        return PART_SOURCES[Number(head)];
      case "log":
      case "warn": {
        const text = JSON.parse(head);
        const around = this.#ambient?.surroundings;
        if (around && (this.#loggedChars += text.length + 1) > around.logChars) return around.logRefusal;
        if (!around?.quiet) {
          (response.logs ??= []).push({ type: "log", text, diagnostic: op === "warn" || undefined });
        }
        return;
      }
    }
    const bytes = context.typeof(body) === "object"
      ? context.getArrayBuffer(body).consume(({ value }) => value.slice())
      : new Uint8Array();
    // Outside an eval, as when the heap is listed, nothing is recorded.
    const ambient = this.#ambient ?? new Ambient({ zone: "UTC", locale: "en", logChars: 0, logRefusal: "" });
    return ambient.native(op, head, bytes);
  }
}
