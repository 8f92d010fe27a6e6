import assert from "node:assert/strict";
import { ramAgent } from "../../support/agent.ts";

/** Code that gives, as text, what `body` returns or the name of what it throws. */
function outcome(body: string): string {
  const run = `(async () => ${body})()`;
  return `${run}.then((value) => JSON.stringify([value]), (error) => "throws " + error.name)`;
}

/** Checks that each arrow function body has the same outcome in the sandbox as in Deno itself. */
export async function assertSameAsDeno(bodies: string[]): Promise<void> {
  await using agent = await ramAgent();
  const differences = [];
  for (const body of bodies) {
    const deno = await new Function(`"use strict"; return ${outcome(body)}`)();
    assert.doesNotMatch(deno, /^throws ReferenceError/, body);
    const result = await agent.eval(outcome(body));
    const sandbox = result.ok ? result.value : result.error;
    if (sandbox !== deno) differences.push({ body, deno, sandbox });
  }
  assert.deepEqual(differences, []);
}

/** Checks the value of each snippet in turn, in one session. */
export async function assertValues(cases: [code: string, expected: unknown][]): Promise<void> {
  await using agent = await ramAgent();
  const found = [];
  for (const [code] of cases) {
    const result = await agent.eval(code);
    found.push([code, result.ok ? result.value : result.error]);
  }
  assert.deepEqual(found, cases);
}
