/** How memory scales: `deno run -A tests/bench/memory.ts [SKILLS]`. The model is scripted. See docs/memory.md. */
import { getEncoding } from "js-tiktoken";
import { diskStore } from "../../repl/host/disk_store.ts";
import { openAgent } from "../../repl/mod.ts";
import { tempFolder } from "../support/agent.ts";
import { lambkin } from "../support/cli.ts";
import { type RequestBody, serveModel } from "../support/model_server.ts";
import { fillHome } from "./full_home.ts";
import { REWORDED } from "./reworded_requests.ts";

const size = Number(Deno.args[0] ?? 1000), ROUNDS = 9;
using empty = tempFolder(), full = tempFolder();
await fillHome(diskStore(full.path), size);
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
console.log(`${size} skills and ${size} facts`);
console.log(`largest first request: ${tokens} tokens (o200k; messages and tool)`);
console.log(
  `right skill in the index: ${REWORDED.length - missed.length} of ${REWORDED.length} model-labelled requests`,
);
for (const request of missed) console.log(`  missed: ${request}`);

const median = (times: number[]) => times.toSorted((a, b) => a - b)[times.length >> 1];
const commands = {
  eval: ["eval", "1 + 1"],
  prompt: ["--model", "scripted", "--base-url", server.baseUrl, REWORDED[0][2]],
};
for (const [name, args] of Object.entries(commands)) {
  const times: number[][] = [[], []];
  // The first round fills the caches, and is not counted.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, { path }] of [empty, full].entries()) {
      const began = performance.now();
      const { code, stderr } = await lambkin(["--session", `${name}${round}`, ...args], { home: path });
      if (code) throw new Error(stderr);
      if (round) times[index].push(performance.now() - began);
    }
  }
  const [bare, loaded] = times.map(median);
  console.log(`one ${name}, start to exit: ${loaded.toFixed(0)} ms; ${(loaded / bare).toFixed(2)}× an empty home`);
}
