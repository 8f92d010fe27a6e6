/** Helpers that import nothing of Lambkin. */
import assert from "node:assert/strict";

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
