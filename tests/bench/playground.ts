/** How the playground opens a session of 2,000 events against an empty one, and how it draws during a runaway eval. */
import { ramAgent } from "../support/agent.ts";
import { launchChromium, serveFiles } from "../support/browser.ts";
import { serveModel } from "../support/model_server.ts";
import { build, button, enter, evaluate, log, open, panel, pick, see } from "../web/playground/support.ts";

const EVENTS = 2000, ROUNDS = 9;
const ANSWER = "The total is **1,234**.\n\n- Most of it came early.\n- The `rest` came late.";

/** Turns of a scripted model, each of which defines and calls a function. */
async function longSession() {
  await using model = serveModel(({ messages, tools }, n) =>
    tools && messages.at(-1).role === "user" ? { code: `function f${n}(x) { return x + ${n} }\nf${n}(1)` } : ANSWER
  );
  await using agent = await ramAgent({ model: { baseUrl: model.baseUrl, name: "scripted" } });
  for (let turn = 1; agent.runtime.session.path.length < EVENTS; turn++) await agent.run(`Question ${turn}`);
  return JSON.stringify(await agent.export());
}

/** Notes when the frame with the conversation has been painted, and when the heap's list has come. */
function watchOpening() {
  const when = (selector) =>
    new Promise((resolve) => {
      const look = () =>
        document.querySelector(selector) ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
      look();
    });
  globalThis.opening = when(".composer").then(async (drawn) => {
    document.querySelector("nav button:nth-child(4)").click();
    return { drawn, heap: await when("aside .list, aside .empty") };
  });
}

const framesIn = (page, ms) =>
  page.evaluate(async (ms) => {
    let frames = 0;
    for (const end = performance.now() + ms; performance.now() < end; frames++) {
      await new Promise(requestAnimationFrame);
    }
    return frames;
  }, ms);

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

await using site = serveFiles(await build());
await using browser = await launchChromium();
const [empty, long] = [await browser.newPage(), await browser.newPage()];
for (const page of [empty, long]) page.setDefaultTimeout(120_000), await open(page, site.url);
await pick(button(await panel(long, "Sessions"), "Import"), "long.json", await longSession());
await see(log(long), "The total is");
await evaluate(long, "f0(1)");

const times = new Map([[empty, []], [long, []]]);
for (const page of times.keys()) await page.addInitScript(watchOpening);
for (let round = 0; round < ROUNDS; round++) {
  for (const [page, list] of times) list.push(await page.reload().then(() => page.evaluate("opening")));
}
for (const [what, label] of [["drawn", "conversation drawn"], ["heap", "heap restored and listed"]]) {
  const [a, b] = [...times.values()].map((list) => median(list.map((time) => time[what])));
  console.log(`${label}: empty ${a.toFixed(0)} ms, ${EVENTS} events ${b.toFixed(0)} ms, ratio ${(b / a).toFixed(2)}`);
}

const idle = await framesIn(long, 3000);
await enter(long, "while (true) {}");
await see(log(long), "Running");
const busy = await framesIn(long, 3000);
console.log(`frames in 3 s: idle ${idle}, during a runaway eval ${busy}, ratio ${(busy / idle).toFixed(2)}`);
