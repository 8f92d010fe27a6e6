import assert from "node:assert/strict";
import { readConfig } from "../../core/config.ts";
import { encodeText } from "../../core/capabilities/fs/encoding.ts";
import { listGrants } from "../../core/grants/lasting.ts";
import { Secrets } from "../../core/grants/secrets.ts";
import { changeJson } from "../../memory/json_file.ts";
import { ramStore } from "../../memory/ram_store.ts";

async function storeWith(data, key = "config.json") {
  const store = ramStore();
  await store.write(key, data);
  return store;
}

Deno.test("config.json reads the same however an editor saved it", async () => {
  const text = '{"model": "a:b",\r\n"cdn": null}\r\n';
  for (const data of [text, "\ufeff" + text, encodeText(text, { encoding: "utf-16le", bom: true })]) {
    assert.deepEqual(await readConfig(await storeWith(data)), { model: "a:b" });
  }
  assert.deepEqual(await readConfig(await storeWith("\n")), {});
  assert.deepEqual(await readConfig(ramStore()), {});
});

Deno.test("a mistake in config.json is named", async () => {
  for (
    const [text, message] of [
      ['{\n"model": "a",\n}', /config.json is not valid JSON at line 3/],
      ["[]", /one JSON object/],
      ['{"modle": "a"}', /no setting "modle". The settings are model,/],
      ['{"grants": {"read": "data"}}', /"grants" needs a list of names for "read"/],
      ['{"grants": {"reed": []}}', /no kind "reed"/],
      ['{"limits": {"maxSteps": 0}}', /config.json: --max-steps/],
      ['{"cdn": "example.com"}', /"cdn" must be an http or https URL/],
    ]
  ) await assert.rejects(readConfig(await storeWith(text)), { code: "bad_config", message });
});

Deno.test("concurrent changes to a JSON file all land, and keep what they do not know", async () => {
  const store = await storeWith('{"later": 1, "browser": "x"}');
  await Promise.all(
    [{ model: "a:b" }, { limits: { maxSteps: 3 } }, { browser: undefined }].map((one) =>
      changeJson(store, "config.json", (old) => ({ ...old, ...one }))
    ),
  );
  const saved = JSON.parse(new TextDecoder().decode(await store.read("config.json")));
  assert.deepEqual(saved, { later: 1, model: "a:b", limits: { maxSteps: 3 } });
});

Deno.test("grants and secrets of format 1 open, and a newer format is refused", async () => {
  const fixture = async (key) =>
    storeWith(await Deno.readFile(new URL(`../fixtures/home_files/${key}`, import.meta.url)), key);
  assert.deepEqual(await listGrants(await fixture("grants.json")), [{
    kind: "get",
    resource: "example.com:443",
    risk: "read",
  }]);
  assert.deepEqual((await Secrets.open(await fixture("secrets.json"))).list(), [{
    name: "DEMO",
    hosts: ["example.com"],
    kept: true,
  }]);
  await assert.rejects(listGrants(await storeWith('{"format": 2}', "grants.json")), /newer Lambkin/);
  const broken = await storeWith('{"secrets": {"A": {"value": hunter2hunter2}}}', "secrets.json");
  await assert.rejects(
    Secrets.open(broken),
    ({ message }) => /not valid JSON/.test(message) && !/hunter/.test(message),
  );
});
