/** `deno run -A tests/bench/search.ts FOLDER [PATTERN…]`: times `fs.search` beside ripgrep, by turns. */
import { ramAgent, valueOf } from "../support/agent.ts";

const ROUNDS = 7;
const [folder, ...given] = Deno.args;
const patterns = given.length ? given : ["ThreadPoolExecutor", "function\\s+\\w+Sync\\(", "nowhere_to_be_found"];
const median = (times) => Math.round(times.sort((a, b) => a - b)[times.length >> 1]);

async function timed(times, work) {
  const start = performance.now(), value = await work();
  times.push(performance.now() - start);
  return value;
}

await using agent = await ramAgent({ grants: { read: [folder] } });
await valueOf(agent, "0");
for (const pattern of patterns) {
  const code = `(await fs.search(${JSON.stringify(pattern)}, ${
    JSON.stringify({ path: folder, limit: 10_000 })
  })).length`;
  const ripgrep = new Deno.Command("rg", { args: ["-n", "--hidden", "-g", "!.git", pattern, folder] });
  const ours = [], theirs = [];
  let matches, lines;
  for (let round = 0; round < ROUNDS; round++) {
    matches = await timed(ours, () => valueOf(agent, code));
    lines = (await timed(theirs, () => ripgrep.output())).stdout.filter((byte) => byte === 10).length;
  }
  const first = Math.round(ours[0]);
  console.log(
    `${pattern}: ${matches} matches in ${median(ours)} ms (first ${first}); ripgrep ${lines} in ${median(theirs)} ms`,
  );
}
