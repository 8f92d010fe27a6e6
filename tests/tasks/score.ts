/**
 * `deno task score [--model NAME] [--base-url URL] [--tool-mode blocks] [--only PATTERN] [--set tuning|held-out]
 * [--steps N] [--seconds N] [--verbose]`. With `--families` it measures repeated jobs instead.
 */
import { parseArgs } from "node:util";
import { outputOf } from "../../core/context/passages.ts";
import { figure, printTable } from "../bench/measure.ts";
import { attempt } from "./attempt.ts";
import { TASKS } from "./tasks.ts";

if (Deno.args.includes("--families")) {
  await import("./families/score.ts");
  Deno.exit();
}

const VALUED = ["model", "base-url", "tool-mode", "only", "set", "steps", "seconds"];
const { values: flags } = parseArgs({
  args: Deno.args,
  options: { ...Object.fromEntries(VALUED.map((name) => [name, { type: "string" }])), verbose: { type: "boolean" } },
});
const model = {
  name: flags.model ?? Deno.env.get("LAMBKIN_MODEL") ?? "local",
  baseUrl: flags["base-url"],
  toolMode: flags["tool-mode"],
};
const limits = { maxSteps: Number(flags.steps ?? 8), timeoutSeconds: 10 };
const seconds = Number(flags.seconds ?? 600);
const setOf = ({ heldOut }) => heldOut ? "held-out" : "tuning";
const chosen = TASKS.filter((task) => task.name.match(flags.only ?? "") && (!flags.set || flags.set === setOf(task)));
const models = new Set();
const results = [];

let streamed = "";
/** Prints what the model wrote and read, with the attempts that were thrown away. */
function narrate(event) {
  const say = (text) => console.log(`    ${event.type}: ${JSON.stringify(text.slice(0, 600))}`);
  if (event.type === "retry") say(`${event.text} It had written: ${streamed}`);
  if (event.type === "eval") say(event.code);
  if (event.type === "outcome") say(outputOf(event));
  if (/^(prompt|notice|stop)$/.test(event.type)) say(event.text);
  streamed = event.type === "delta" ? streamed + event.text : "";
}

for (const task of chosen) {
  const onEvent = (event) => {
    if (event.type === "reply") models.add(event.model);
    // What a model did with a held-out task is not shown, so that it cannot guide tuning.
    if (flags.verbose && !task.heldOut) narrate(event);
  };
  const rounds = await attempt(task, { model, limits, seconds, onEvent });
  for (const round of rounds) {
    results.push({ ...round, group: `${setOf(task)}, ${round.later ? "later rounds" : "first round"}` });
  }
  const verdicts = rounds.map(({ outcome, marked, modelCalls }) =>
    `${outcome}${marked ? " (marked)" : ""} in ${modelCalls}`
  );
  console.log(`${task.name} (${setOf(task)}): ${verdicts.join(", ")}`);
}

console.log(`\nModel: ${[...models].join(", ")}; at most ${limits.maxSteps} steps and ${seconds} s a round.`);
console.log("Calls, tokens and seconds are means.\n");
printTable(
  ["Rounds", "Right", "Could not", "Wrong as fact", "Model calls", "Tokens", "Seconds"],
  [...Map.groupBy(results, ({ group }) => group)].sort(([a], [b]) => a.localeCompare(b)).map(([group, rounds]) => {
    const mean = (field) => rounds.reduce((sum, round) => sum + round[field], 0) / rounds.length;
    const counts = ["right", "could not", "wrong"]
      .map((wanted) => `${rounds.filter(({ outcome }) => outcome === wanted).length} of ${rounds.length}`);
    return [group, ...counts, figure(mean("modelCalls")), figure(mean("tokens")), figure(mean("ms") / 1000)];
  }),
);
