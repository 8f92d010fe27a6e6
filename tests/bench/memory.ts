/** How memory scales: `deno run -A tests/bench/memory.ts [SIZE]`, on Linux. The model is scripted. See docs/memory.md. */
import { getEncoding } from "js-tiktoken";
import { Drafts } from "../../memory/drafts.ts";
import { readIndex } from "../../memory/skills/index.ts";
import { Library } from "../../memory/skills/library.ts";
import { diskStore } from "../../repl/host/disk_store.ts";
import { openAgent } from "../../repl/mod.ts";
import { tempFolder } from "../support/agent.ts";
import { lambkin } from "../support/cli.ts";
import { type RequestBody, serveModel } from "../support/model_server.ts";
import { addDrafts, fillHome } from "./full_home.ts";
import { median } from "./measure.ts";
import { REWORDED } from "./reworded_requests.ts";

const size = Number(Deno.args[0] ?? 10_000);
const ROUNDS = 21;
const REPEATED = "Add up the orders of orders.csv for each region";
using empty = tempFolder();
using small = tempFolder();
using full = tempFolder();
using work = tempFolder();
await fillHome(diskStore(full.path), size);
await addDrafts(diskStore(full.path), size);
await addDrafts(diskStore(small.path), 1);
// The agents below save nothing, so they would each have to fill the caches.
await readIndex(new Library(diskStore(full.path)));
await new Drafts(diskStore(full.path)).index();
Deno.writeTextFileSync(`${work.path}/orders.csv`, "date,region,amount\n2026-01-02,north,3\n2026-01-03,south,4.5\n");
await using server = serveModel(() => "ok");

const encoding = getEncoding("o200k_base");
const textOf = ({ messages, tools }: RequestBody) =>
  messages.map(({ content }) => content).join("\n") + JSON.stringify(tools);
const missed: string[] = [];
let tokens = 0;
for (const [signature, , request] of REWORDED) {
  await using agent = await openAgent({
    home: full.path,
    save: false,
    model: { name: "scripted", baseUrl: server.baseUrl },
  });
  await agent.run(request);
  const text = textOf(server.requests.at(-1)!);
  tokens = Math.max(tokens, encoding.encode(text).length);
  if (!text.includes(`\n${signature.split("(")[0]}(`)) missed.push(request);
}
console.log(`${size} skills, ${size} drafts and ${Math.min(size, 1000)} facts`);
console.log(`largest first request: ${tokens} tokens (o200k; messages and tool)`);
console.log(
  `right skill in the index: ${REWORDED.length - missed.length} of ${REWORDED.length} model-labelled requests`,
);
for (const request of missed) console.log(`  missed: ${request}`);

/** The CPU time of the child processes that have ended, which other work on the machine hardly changes. */
function childMs(): number {
  const fields = Deno.readTextFileSync("/proc/self/stat").split(") ")[1].split(" ");
  return (Number(fields[13]) + Number(fields[14])) * 10;
}

// The times are those of skills and drafts alone.
await diskStore(full.path).remove("facts");
const model = ["--model", "scripted", "--base-url", server.baseUrl];
const comparisons = [
  ["an eval", ["eval", "1 + 1"], empty, "an empty home"],
  ["a prompt", [...model, REWORDED[0][2]], empty, "an empty home"],
  ["a repeated job", [...model, "--allow-read=.", REPEATED], small, "a home with that draft alone"],
];
let sessions = 0;
for (const [name, args, baseline, baselineName] of comparisons) {
  const times: number[][] = [[], []];
  // The first round fills the caches, and is not counted.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, { path }] of [baseline, full].entries()) {
      const began = childMs();
      const { code, stderr } = await lambkin(["--session", `run${sessions++}`, ...args], {
        home: path,
        cwd: work.path,
      });
      if (code) throw new Error(stderr);
      if (round) times[index].push(childMs() - began);
    }
  }
  const [bare, loaded] = times.map(median);
  console.log(`${name}, CPU from start to exit: ${loaded} ms; ${(loaded / bare).toFixed(2)}× ${baselineName}`);
}
const repeated = textOf(server.requests.at(-1)!);
if (!repeated.includes("south: 4.5")) throw new Error(`The draft was not reused:\n${repeated}`);
console.log(`first request of the repeated job: ${encoding.encode(repeated).length} tokens`);
