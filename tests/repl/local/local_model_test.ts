import assert from "node:assert/strict";
import { DESKTOP_MODELS } from "../../../core/model/local/catalog.ts";
import type { AskOptions, Model } from "../../../core/model/model.ts";
import { localModel } from "../../../repl/host/local/local_model.ts";
import { serveHub } from "../../support/hub_server.ts";

const GGUF = new TextEncoder().encode("GGUF and no weights");

/** A cache that holds the scripted runtime and `m.gguf`. */
function machine(hub = { url: "no-hub:" }) {
  const folder = Deno.makeTempDirSync();
  const runtime = `${folder}/node-llama-cpp-3.21.1`;
  Deno.mkdirSync(runtime);
  Deno.copyFileSync(new URL("scripted_runtime.js", import.meta.url), `${runtime}/mod.js`);
  Deno.writeTextFileSync(`${runtime}/deno.json`, "{}");
  Deno.writeFileSync(`${folder}/m.gguf`, GGUF);
  const env = { LAMBKIN_MODELS: folder, HF_ENDPOINT: hub.url };
  const before = Deno.env.toObject();
  for (const [name, value] of Object.entries(env)) Deno.env.set(name, value);
  const models: Model[] = [];
  return {
    folder,
    open: (name = `${folder}/m.gguf`) => models[models.push(localModel(name, { home: folder })) - 1],
    async [Symbol.asyncDispose]() {
      for (const model of models) await model.close?.();
      for (const name in env) name in before ? Deno.env.set(name, before[name]) : Deno.env.delete(name);
      await Deno.remove(folder, { recursive: true });
    },
  };
}

function ask(model: Model, text: string, options: Partial<AskOptions> = {}) {
  const signal = new AbortController().signal;
  return model.ask([{ role: "system", text: "" }, { role: "user", text }], { tool: false, signal, ...options });
}

/** A zombie has ended too. */
async function isRunning(pid: string): Promise<boolean> {
  const { stdout } = await new Deno.Command("ps", { args: ["-o", "stat=", "-p", pid] }).output();
  return /^\s*[^Z\s]/.test(new TextDecoder().decode(stdout));
}

Deno.test("two first questions at once share one download, and the name then tells the model", async () => {
  const { name, repo, file } = DESKTOP_MODELS[1];
  await using hub = serveHub({ [repo]: { [file]: GGUF } });
  await using local = machine(hub);
  const models = [local.open(""), local.open("")];
  assert.equal(models[0].name, "local");
  const replies = await Promise.all(models.map((model) => ask(model, "Grüße 🐑")));
  assert.deepEqual(replies.map(({ model, text }) => [model, text]), Array(2).fill([`local:${name}`, "Grüße 🐑"]));
  assert.deepEqual(hub.downloads, [file]);
  assert.equal(local.open("").name, `local:${name}`);
});

Deno.test("a hub that refuses everything, or is gone, gets one line with the other ways in", async () => {
  const hub = serveHub({});
  await using local = machine(hub);
  const error = (cause: string) => ({
    code: "model_unavailable",
    message: new RegExp(`^.*${cause}.*key.*local server.*lambkin eval.*lambkin demo.*$`),
  });
  await assert.rejects(ask(local.open(""), "hi"), error(`refused ${DESKTOP_MODELS[0].name}`));
  await hub[Symbol.asyncDispose]();
  await assert.rejects(ask(local.open(""), "hi"), error("cannot be reached"));
});

Deno.test("a missing file, a folder and a file of another kind are refused before anything starts", async () => {
  await using local = machine();
  await Deno.writeTextFile(`${local.folder}/page.gguf`, "<!doctype html>");
  await assert.rejects(ask(local.open(`${local.folder}/page.gguf`), "hi"), /is not a GGUF file/);
  await assert.rejects(ask(local.open(`${local.folder}/none.gguf`), "hi"), { code: "bad_model" });
  await assert.rejects(ask(local.open(local.folder), "hi"), { code: "bad_model" });
});

Deno.test("questions wait their turn, and what was read once counts as cached", async () => {
  await using local = machine();
  const model = local.open();
  const [first, second] = await Promise.all([ask(model, "one two"), ask(model, "one three")]);
  assert.deepEqual([first.text, first.usage], ["one two", { inputTokens: 9, cachedTokens: 0, outputTokens: 7 }]);
  assert.deepEqual([second.text, second.usage], ["one three", { inputTokens: 11, cachedTokens: 6, outputTokens: 9 }]);
});

Deno.test("a later process does not read the primer again, and none of the conversation is kept", async () => {
  await using local = machine();
  const first = await ask(local.open(), "private", { tool: true });
  const later = await ask(local.open(), "private", { tool: true });
  assert.equal(first.usage?.cachedTokens, 0);
  assert.equal(later.usage!.inputTokens - later.usage!.cachedTokens, "\nprivate\n".length);
});

Deno.test("a cancelled question rejects with the reason, and the same process answers the next", async () => {
  await using local = machine();
  const model = local.open();
  const user = new AbortController();
  let pid = "";
  const onProgress: AskOptions["onProgress"] = ({ type, text }) => {
    if (type !== "delta") return;
    pid = text;
    user.abort(new Error("Ctrl-C"));
  };
  await assert.rejects(ask(model, "hang", { signal: user.signal, onProgress }), /Ctrl-C/);
  assert.equal((await ask(model, "pid")).text, pid);
  await model.close?.();
  assert.equal(await isRunning(pid), false);
});

Deno.test("an overflow and a crash are told apart, and the model works after both", async () => {
  await using local = machine();
  const model = local.open();
  await assert.rejects(ask(model, "x".repeat(100_000)), { code: "context_overflow" });
  await assert.rejects(ask(model, "crash"), { code: "model_failed", message: /SIGKILL/ });
  assert.equal((await ask(model, "back")).text, "back");
});

for (const [ending, script] of [["is killed", "hang"], ["ends without closing it", "pid"]]) {
  Deno.test(`the model's process ends when its parent ${ending}`, async () => {
    await using local = machine();
    const program = `import { localModel } from "${import.meta.resolve("../../../repl/host/local/local_model.ts")}";
      await localModel(Deno.args[0], { home: "." }).ask([{ role: "user", text: "${script}" }], {
        tool: false,
        signal: new AbortController().signal,
        onProgress({ type, text }) {
          if (type !== "delta") return;
          console.log(text);
          if (${script === "hang"}) Deno.kill(Deno.pid, "SIGKILL");
        },
      });`;
    const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["eval", program, `${local.folder}/m.gguf`] })
      .output();
    const pid = new TextDecoder().decode(stdout).trim();
    assert.match(pid, /^\d+$/);
    while (await isRunning(pid)) await new Promise((resolve) => setTimeout(resolve, 50));
  });
}
