/** How a session with 1 GB of history starts, against an empty one, in Deno and in Chromium. */
import { tempFolder } from "../support/basics.ts";
import { figure, median, printTable, residentMb } from "./measure.ts";

const EVALS = 200;
const ROUNDS = 7;
const SESSIONS = ["empty", "long"];

/** These two run in a page as well, as their own text. Each eval reads 5 MB that is new, and 200 small values. */
async function fill(openAgent, home, evals) {
  const run = (length) => crypto.randomUUID().padEnd(length, " lorem");
  const agent = await openAgent({ home, session: "long", functions: { read: { risk: "read", run } } });
  const code =
    "var chars = (chars ?? 0) + (await Promise.all([5e6, ...Array(200).fill(200)].map((n) => read(n)))).join('').length";
  for (let n = 0; n < evals; n++) if (!(await agent.eval(code)).ok) throw new Error("An eval failed.");
  await agent.close();
}

async function start(openAgent, home, session, megabytes) {
  const began = performance.now();
  const agent = await openAgent({ home, session });
  const { value } = await agent.eval("globalThis.chars ?? 0");
  const figures = [performance.now() - began, megabytes(), value];
  await agent.close();
  return figures;
}

async function compare(place, startOne) {
  const runs = { empty: [], long: [] };
  for (let round = 0; round <= ROUNDS; round++) for (const name of SESSIONS) runs[name].push(await startOne(name));
  if (runs.long[0][2] < 1e9) throw new Error("The heap did not come back.");
  return [
    place,
    ...[0, 1].map((index) => {
      const [empty, long] = SESSIONS.map((name) => median(runs[name].slice(1).map((run) => run[index])));
      return `${figure(empty)} → ${figure(long)} (${figure(long / empty)}×)`;
    }),
  ];
}

const { openAgent } = await import("../../repl/mod.ts");
if (Deno.args.length) console.log(JSON.stringify(await start(openAgent, ...Deno.args, residentMb)));
else {
  const { buildEntry, launchChromium, serveFiles } = await import("../support/browser.ts");
  using home = tempFolder();
  await fill(openAgent, home.path, EVALS);
  const inDeno = await compare("Deno", (name) => {
    const args = ["run", "-A", import.meta.filename, home.path, name];
    return JSON.parse(new TextDecoder().decode(new Deno.Command(Deno.execPath(), { args }).outputSync().stdout));
  });

  await using site = serveFiles(await buildEntry("web/mod.ts"), { files: { "index.html": "<!doctype html>" } });
  await using browser = await launchChromium();
  const page = await browser.newPage();
  const inPage = async (work, args) => {
    await page.goto(site.url);
    return await page.evaluate(`import("./entry.js").then(({ openAgent }) => (${work})(openAgent, "bench", ${args}))`);
  };
  await inPage(fill, EVALS);
  const inChromium = await compare(
    "Chromium",
    (name) => inPage(start, `"${name}", () => performance.memory.usedJSHeapSize / 1e6`),
  );
  printTable(["Empty → 1 GB of history", "First result (ms)", "Memory (MB)"], [inDeno, inChromium]);
}
