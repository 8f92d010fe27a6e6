/** `deno task bench`: Lambkin through its public API beside its peers, interleaved, as medians and ratios. */
import { fileURLToPath } from "node:url";
import { openAgent } from "../../repl/mod.ts";
import { tempFolder } from "../support/agent.ts";
import { figure, median, printTable } from "./measure.ts";

const ROUNDS = Number(Deno.args[0] ?? 9);
const NAMES = ["floor", "run", "sebastianwessel", "lambkin", "disk"];
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
using folder = tempFolder();
let homes = 0;

function start(name, home = `${folder.path}/${homes++}`) {
  const config = /lambkin|disk/.test(name) ? [`--config=${path("../../deno.json")}`] : ["--no-config", "--no-lock"];
  const args = ["run", "-A", "--quiet", ...config, path("./contender.ts"), name, home];
  const child = new Deno.Command(Deno.execPath(), { args, stdin: "piped", stdout: "piped" }).spawn();
  const input = child.stdin.getWriter(), output = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  async function next() {
    const { value } = await output.read();
    if (!value) throw new Error(`${name} failed`);
    return Number(value);
  }
  return {
    next,
    time: (work) => input.write(new TextEncoder().encode(work + "\n")).then(next),
    stop: () => input.close().then(() => child.status),
  };
}

async function firstResult(name, home) {
  const contender = start(name, home), ms = await contender.next();
  await contender.stop();
  return ms;
}

/** Medians by name. The first round warms caches and compilers, and is not counted. */
async function interleaved(names, measure) {
  const times = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round <= ROUNDS; round++) for (const name of names) times[name].push(await measure(name));
  return Object.fromEntries(names.map((name) => [name, median(times[name].slice(1))]));
}

const rows = [];
function report(work, ms, base, target) {
  const ratio = ms.lambkin / ms[base];
  const verdict = `${figure(ratio)}× ${base}; target ${target}×: ${ratio <= target ? "met" : "MISSED"}`;
  rows.push([work, ...NAMES.map((name) => figure(ms[name])), verdict]);
}

// The first result is timed as users get it: from the built package.
const build = new Deno.Command(Deno.execPath(), { args: ["task", "build", "package"], cwd: path("../..") })
  .outputSync();
if (!build.success) throw new Error(new TextDecoder().decode(build.stderr));
Deno.env.set("LAMBKIN_PACKAGE", import.meta.resolve("../../dist/deno/mod.js"));
report("import to first result", await interleaved(NAMES, firstResult), "sebastianwessel", 1);
const running = {};
for (const name of NAMES) await (running[name] = start(name)).next();
const times = (work) => interleaved(NAMES, (name) => running[name].time(work));
report("warm `1+1`", await times("warm"), "run", 0.1);
report("one async host call", await times("call"), "run", 0.3);
report("each of 1,000 made together", await times("together"), "sebastianwessel", 1);
report("fib(27)", await times("fib"), "floor", 1.1);
report("1 MB of JSON in and out", await times("json"), "floor", 1.5);
for (const name of NAMES) await running[name].stop();
printTable(["Work (ms)", "floor", "run", "sebastianwessel", "Lambkin, RAM", "Lambkin, disk", "Lambkin in RAM"], rows);

// An image fits only the build that took it, and these sessions are written from source.
Deno.env.delete("LAMBKIN_PACKAGE");
const HISTORIES = {
  "an empty session": [],
  "10,000 evals": Array.from(
    { length: 10_000 },
    (_, n) => `var v${n % 500} = ${n}; function f${n % 500}() { return ${n} }`,
  ),
  "20 s of compute": [
    "let spins = 0; for (const end = Date.now() + 20_000; Date.now() < end;) for (let i = 0; i < 1e6; i++) spins++",
  ],
};
for (const [name, snippets] of Object.entries(HISTORIES)) {
  await using agent = await openAgent({ home: `${folder.path}/${name}` });
  for (const code of snippets) if (!(await agent.eval(code)).ok) throw new Error(code);
}
const resumed = await interleaved(Object.keys(HISTORIES), (name) => firstResult("disk", `${folder.path}/${name}`));
printTable(
  ["Import to first result, resuming", "ms", "against empty; target 1.5×"],
  Object.entries(resumed).map(([name, ms]) => [name, figure(ms), figure(ms / resumed["an empty session"]) + "×"]),
);
