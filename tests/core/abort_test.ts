import assert from "node:assert/strict";
import { serveModel } from "../support/model_server.ts";

const moduleUrl = (path) => new URL(`../../core/${path}`, import.meta.url).href;

/** Runs a module with `gc()`, and gives what it printed. */
async function withCollector(code) {
  const { stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["eval", "--v8-flags=--expose-gc", `${code}; Deno.exit()`],
    signal: AbortSignal.timeout(60_000),
  }).output();
  return new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
}

const COLLECT = "await new Promise((resolve) => setTimeout(resolve)); gc();";

Deno.test("a silent body can still be stopped after the garbage has been collected", async () => {
  await using model = serveModel([{ text: "Hm", hang: true }]);
  const printed = await withCollector(`
    import { stoppableFetch } from "${moduleUrl("abort.ts")}";
    const stop = new AbortController(), init = { method: "POST", body: "{}", signal: stop.signal };
    const body = await stoppableFetch("${model.baseUrl}/chat/completions", init).then(({ body }) => body);
    const read = body.pipeTo(new WritableStream()).catch(String);
    ${COLLECT}
    stop.abort("stopped");
    console.log(await read)`);
  assert.equal(printed, "stopped\n");
});

Deno.test("so can a model that has gone silent in the middle of its reply", async () => {
  await using model = serveModel([{ text: "Hm", hang: true }]);
  const printed = await withCollector(`
    import { openModel } from "${moduleUrl("model/open_model.ts")}";
    const stop = new AbortController(), began = Promise.withResolvers();
    const model = openModel([{ name: "scripted", baseUrl: "${model.baseUrl}" }], {});
    const options = { tool: true, signal: stop.signal, onProgress: began.resolve };
    const reply = model.ask([{ role: "user", text: "Hi" }], options).catch(String);
    await began.promise;
    ${COLLECT}
    stop.abort("stopped");
    console.log(await reply)`);
  assert.equal(printed, "stopped\n");
});
