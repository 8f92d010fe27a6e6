import { LambkinError, messageOf } from "../../memory/errors.ts";
import type { Isolate, IsolateSource, Request, Response } from "./protocol.ts";

/** How long past its budget the engine may take to stop itself, which keeps its logs, before it is killed. */
const GRACE_MS = 300;

/** One engine in one isolate. It is never repaired: after anything fatal it is dead, and the next is built by replay. */
export class Instance {
  private constructor(private readonly isolate: Isolate) {}

  get alive(): boolean {
    return !this.isolate.ended;
  }

  static async boot(source: IsolateSource, heapBytes: number): Promise<Instance> {
    const instance = new Instance(source.spawn());
    try {
      const { fatal } = await instance.send({
        op: "boot",
        bytes: await source.wasm(),
        heapBytes,
        stackBytes: source.stackBytes,
      });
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
    const overdue = Promise.withResolvers<Response>();
    const timer = request.budgetMs === undefined
      ? undefined
      : setTimeout(() => overdue.resolve({ fatal: { cause: "time" } }), request.budgetMs + GRACE_MS);
    try {
      const response = await Promise.race([this.isolate.request(request), overdue.promise]);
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
