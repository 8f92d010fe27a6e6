import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { COMMANDS } from "../../../repl/commands/registry.ts";
import { commandLineHelp, FLAGS } from "../../../repl/terminal/help.ts";
import { tempFolder } from "../../support/agent.ts";
import { jsonLines, lambkin } from "../../support/cli.ts";
import { refusal, serveModel } from "../../support/model_server.ts";
import { openTerminal, terminalTest } from "../../support/terminal.ts";

const KEY = "sk-test-0123456789abcdef";
const readJson = (path) => JSON.parse(Deno.readTextFileSync(path));
const isTest = ({ messages }) => messages.at(-1).content.includes("1234 * 5678");
/** Every server that setup looks for is the test's own. */
const serversAt = ({ baseUrl }) => ({
  OLLAMA_HOST: baseUrl,
  LMSTUDIO_HOST: `${baseUrl}/absent`,
  LLAMACPP_HOST: `${baseUrl}/absent`,
});

function keyedModel() {
  const model = serveModel((body, index) => {
    if (model.headers[index].get("authorization") !== `Bearer ${KEY}`) return refusal(401, "Invalid API key");
    return isTest(body) ? { code: "1234 * 5678" } : "Hello.";
  });
  return model;
}

terminalTest("the first prompt offers setup, which finds a running server and tests the chosen model", async () => {
  const models = ["wordy", "nomic-embed-text", "able"];
  await using model = serveModel((body) => isTest(body) && body.model === "able" ? { code: "1" } : "Hello.", {
    models,
  });
  await using terminal = await openTerminal("lambkin", { env: serversAt(model) });
  await terminal.sees(/No model is set up[^]*›$/);
  await terminal.enter("hi");
  await terminal.sees(/1\. Ollama +running at .*2 models[^]*No key, no server +a 1\.9 GB download[^]*Number \[1\]:$/);
  await terminal.enter("");
  await terminal.sees(/1\. wordy\n +2\. able\nNumber or name \[1\]:$/);
  await terminal.enter("1");
  await terminal.sees(/made no tool call[^]*\[y\/N\]:$/);
  await terminal.enter("");
  await terminal.sees(/Nothing\swas\ssaved[^]*Number \[1\]:$/);
  assert.ok(!existsSync(`${terminal.home}/config.json`));
  await terminal.enter("ollama");
  await terminal.sees(/Number or name \[1\]:$/);
  await terminal.enter("ab");
  await terminal.sees(/ollama:able works[^]*\nHello\./);
  assert.equal(readJson(`${terminal.home}/config.json`).model, "ollama:able");
});

terminalTest("a key is taken without echo", async () => {
  await using model = keyedModel();
  await using terminal = await openTerminal(`lambkin setup --base-url ${model.baseUrl}`);
  await terminal.sees(/it is not shown\):$/);
  await terminal.enter(KEY);
  assert.doesNotMatch(await terminal.sees(/scripted works[^]*ended 0/), /sk-test/);
});

Deno.test("a saved key is the user's alone, goes to its own server only, and is never printed", async () => {
  using folder = tempFolder();
  await using model = keyedModel();
  await using other = serveModel(["Hi."]);
  const home = folder.path;
  const env = { LAMBKIN_BROWSER: `${home}/no-browser` };
  Deno.writeTextFileSync(`${home}/config.json`, '{"limits": {"maxSteps": 7}, "grants": {"read": ["/no/such"]}}');
  const setup = (stdin) => lambkin(["setup", "--model", "scripted", "--base-url", model.baseUrl], { home, stdin });
  assert.equal((await setup("sk-wrong-key")).code, 1);
  assert.ok(!existsSync(`${home}/keys.json`));
  const saved = await setup(`${KEY}\n`);
  assert.equal(saved.code, 0, saved.stderr);
  assert.equal(Deno.statSync(`${home}/keys.json`).mode & 0o777, 0o600);
  assert.deepEqual(readJson(`${home}/config.json`).limits, { maxSteps: 7 });

  const [asked, , doctor] = await Promise.all([
    lambkin(["hi"], { home }),
    lambkin(["hi", "--base-url", other.baseUrl, "--no-save"], { home }),
    lambkin(["doctor", "--json"], { home, env }),
  ]);
  assert.equal(asked.stdout, "Hello.\n");
  assert.equal(other.headers[0].get("authorization"), null);
  const checks = jsonLines(doctor.stdout).slice(0, -1);
  assert.deepEqual(checks.map(({ name, status }) => `${name} ${status}`), [
    "Home ok",
    "Sandbox ok",
    "Grants note",
    "Browser failed",
    "Model ok",
    "Key ok",
  ]);
  assert.match(checks[4].text, /named in config.json/);
  assert.match(checks[5].text, /keys.json/);
  assert.equal(doctor.code, 1);
  assert.ok(!JSON.stringify([saved, asked, doctor]).includes(KEY));
});

Deno.test("without a terminal, setup names what it found and asks nothing", async () => {
  using home = tempFolder();
  await using model = serveModel([]);
  const { code, stderr } = await lambkin(["setup"], {
    home: home.path,
    env: { ...serversAt(model), GROQ_API_KEY: KEY },
  });
  assert.equal(code, 2);
  assert.match(stderr, /available here: ollama, groq, local\./);
  assert.equal(model.requests.length, 0);
});

Deno.test("the help fits one screen, and every command and flag can be found from it", async () => {
  const overview = await commandLineHelp(undefined);
  assert.ok(overview.split("\n").length <= 23, overview);
  assert.ok(overview.split("\n").every((line) => line.length < 80), overview);
  for (const name of Object.keys(COMMANDS)) assert.match(overview, new RegExp(`\\b${name}\\b`));
  const pages = (await Promise.all(["setup", "grants", "sessions", "eval"].map(commandLineHelp))).join("\n");
  for (const [form] of Object.values(FLAGS).flat()) assert.ok(pages.includes(form), form);
});
