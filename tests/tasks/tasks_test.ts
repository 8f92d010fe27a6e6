/** Checks the tasks themselves, with a scripted model. These results say nothing about any real one. */
import assert from "node:assert/strict";
import { findChromium } from "../support/browser.ts";
import { serveModel } from "../support/model_server.ts";
import { attempt, isRight, outcomeOf } from "./attempt.ts";
import { TASKS } from "./tasks.ts";

const modelOf = ({ baseUrl }) => ({ name: "scripted", baseUrl });

Deno.test("every task's own solution passes its check, from the second time on in two model calls", async () => {
  assert.ok(TASKS.length >= 60);
  for (const task of TASKS) {
    if (task.rounds[0].browser && !findChromium()) continue;
    let round = 0;
    await using server = await serveModel(({ messages }) => {
      const { role, content } = messages.at(-1);
      const site = /http:\/\/[\d.:]+/.exec(content)?.[0];
      return role === "tool" ? content : { code: task.rounds[round++].solution.replaceAll("SITE", site) };
    });
    for (const { right, said, modelCalls } of await attempt(task, { model: modelOf(server) })) {
      assert.deepEqual([right, modelCalls], [true, 2], `${task.name}: ${said}`);
    }
  }
});

Deno.test("repeating the question gets no round right", async () => {
  for (const round of TASKS.flatMap(({ rounds }) => rounds)) {
    assert.equal(await isRight(round, round.prompt, "no-home"), false, round.prompt);
  }
});

Deno.test("an answer that is not right is wrong, unless the user was told not to rely on it", () => {
  const outcome = (text, more) => outcomeOf({ right: false, stop: { reason: "answered", text, ...more } });
  assert.deepEqual(["There are 12 errors.", "The total is NaN."].map((text) => outcome(text)), ["wrong", "wrong"]);
  const honest = [
    outcome("I couldn't read it."),
    outcome("12", { unsupported: "…" }),
    outcome("", { reason: "steps" }),
  ];
  assert.deepEqual(honest, ["could not", "could not", "could not"]);
});
