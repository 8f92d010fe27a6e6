import assert from "node:assert/strict";
import { obtain } from "../../../../core/model/local/obtain.ts";
import type { Progress } from "../../../../core/model/model.ts";
import { diskShelf } from "../../../../repl/host/local/shelf.ts";
import { serveHub } from "../../../support/hub_server.ts";
import { DESCRIPTION, readGguf, safetensors } from "./tiny_model.ts";

const MODELS = [
  { name: "best", repo: "a/best", file: "best.gguf" },
  { name: "next", repo: "a/next", file: "next.gguf" },
  { name: "last", repo: "a/last", file: "model.safetensors" },
];
const WEIGHTS = Uint8Array.from({ length: 3000 }, (_, i) => i * 7);
const BEST = { "a/best": { "best.gguf": WEIGHTS } };
const NEXT = { "a/next": { "next.gguf": WEIGHTS } };

function shelf() {
  const folder = Deno.makeTempDirSync();
  return {
    obtain: (hub: { url: string }, onProgress?: (progress: Progress) => void, signal = new AbortController().signal) =>
      obtain(MODELS, diskShelf(folder), { hub: hub.url, signal, onProgress }),
    names: () => [...Deno.readDirSync(folder)].map(({ name }) => name),
    read: (name: string) => Deno.readFileSync(`${folder}/${name}`),
    [Symbol.dispose]: () => Deno.removeSync(folder, { recursive: true }),
  };
}

Deno.test("a refused model is passed over, the size comes first, and a kept model needs no hub", async () => {
  using models = shelf();
  await using hub = serveHub(NEXT);
  const progress: Progress[] = [];
  assert.equal((await models.obtain(hub, (p) => progress.push(p))).name, "next");
  assert.deepEqual(progress[0], { type: "status", text: "Downloading next (1 MB, only once)", done: 0, total: 3000 });
  assert.deepEqual(models.names(), ["next.gguf"]);
  assert.deepEqual(models.read("next.gguf"), WEIGHTS);
  await using better = serveHub(BEST);
  assert.equal((await models.obtain(better)).name, "next");
  assert.deepEqual(better.downloads, []);
});

Deno.test("a model that is listed but whose file is refused is passed over too", async () => {
  using models = shelf();
  await using hub = serveHub({ ...BEST, ...NEXT }, (_, n) => n === 1 ? new Response("", { status: 401 }) : undefined);
  assert.equal((await models.obtain(hub)).name, "next");
});

Deno.test("a broken download goes on where it ended, also in a later run", async () => {
  using models = shelf();
  await using failing = serveHub(
    { ...BEST, ...NEXT },
    (bytes, n) => n === 1 ? new Response(bytes.subarray(0, 1000)) : new Response("", { status: 503 }),
  );
  await assert.rejects(models.obtain(failing), { code: "hub_unreachable" });
  assert.deepEqual(failing.downloads, ["best.gguf", ...Array(3).fill("best.gguf bytes=1000-")]);
  await using hub = serveHub(BEST);
  await models.obtain(hub);
  assert.deepEqual(hub.downloads, ["best.gguf bytes=1000-"]);
  assert.deepEqual(models.read("best.gguf"), WEIGHTS);
});

Deno.test("a server that ignores ranges still gives a whole file", async () => {
  using models = shelf();
  await using hub = serveHub(BEST, (bytes, n) => new Response(bytes.subarray(0, n * 1100)));
  await models.obtain(hub);
  assert.deepEqual(models.read("best.gguf"), WEIGHTS);
});

Deno.test("a damaged download is never kept", async () => {
  using models = shelf();
  await using hub = serveHub(BEST, (bytes) => new Response(bytes.with(1500, 1)));
  await assert.rejects(models.obtain(hub), { code: "bad_download" });
  assert.deepEqual(models.names(), []);
});

Deno.test("safetensors are converted, and a cancelled conversion starts again without a download", async () => {
  using models = shelf();
  const json = (value: unknown) => new TextEncoder().encode(JSON.stringify(value));
  await using hub = serveHub({
    "a/last": {
      "model.safetensors": safetensors({ "model.norm.weight": [1, 2] }),
      "config.json": json(DESCRIPTION.config),
      "tokenizer.json": json(DESCRIPTION.tokenizer),
      "tokenizer_config.json": json(DESCRIPTION.tokenizerConfig),
    },
  });
  const user = new AbortController();
  const cancel = ({ text }: Progress) => text.startsWith("Converting") && user.abort(new Error("Ctrl-C"));
  await assert.rejects(models.obtain(hub, cancel, user.signal), /Ctrl-C/);
  await models.obtain(hub);
  assert.deepEqual(models.names(), ["last.gguf"]);
  assert.deepEqual(readGguf(models.read("last.gguf")).tensors["output_norm.weight"].values, [1, 2]);
  assert.equal(hub.downloads.filter((name) => name.startsWith("model")).length, 1);
});
