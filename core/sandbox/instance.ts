import { LambkinError, messageOf } from "../../memory/errors.ts";
import { MB } from "../limits.ts";
import type { Isolate, IsolateSource, Request, Response } from "./protocol.ts";

/** How long past its budget the engine may take to stop itself, which keeps its logs, before it is killed. */
const GRACE_MS = 200;
/** If this process was suspended or blocked, the response may be waiting unread. This much time goes to reading it. */
const LAST_LOOK_MS = 100;

/** One engine in one isolate. It is never repaired: after anything fatal it is dead, and the next is built by replay. */
export class Instance {
  private constructor(private readonly isolate: Isolate, readonly heapMb: number) {}

  get alive(): boolean {
    return !this.isolate.ended;
  }

  /** The promise may wait for its first use: a failure is reported then, and not as an unhandled rejection. */
  static boot(source: IsolateSource, heapMb: number): Promise<Instance> {
    const booting = Instance.#boot(source, heapMb);
    booting.catch(() => {});
    return booting;
  }

  /** Ends an instance that was booted ahead of need. */
  static async discard(booting: Promise<Instance> | undefined): Promise<void> {
    await booting?.then((instance) => instance.kill(), () => {});
  }

  static async #boot(source: IsolateSource, heapMb: number): Promise<Instance> {
    const instance = new Instance(source.spawn(), heapMb);
    const sizes = { heapBytes: heapMb * MB, stackBytes: source.stackBytes };
    try {
      const { fatal } = await instance.send({ op: "boot", bytes: await source.wasm(), ...sizes });
      if (fatal) throw new Error(fatal.detail ?? fatal.cause);
      return instance;
    } catch (error) {
      await instance.kill();
      if (error instanceof LambkinError) throw error;
      throw new LambkinError("sandbox_failed", `The sandbox could not start: ${messageOf(error)}`);
    }
  }

  /** A long native call is never polled, so the budget is also kept from out here. Rejects if the isolate is lost. */
  async send(request: Request): Promise<Response> {
    const answer = Promise.withResolvers<Response>();
    const lastLook = () => timer = setTimeout(() => answer.resolve({ fatal: { cause: "time" } }), LAST_LOOK_MS);
    let timer: ReturnType<typeof setTimeout> | undefined;
    this.isolate.request(request).then(answer.resolve, answer.reject);
    if (request.budgetMs !== undefined) timer = setTimeout(lastLook, request.budgetMs + GRACE_MS);
    try {
      const response = await answer.promise;
      if (response.fatal) await this.kill();
      return response;
    } catch (error) {
      await this.kill();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  kill(): Promise<void> {
    return this.isolate.kill();
  }
}
