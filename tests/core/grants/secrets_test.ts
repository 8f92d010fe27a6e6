import assert from "node:assert/strict";
import * as fc from "fast-check";
import { looksLikeKey } from "../../../core/grants/key_shapes.ts";
import { Secrets } from "../../../core/grants/secrets.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { errorOf, ramAgent, tempFolder, valueOf } from "../../support/agent.ts";
import { notesOf, redirect, serve } from "../../support/world.ts";

const VALUE = 'q7/Z+k "é"&9=x~Tail', PLACEHOLDER = "lambkin-secret-KEY-placeholder";
const bytes = (text) => new TextEncoder().encode(text), text = (data) => new TextDecoder().decode(data);
const open = (value = VALUE, hosts = ["example.com"]) => Secrets.open(ramStore(), { KEY: { value, hosts } });

Deno.test("every usual encoding of a secret is swapped for its placeholder", async () => {
  const secrets = await open(), json = JSON.stringify(VALUE).slice(1, -1);
  for (
    const form of [
      VALUE,
      json,
      json.replace("/", "\\/").replace("é", "\\u00E9").replace("&", "\\u0026"),
      encodeURIComponent(VALUE),
      encodeURIComponent(encodeURIComponent(VALUE)),
      encodeURIComponent(VALUE).replace(/%../g, (code) => code.toLowerCase()),
      String(new URLSearchParams({ a: VALUE })).slice(2),
      VALUE.replace("&", "&amp;").replaceAll('"', "&#34;"),
    ]
  ) {
    assert.equal(secrets.scrub(`<${form}>`), `<${PLACEHOLDER}>`, form);
    assert.equal(text(secrets.scrubValue({ a: [bytes(form)] }).a[0]), PLACEHOLDER);
  }
  assert.equal(secrets.scrub(bytes(VALUE).toHex()), bytes(PLACEHOLDER).toHex());
  assert.deepEqual(secrets.scrubValue(new Map([[VALUE, new Set([VALUE, 1])]])), { [PLACEHOLDER]: [PLACEHOLDER, 1] });
});

Deno.test("base64 that holds a secret anywhere stays valid, and holds the placeholder", async () => {
  const secrets = await open(), around = fc.string({ maxLength: 12 });
  await fc.assert(
    fc.property(around, around, fc.constantFrom("base64", "base64url"), (before, after, alphabet) => {
      const clean = secrets.scrub(bytes(before + VALUE + after).toBase64({ alphabet }));
      assert.equal(
        text(Uint8Array.fromBase64(clean.replaceAll("-", "+").replaceAll("_", "/"))),
        before + PLACEHOLDER + after,
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("base64 in lines holds the placeholder, wherever the lines cut the secret", async () => {
  const secrets = await open();
  const around = fc.string({ maxLength: 150, size: "max" });
  const width = fc.constantFrom(60, 64, 76);
  const lineBreak = fc.constantFrom("\n", "\r\n", "\\n", "\n    ");
  await fc.assert(
    fc.property(around, around, width, lineBreak, (before, after, width, lineBreak) => {
      const lines = bytes(before + VALUE + after).toBase64().match(new RegExp(`.{1,${width}}`, "g"));
      const clean = secrets.scrub(`"${lines.join(lineBreak)}${lineBreak}"`);
      const decoded = Uint8Array.fromBase64(clean.slice(1, -1).replaceAll(lineBreak, ""));
      assert.equal(text(decoded), before + PLACEHOLDER + after);
    }),
    { seed: 1, numRuns: 2000 },
  );
  const attachment = bytes("x".repeat(20_000_040) + VALUE).toBase64().replace(/.{60}/g, "$&\n");
  assert.ok(text(Uint8Array.fromBase64(secrets.scrub(attachment))).endsWith(PLACEHOLDER));
});

Deno.test("a secret that another process adds or removes counts here after a reload", async () => {
  const store = ramStore();
  const [here, there] = await Promise.all([Secrets.open(store), Secrets.open(store)]);
  await there.add("KEY", { value: VALUE, hosts: ["example.com"] }, { keep: true });
  await there.setPrivate("bot", "123456:abcdef");
  await here.reload();
  assert.equal(here.scrub(`${VALUE} 123456:abcdef`), `${PLACEHOLDER} [hidden]`);
  await there.remove("KEY");
  await here.reload();
  assert.deepEqual(here.list(), []);
});

Deno.test("scrubbing twice changes nothing, and without secrets a value is not even copied", async () => {
  const secrets = await open("secret");
  assert.equal(secrets.scrub(secrets.scrub("a secret")), `a ${PLACEHOLDER}`);
  const value = { a: [1] };
  assert.equal((await Secrets.open(ramStore())).scrubValue(value), value);
});

Deno.test("a secret reaches its host in a header, Basic credentials, a URL, a form and JSON, and never returns", async () => {
  await using server = serve(({ url, headers, body }) =>
    Response.json({ url, headers, body }, { headers: { echo: headers.key } })
  );
  await using agent = await ramAgent({
    grants: { net: [server.host] },
    secrets: { KEY: { value: VALUE, hosts: [server.host] } },
  });
  const echoed = await valueOf(
    agent,
    `const key = secret("KEY"), send = (body, authorization = "Basic " + btoa("me:" + key)) =>
      fetch("${server.url}/?k=" + key, { method: "POST", body, headers: { key, authorization } });
    await send(JSON.stringify({ key: await secret("KEY") }));
    const response = await send(new URLSearchParams({ key }));
    const { url, headers, body } = await response.json();
    [url, atob(headers.authorization.slice(6)), body, response.headers.get("echo")]`,
  );
  const [json, form] = server.requests;
  assert.equal(json.url.searchParams.get("k"), VALUE);
  assert.equal(JSON.parse(json.body).key, VALUE);
  assert.equal(new URLSearchParams(form.body).get("key"), VALUE);
  assert.equal(text(Uint8Array.fromBase64(form.headers.authorization.slice(6))), `me:${VALUE}`);
  assert.deepEqual(echoed, [`${server.url}/?k=${PLACEHOLDER}`, `me:${PLACEHOLDER}`, `key=${PLACEHOLDER}`, PLACEHOLDER]);
  assert.doesNotMatch(JSON.stringify(await agent.export()), /Tail/);
});

Deno.test("a secret goes to no other host, not even by redirect", async () => {
  await using other = serve(() => new Response("other"));
  await using server = serve(({ url }) => redirect(other.url + url.search));
  const secrets = { KEY: { value: "abc123xyz", hosts: [server.host] } };
  await using agent = await ramAgent({ grants: { net: true, run: true }, secrets });
  for (
    const code of [
      `fetch("${other.url}", { headers: { key: secret("KEY") } })`,
      `fetch("http://me:" + secret("KEY") + "@${other.host}")`,
      `fetch("${server.url}", { headers: { key: secret("KEY") } })`,
      `fetch("${server.url}/?key=" + secret("KEY"))`,
      'exec("echo", [secret("KEY")])',
    ]
  ) assert.equal((await errorOf(agent, code)).code, "secret_host", code);
  assert.equal(other.requests.length, 0);
  await valueOf(agent, `fetch("${server.url}", { headers: { authorization: "Bearer " + secret("KEY") } })`);
  assert.equal(other.requests[0].headers.authorization, undefined);
  assert.match(notesOf(agent), /no credentials/);
  assert.match(
    (await errorOf(agent, `fetch("${server.url}/" + secret("NOPE"))`)).message,
    /no secret NOPE. There is KEY/,
  );
});

Deno.test("a secret is not sent over plain http unless it is bound to that port", async () => {
  const request = { url: `http://example.com/${PLACEHOLDER}`, headers: [] }, secrets = await open("abc123");
  assert.throws(() => secrets.reveal(request), /Use https/);
  assert.equal((await open("abc123", ["example.com:80"])).reveal(request).url, "http://example.com/abc123");
});

Deno.test("a key in a file is hidden from every way of reading, and survives editing", async () => {
  using folder = tempFolder();
  const value = "abc123xyz789", path = `${folder.path}/env`;
  // The key lies across the end of the first piece that is read.
  Deno.writeTextFileSync(`${folder.path}/big`, `${"x".repeat(2 * 2 ** 20 - 5)}${value}\nend`);
  Deno.writeTextFileSync(path, `A=1\nKEY=${value}\n`);
  await using agent = await ramAgent({
    grants: { read: true, write: true },
    secrets: { KEY: { value, hosts: ["example.com"] } },
  });
  assert.equal(await valueOf(agent, `(await fs.lines("${folder.path}/big"))[0].slice(-30)`), PLACEHOLDER);
  assert.match(await valueOf(agent, `new TextDecoder().decode(await fs.bytes("${path}"))`), /KEY=lambkin/);
  assert.doesNotMatch(
    JSON.stringify(await valueOf(agent, `fs.table("${path}", { separator: "x", header: false })`)),
    /123/,
  );
  const rows = `${folder.path}/rows.json`;
  Deno.writeTextFileSync(rows, JSON.stringify([{ key: value }]));
  for (
    const code of [
      `fs.write("${path}", await fs.read("${path}") + "B=2")`,
      `fs.write("${path}", await fs.bytes("${path}"))`,
      `fs.write("${rows}", JSON.parse(await fs.read("${rows}")))`,
    ]
  ) assert.match((await errorOf(agent, code)).message, /Use fs.patch/, code);
  assert.equal((await errorOf(agent, `fs.patch("${path}", "KEY=abc", "KEY=abc ")`)).code, "no_match");
  await valueOf(agent, `fs.patch("${path}", "A=1", "A=2")`);
  assert.equal(Deno.readTextFileSync(path), `A=2\nKEY=${value}\n`);
});

Deno.test("secrets are kept or not, as asked, and unusable ones are refused", async () => {
  const store = ramStore(), secrets = await Secrets.open(store), hosts = ["example.com"];
  await secrets.add("KEPT", { value: "123456\r\n", hosts }, { keep: true });
  await secrets.add("RAM", { value: "abcdef", hosts });
  assert.equal(
    secrets.describe(),
    'Keys to put in requests: secret("KEPT") for example.com; secret("RAM") for example.com',
  );
  assert.equal((await Secrets.open(store)).scrub("123456 abcdef"), "lambkin-secret-KEPT-placeholder abcdef");
  assert.ok(await secrets.remove("KEPT"));
  assert.deepEqual((await Secrets.open(store)).list(), []);
  for (
    const [name, secret] of [["a b", { value: "123456", hosts }], ["A", { value: "123", hosts }], ["A", {
      value: "123\n456",
      hosts,
    }], ["A", { value: "123456", hosts: [] }]]
  ) {
    await assert.rejects(secrets.add(name, secret), { code: "usage" });
  }
});

Deno.test("a pasted key is noticed, and ordinary long words are not", () => {
  const random = "a1B2c3D4e5F6g7H8i9J0";
  for (const key of [`sk-proj-${random}`, `ghp_${random}`, "AKIA" + "ABCDEFGH12345678"]) {
    assert.equal(looksLikeKey(`use ${key}.`), key);
  }
  for (const lead of ["my api key is ", "TOKEN=", "Bearer ", '"password": "']) {
    assert.equal(looksLikeKey(lead + random), random);
  }
  for (
    const plain of [
      "show commit 3f786850e387550fdab836ed7e6dc881de23001b",
      "read sk-learn-tutorial-notes-2024.md",
      "the key transactions2026final.csv",
      `token ${PLACEHOLDER}`,
    ]
  ) assert.equal(looksLikeKey(plain), undefined, plain);
});
