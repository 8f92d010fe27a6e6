import assert from "node:assert/strict";
import { openModel } from "../../../core/model/open_model.ts";
import { estimateEchoTokens, estimateTokens } from "../../../core/model/tokens.ts";
import { tempFolder } from "../../support/agent.ts";
import { lambkin } from "../../support/cli.ts";
import { sse } from "../../support/model_server.ts";
import { KEY, serveAnthropic } from "./anthropic_server.ts";
import { after, asker, QUESTION } from "./asking.ts";

const NAME = "anthropic:claude-sonnet-4-6";

function claude(steps, model) {
  const server = serveAnthropic(steps, model);
  return { ...server, ...asker(openModel({ name: NAME, baseUrl: server.baseUrl, apiKey: KEY })) };
}

const typesIn = ({ content }) => content.map(({ type }) => type);

Deno.test("a turn with Claude thinks, hits the cache, and shows its tokens and cost", async () => {
  using home = tempFolder();
  await using server = serveAnthropic([{ text: "Computing.", code: "6 * 7" }, { text: "42." }]);
  const env = { LAMBKIN_MODEL: NAME, LAMBKIN_BASE_URL: server.baseUrl, LAMBKIN_API_KEY: KEY };
  const { stdout, stderr } = await lambkin(["six sevens?"], { home: home.path, env });
  assert.deepEqual([stdout, server.refusals], ["42.\n", []], stderr);
  assert.deepEqual(typesIn(server.requests[1].messages[1]), ["thinking", "text", "tool_use"]);
  // 6,000 tokens were written to the cache at $3.75 a million, 2,000 read at $0.30, and 200 put out at $15.
  assert.match(stderr, /8,000 tokens in \(2,000 cached\), 200 out · .* s · \$0\.026/);
});

Deno.test("thinking that a compaction has unbound is left out, and later thinking goes back", async () => {
  await using m = claude([{ code: "1" }, { code: "2" }, { text: "Done." }]);
  const compacted = after(await m.ask()).with(1, { role: "user", text: "Earlier: a summary." });
  await m.ask(after(await m.ask(compacted), compacted));
  assert.deepEqual(m.refusals, []);
  assert.deepEqual([1, 3].map((at) => typesIn(m.requests[2].messages[at])), [["tool_use"], ["thinking", "tool_use"]]);
});

Deno.test("a signature that is refused all the same is dropped, once", async () => {
  await using m = claude([{ code: "1" }, { text: "One." }, { text: "Still one." }]);
  const reply = await m.ask();
  reply.echo.data.blocks[0].signature = "from another account";
  assert.equal((await m.ask(after(reply))).text, "One.");
  await m.ask(after(reply));
  assert.equal(m.refusals.length, 1);
});

Deno.test("a signature is counted at a fraction of what base64 text costs", () => {
  const signature = crypto.getRandomValues(new Uint8Array(3000)).toBase64();
  const tokens = estimateEchoTokens({ endpoint: "", data: { blocks: [{ signature }] } });
  assert.ok(tokens > 500 && tokens < estimateTokens(signature) / 4, `${tokens}`);
});

Deno.test("pictures, foreign ids, empty texts and a steering message make a valid request", async () => {
  await using m = claude([{ text: "A lamb." }]);
  const pictures = [{ bytes: Uint8Array.of(1, 2, 3), mediaType: "image/png", width: 1, height: 1 }];
  await m.ask([
    QUESTION[0],
    { role: "user", text: "Look.", pictures },
    { role: "assistant", text: " ", calls: [{ id: "functions.eval:0", code: "look()" }] },
    { role: "tool", callId: "functions.eval:0", text: "", pictures },
    { role: "user", text: "Quickly." },
  ]);
  const [asked, , answered] = m.requests[0].messages;
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "AQID" } };
  assert.deepEqual([asked.content[0], answered.content[0].content[1], m.refusals], [image, image, []]);
});

Deno.test("an older Claude gets a thinking budget and its own output limit", async () => {
  await using m = claude([{ code: "1" }, { text: "One." }], { maxTokens: 8192, adaptive: false });
  await m.ask(after(await m.ask()));
  assert.deepEqual(m.requests.map((body) => [body.max_tokens, body.thinking.type]), [[8192, "enabled"], [
    8192,
    "enabled",
  ]]);
  assert.equal(m.refusals.length, 2);
});

Deno.test("an overload in mid-stream is asked again, and a cut or refused reply is no answer", async () => {
  const overloaded = sse(['event: error\ndata: {"type":"error","error":{"type":"overloaded_error"}}\n\n']);
  await using m = claude([overloaded, { text: "Half", stop: "max_tokens" }, { text: "Half", stop: "refusal" }]);
  assert.equal((await m.ask()).cutOff, true);
  await assert.rejects(m.ask(), { code: "content_filtered" });
});
