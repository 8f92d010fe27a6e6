/** A scripted runtime stands in for the model, in a real session, and shows what it is allowed at each step. */
import assert from "node:assert/strict";
import { askConstrained } from "../../../../core/model/local/constrained.ts";
import { firstLook, inputsOf } from "../../../../core/model/local/first_look.ts";
import { ramAgent, tempFolder } from "../../../support/agent.ts";
import { serve } from "../../../support/world.ts";

const js = (code) => "```js\n" + code + "\n```";

/** Gives the rule that each reply of the model was held to, and the snippets that ran. */
async function steps(prompt, replies, options = {}) {
  using folder = tempFolder();
  const before = Deno.cwd();
  Deno.chdir(folder.path);
  Deno.writeTextFileSync("my pets.csv", "kind,kg\ncat,4\ndog,20\n");
  Deno.writeTextFileSync("app.log", "mon OK 3\ntue FAIL 7\n");
  await using agent = await ramAgent({ grants: { read: ["."], write: ["."] }, ...options });
  const allowed = [];
  function complete({ grammar, temperature }) {
    allowed.push(/^root ::= (.*)/.exec(grammar)[1] + (temperature ? ", sampled" : ""));
    return { text: replies.shift(), cutOff: false, usage: { inputTokens: 1, cachedTokens: 0, outputTokens: 1 } };
  }
  const ask = async (messages, options) => ({
    model: "scripted",
    ...await askConstrained(complete, messages, options),
  });
  agent.runtime.model = { name: "scripted", ask };
  const { ok, error } = await agent.run(prompt).finally(() => Deno.chdir(before));
  assert.ok(ok, error?.message);
  const { path } = agent.runtime.session;
  return { allowed, outputs: path.filter(({ type }) => type === "outcome").map(({ text }) => text) };
}

Deno.test("the data is looked at before the model writes, and it may not answer from that look", async () => {
  const { allowed, outputs } = await steps("weight of my pets.csv", [js("// Add.\nrows[0].kg + rows[1].kg"), "24 kg."]);
  assert.deepEqual(outputs, ['[ { kind: "cat", kg: 4 }, { kind: "dog", kg: 20 } ]', "24"]);
  assert.deepEqual(allowed, ["plan | refusal", "code | words"]);
});

Deno.test("a log's words are shown by position, and a pattern that finds nothing gets a second try", async () => {
  const count = (word) => js(`// Count.\nlines.filter((line) => line.includes("${word}")).length`);
  const { allowed, outputs } = await steps("failures in app.log", [count("fail"), count("lost"), "None."]);
  assert.match(outputs[0], /\{ 0: "mon", 1: "OK", 2: "3" \}/);
  assert.deepEqual(allowed, ["plan | refusal", "plan", "refusal"]);
  const afterError = await steps("failures in app.log", [js("// Count.\nnull.x"), count("fail"), count("FAIL"), "1"]);
  assert.deepEqual(afterError.allowed.slice(-2), ["plan", "code | words"]);
});

Deno.test("nothing, found twice by the same code, is not given as the answer", async () => {
  const count = js('// Count.\nlines.filter((line) => line.includes("5xx")).length');
  assert.equal((await steps("5xx in app.log", [count, count, "I cannot find any."])).allowed.at(-1), "refusal");
});

Deno.test("an address that gives no JSON is read as a page, and a key's header is left to the model", async () => {
  await using server = serve(() => new Response("<p>284 seats</p>", { headers: { "content-type": "text/html" } }));
  const { outputs } = await steps(`seats at ${server.url}/room`, ["284"], { grants: { get: [server.host] } });
  assert.match(outputs[1], /284 seats/);
  const { grammar } = firstLook("count https://example.com/a with the secret KEY", [], "web.rows(");
  assert.match(grammar, /web\.rows\(\\"https:\/\/example.com\/a\\", \{ headers: \{" \[/);
});

Deno.test("an MCP server that the question names is asked for its tools first", () => {
  const system = 'mcp.depot.TOOL({…}) // help("mcp.depot") lists the tools';
  assert.deepEqual(firstLook("bolts in the Depot?", [], system), { code: 'help("mcp.depot")' });
  assert.equal(firstLook("What is 2 + 3?", [], system), undefined);
});

Deno.test("a call with bad arguments is tried again, since it made no effect", async () => {
  assert.deepEqual((await steps("Do it", [js("await fs.write()"), js("// Again.\n1"), "1"])).allowed[1], "plan");
});

Deno.test("code that fails is tried again, then sampled, and at last the model must say that it cannot", async () => {
  const { allowed } = await steps("What is 17 squared?", [js("a"), js("b"), js("c"), "I cannot work it out."]);
  assert.deepEqual(allowed, ["code", "plan", "plan, sampled", "refusal"]);
});

Deno.test("no second try is forced after an effect, or after an error that other code would meet too", async () => {
  const saved = await steps("count the zeros in app.log", [js('// Save.\nawait fs.write("n.txt", "0"); 0'), "None."]);
  assert.deepEqual(saved.allowed, ["plan | refusal", "code | words"]);
  for (const code of ['await fs.write("a.txt", "x"); null.x', 'await fs.read("/")']) {
    assert.deepEqual((await steps("Do it", [js(code), "It failed."])).allowed, ["code | words", "code | words"], code);
  }
});

Deno.test("a file that is not there leaves other code or a refusal, and no answer from memory", async () => {
  assert.deepEqual((await steps("rows of gone.csv", ["I cannot find it."])).allowed, ["plan | refusal"]);
});

Deno.test("only the user's own words call for code first, and repeated code ends in words", async () => {
  assert.deepEqual((await steps("Hello", ["Hello."], { context: () => "Room 17" })).allowed, ["code | words"]);
  const twice = await steps("What is 17 squared?", [js("17 ** 2"), js("17 ** 2"), "289"]);
  assert.deepEqual(twice.allowed, ["code", "code | words", "words"]);
});

Deno.test("a file that is to be written, and an address that is to be acted on, are not looked at", () => {
  const cases = {
    'Sort "old names.txt" and save it to sorted.txt': ["old names.txt"],
    "Create a file called plan.txt": [],
    "Sum up report.pdf": [],
    "join a.csv with https://example.com/b": ["https://example.com/b", "a.csv"],
    "Post the total to https://example.com/hook": [],
  };
  for (const [words, inputs] of Object.entries(cases)) assert.deepEqual(inputsOf(words), inputs, words);
});
