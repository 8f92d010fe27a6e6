/** `deno task score [--model NAME] [--base-url URL] [--only PATTERN] [--set tuning|held-out] [--steps N] [--seconds N] [--verbose]` */
import { parseArgs } from "node:util";
import { figure, printTable } from "../bench/measure.ts";
import { attempt } from "./attempt.ts";
import { TASKS } from "./tasks.ts";

const text = { type: "string" };
const { values: flags } = parseArgs({
  args: Deno.args,
  options: {
    model: text,
    "base-url": text,
    "tool-mode": text,
    only: text,
    set: text,
    steps: text,
    seconds: text,
    verbose: { type: "boolean" },
  },
});
const model = {
  name: flags.model ?? Deno.env.get("LAMBKIN_MODEL") ?? "local",
  baseUrl: flags["base-url"],
  toolMode: flags["tool-mode"],
};
const limits = { maxSteps: Number(flags.steps ?? 8), timeoutSeconds: 10 };
const seconds = Number(flags.seconds ?? 600);
const setOf = ({ heldOut }) => heldOut ? "held-out" : "tuning";
const models = new Set(), results = [];

for (
  const task of TASKS.filter((task) => task.name.match(flags.only ?? "") && setOf(task) === (flags.set ?? setOf(task)))
) {
  // What a model did with a held-out task is not shown, so that it cannot guide tuning.
  const verbose = flags.verbose && !task.heldOut;
  const onEvent = (event) => {
    if (event.type === "reply") models.add(event.model);
    if (verbose && /^(eval|outcome|stop)$/.test(event.type)) {
      console.log(
        `    ${event.type}: ${JSON.stringify((event.type === "eval" ? event.code : event.text).slice(0, 400))}`,
      );
    }
  };
  const rounds = await attempt(task, { model, limits, seconds, onEvent });
  results.push(
    ...rounds.map((round) => ({ ...round, group: `${setOf(task)}, ${round.later ? "later rounds" : "first round"}` })),
  );
  console.log(
    `${task.name} (${setOf(task)}): ${
      rounds.map(({ right, modelCalls }) => `${right ? "right" : "WRONG"} in ${modelCalls}`).join(", ")
    }`,
  );
}

console.log(
  `\nModel: ${
    [...models].join(", ")
  }; at most ${limits.maxSteps} steps and ${seconds} s a round. Calls, tokens and seconds are means.\n`,
);
printTable(
  ["Rounds", "Right", "Model calls", "Tokens", "Seconds"],
  [...Map.groupBy(results, ({ group }) => group)].sort(([a], [b]) => a.localeCompare(b)).map(([group, rounds]) => {
    const mean = (field) => rounds.reduce((sum, round) => sum + round[field], 0) / rounds.length;
    const right = `${rounds.filter(({ right }) => right).length} of ${rounds.length}`;
    return [group, right, figure(mean("modelCalls")), figure(mean("tokens")), figure(mean("ms") / 1000)];
  }),
);
