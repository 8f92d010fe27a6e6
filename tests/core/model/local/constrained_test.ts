import assert from "node:assert/strict";
import { askConstrained, type Prompt } from "../../../../core/model/local/constrained.ts";
import type { AskOptions, Message } from "../../../../core/model/model.ts";

const user = (text: string): Message => ({ role: "user", text });
const step = (code: string, text: string): Message[] => [
  { role: "assistant", text: "", calls: [{ id: "1", code }] },
  { role: "tool", callId: "1", text },
];

/** Asks a scripted runtime that writes `text` a character at a time. */
async function ask(conversation: Message[], text = "", options: Partial<AskOptions> & { cutOff?: boolean } = {}) {
  const prompts: Prompt[] = [];
  const streamed = { text: "", code: "", reasoning: "" };
  const reply = await askConstrained(
    (prompt, onText) => {
      prompts.push(prompt);
      for (const character of text) onText(character);
      const usage = { inputTokens: 1, cachedTokens: 0, outputTokens: 1 };
      return Promise.resolve({ text, cutOff: options.cutOff ?? false, usage });
    },
    [{ role: "system", text: "Be brief." }, ...conversation],
    {
      tool: true,
      signal: new AbortController().signal,
      onProgress: (progress) => progress.type === "delta" && (streamed[progress.part] += progress.text),
      ...options,
    },
  );
  return { reply, streamed, prompt: prompts[0] };
}

Deno.test("a block becomes a call, and streams as code without its fences", async () => {
  const code = "const a =\n`x`;\n\na";
  const { reply, streamed } = await ask([user("go")], "```js\n" + code + "\n```");
  assert.deepEqual([reply.text, reply.calls.map((call) => [call.code, call.fault])], ["", [[code, undefined]]]);
  assert.deepEqual(streamed, { text: "", code, reasoning: "" });
});

Deno.test("words are the answer", async () => {
  const { reply, streamed } = await ask([user("go")], "It is `x`.");
  assert.deepEqual([reply.text, reply.calls, streamed.text], ["It is `x`.", [], "It is `x`."]);
});

Deno.test("code that was cut off must not run", async () => {
  const { reply } = await ask([user("go")], "```js\nremoveAll", { cutOff: true });
  assert.match(reply.calls[0].fault ?? "", /cut off/);
});

Deno.test("roles alternate, and each prompt starts with the last, so that the runtime's cache holds", async () => {
  const start = [user("I evaluated 1"), user("And 2?")];
  const { prompt: first } = await ask(start);
  const { prompt: second } = await ask([...start, ...step("2", "2")]);
  assert.deepEqual(second.messages.slice(0, first.messages.length), first.messages);
  assert.deepEqual(first.messages.slice(first.primerLength), [{ role: "user", content: "I evaluated 1\n\nAnd 2?" }]);
  second.messages.slice(1).forEach(({ role }, i) => assert.equal(role, i % 2 ? "assistant" : "user"));
});

Deno.test("without the tool there are no examples, the schema is passed on, and a block is only text", async () => {
  const { prompt, reply } = await ask([user("go")], "```js\n1\n```", { tool: false, schema: { type: "string" } });
  assert.deepEqual(prompt.messages, [{ role: "system", content: "Be brief." }, { role: "user", content: "go" }]);
  assert.deepEqual([prompt.schema, prompt.grammar, reply.calls], [{ type: "string" }, undefined, []]);
});
