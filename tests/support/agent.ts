import assert from "node:assert/strict";
import { agentOf } from "../../core/agent.ts";
import { Runtime } from "../../core/runtime.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { denoPlatform } from "../../repl/host/platform.ts";

/** The real sandbox over a home in RAM. Hand the same `store` in again for a restart. `runtime` shows the parts. */
export async function ramAgent({ store = ramStore(), ...options } = {}) {
  const runtime = await Runtime.open({ ...denoPlatform(options), store }, options);
  return { ...agentOf(runtime), runtime, store };
}

/** The value of an eval that must succeed. */
export async function valueOf(agent, code) {
  const result = await agent.eval(code);
  assert.ok(result.ok, `${code}\n${result.error?.message}`);
  return result.value;
}

/** The error of an eval that must fail. */
export async function errorOf(agent, code) {
  const result = await agent.eval(code);
  assert.ok(!result.ok, `${code}\ngave ${JSON.stringify(result.value)}`);
  return result.error;
}

/** A folder that is removed at the end of a `using` block. */
export function tempFolder() {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "lambkin-test-" }));
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

/** Waits for a condition, however loaded the machine is. */
export async function until(condition, what = String(condition)) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline;) {
    const value = await condition();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  assert.fail(`Never happened: ${what}`);
}
