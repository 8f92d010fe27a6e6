/**
 * `deno task score --families [--model NAME] [--base-url URL] [--tool-mode blocks] [--only PATTERN]
 * [--set tuning|held-out] [--stages first,second,changed,keep] [--folder DIR] [--report] [--steps N] [--seconds N]
 * [--verbose]`
 *
 * Runs that share a `--folder` add up, so families and stages can be run apart. `--report` only prints their table.
 */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { figure, printTable } from "../../bench/measure.ts";
import { FAMILIES, runStage, STAGES } from "./stages.ts";

const VALUED = ["model", "base-url", "tool-mode", "only", "set", "stages", "folder", "steps", "seconds"];
const { values: flags } = parseArgs({
  args: Deno.args,
  options: Object.fromEntries([
    ...VALUED.map((name) => [name, { type: "string" }]),
    ...["families", "report", "verbose"].map((name) => [name, { type: "boolean" }]),
  ]),
});
const seconds = Number(flags.seconds ?? 600);
const model = {
  name: flags.model ?? Deno.env.get("LAMBKIN_MODEL") ?? "local",
  baseUrl: flags["base-url"],
  toolMode: flags["tool-mode"],
  idleTimeoutMs: seconds * 1000,
};
const limits = { maxSteps: Number(flags.steps ?? 8), timeoutSeconds: 10 };
const folder = resolve(flags.folder ?? Deno.makeTempDirSync({ prefix: "lambkin-families-" }));
const setOf = ({ heldOut }) => heldOut ? "held-out" : "tuning";
const chosen = FAMILIES.filter((one) => one.name.match(flags.only ?? "") && (!flags.set || flags.set === setOf(one)));
const resultsOf = (family, stage) => `${folder}/${family.name}/${stage}.json`;

function narrate({ type, text, context = "", code }) {
  if (type === "prompt") console.log(`    prompt: ${context}\n${text}`);
  if (/^(eval|outcome|notice|stop)$/.test(type)) console.log(`    ${type}: ${type === "eval" ? code : text}`);
}

for (const stage of flags.report ? [] : flags.stages?.split(",") ?? STAGES) {
  if (!STAGES.includes(stage)) throw new Error(`The stages are ${STAGES.join(", ")}; not ${stage}.`);
  for (const family of chosen.filter((family) => !existsSync(resultsOf(family, stage)))) {
    const isShown = flags.verbose && !family.heldOut;
    const results = await runStage(family, stage, {
      folder,
      model,
      limits,
      seconds,
      onEvent: isShown ? narrate : undefined,
    });
    Deno.writeTextFileSync(resultsOf(family, stage), JSON.stringify(results));
    for (const { stage, verdict, modelCalls = 0, said } of results) {
      const detail = isShown && !modelCalls ? `: ${JSON.stringify(said)}` : "";
      console.log(`${family.name} (${setOf(family)}), ${stage}: ${verdict} in ${modelCalls}${detail}`);
    }
  }
}

const results = chosen.flatMap((family) =>
  STAGES.map((stage) => resultsOf(family, stage)).filter(existsSync)
    .flatMap((file) => JSON.parse(Deno.readTextFileSync(file)))
    .map((result) => ({ ...result, set: setOf(family), readsTables: /table|join|report/.test(family.kind) }))
);

const mean = (field) => (rounds) => figure(rounds.reduce((sum, round) => sum + round[field], 0) / rounds.length);
const share = (test) => (rounds) => `${rounds.filter(test).length} of ${rounds.length}`;
const withVerdict = (...verdicts) => share(({ verdict }) => verdicts.includes(verdict));
const ROWS = [
  ["First round: right", "first", withVerdict("right")],
  ["First round: a wrong answer stated as right", "first", withVerdict("wrong")],
  ["First round, table jobs: model calls", "first", mean("modelCalls"), ({ readsTables }) => readsTables],
  ["First round: model calls", "first", mean("modelCalls")],
  ["First round: input tokens", "first", mean("inputTokens")],
  ["Second round: right", "second", withVerdict("right")],
  ["Second round: a draft was offered", "second", share(({ reused }) => reused)],
  ["Second round: model calls", "second", mean("modelCalls")],
  ["Second round: input tokens", "second", mean("inputTokens")],
  ["Changed input: right, or the change named", "changed", withVerdict("right", "flagged")],
  ["Changed input: a wrong answer stated as right", "changed", withVerdict("wrong")],
  ["Keeping: kept", "keep", withVerdict("right")],
  ["Keeping: model calls", "keep", mean("modelCalls")],
  ["Kept, usual input: right with no model", "kept, usual", withVerdict("right")],
  ["Kept, changed input: stopped, or the change named", "kept, changed", withVerdict("refused", "flagged")],
  ["Kept, changed input: a wrong answer stated as right", "kept, changed", withVerdict("wrong")],
];
const estimated = results.some((result) => result.estimated) ? " Some token counts are Lambkin's estimates." : "";
console.log(`\nHomes and results are in ${folder}. Calls and tokens are means.${estimated}\n`);
printTable(
  ["", "Tuning", "Held out", "All"],
  ROWS.map(([label, stage, measure, only = () => true]) => [
    label,
    ...["tuning", "held-out", undefined].map((set) => {
      const rounds = results.filter((one) => one.stage === stage && only(one) && (!set || one.set === set));
      return rounds.length ? measure(rounds) : "-";
    }),
  ]),
);
