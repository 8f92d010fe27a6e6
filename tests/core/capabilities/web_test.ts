import assert from "node:assert/strict";
import { pageToMarkdown } from "../../../core/capabilities/net/markdown.ts";
import { encodeText } from "../../../core/capabilities/fs/encoding.ts";
import { errorOf, ramAgent, tempFolder, valueOf } from "../../support/agent.ts";
import { pdfOf, pdfText } from "../../support/files.ts";
import { redirect, scriptedUser, serve } from "../../support/world.ts";

Deno.test("fetch carries text, bytes, status and headers, and keeps no cookies", async () => {
  await using server = serve(() =>
    new Response(Uint8Array.of(255, 0), { status: 418, headers: { "set-cookie": "a=1" } })
  );
  await using agent = await ramAgent({ grants: { net: [server.host] } });
  const code =
    `var r = await fetch("${server.url}/a#b", { method: "PUT", body: "é", headers: { host: "other" } }); [r.status, r.ok, r.url, await r.bytes()]`;
  assert.deepEqual(await valueOf(agent, code), [418, false, `${server.url}/a`, [255, 0]]);
  await valueOf(agent, code);
  const { method, body, headers } = server.requests[1];
  assert.deepEqual([method, body, headers.host, headers.cookie], ["PUT", "é", server.host, undefined]);
  for (const url of ["file:///nothing", "data:,x"]) {
    assert.equal((await errorOf(agent, `fetch("${url}")`)).code, "forbidden");
  }
  assert.match((await errorOf(agent, 'fetch("example.com")')).message, /Start it with https/);
});

Deno.test("each hop of a redirect passes the gate", async () => {
  await using other = serve(() => new Response("other"));
  await using server = serve(({ url }) => {
    const to = url.searchParams.get("to");
    return to
      ? redirect(to, Number(url.pathname.slice(1)))
      : url.pathname === "/loop"
      ? redirect("/loop")
      : new Response("end");
  });
  await using agent = await ramAgent({ grants: { net: [server.host] } });
  const post = (path) =>
    `var r = await fetch("${server.url}${path}", { method: "POST", body: "b" }); [r.url, r.redirected]`;
  assert.ok((await errorOf(agent, post(`/302?to=${other.url}`))).message.includes(`--allow-get=${other.host}`));
  assert.ok((await errorOf(agent, post(`/307?to=${other.url}`))).message.includes(`--allow-net=${other.host}`));
  assert.equal((await errorOf(agent, post("/302?to=file:///nothing"))).code, "forbidden");
  assert.equal(other.requests.length, 0);
  for (const [status, expected] of [[303, ["GET", ""]], [308, ["POST", "b"]]]) {
    assert.deepEqual(await valueOf(agent, post(`/${status}?to=/end`)), [`${server.url}/end`, true]);
    assert.deepEqual([server.requests.at(-1).method, server.requests.at(-1).body], expected);
  }
  assert.match((await errorOf(agent, `fetch("${server.url}/loop")`)).message, /more than 20 times/);
  assert.equal(
    await valueOf(agent, `(await fetch("${server.url}/loop", { redirect: "manual" })).headers.get("location")`),
    "/loop",
  );
});

Deno.test("an endless answer, a silent server and a closed one each end in a clear error", async () => {
  const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) });
  const server = serve(({ url }) => url.pathname === "/endless" ? new Response(endless()) : new Promise(() => {}));
  await using agent = await ramAgent({ grants: { get: [server.host] }, limits: { resultMb: 1 } });
  assert.match((await errorOf(agent, `fetch("${server.url}/endless")`)).message, /--result-mb/);
  assert.match(
    (await errorOf(agent, `fetch("${server.url}", { signal: AbortSignal.timeout(50) })`)).message,
    /^TimeoutError/,
  );
  await server[Symbol.asyncDispose]();
  assert.match((await errorOf(agent, `fetch("${server.url}")`)).message, /GET http.* failed: .*refused/i);
});

const PAGE = `<!doctype html><title>Shop</title><style>p{}</style><nav><a href="/">Home</a></nav>
<div class="cookie-banner">We use cookies</div><main><h1>Prices <a href="#top">¶</a></h1>
<p>Caf&eacute; <b>au lait </b>is <a href="menu (1).html">here</a>.<br>Next<span hidden>secret</span>
<ul><li>one<ol start=3><li>three</ol><li>two</ul><pre>if (a &lt; b)
  go()</pre><table><tr><th>Item<th>Size<th>Price<tr><td rowspan=2>Tea<td>S<td rowspan=2>2<tr><td>L|XL</table>
<script>alert(1)</script></main><footer>Imprint</footer>`;

Deno.test("web.read gives a page's main content as Markdown, in whatever encoding it came", async () => {
  await using server = serve(({ url: { pathname } }) => {
    if (pathname === "/gone") return new Response("", { status: 404 });
    if (pathname === "/data") return Response.json({ a: "<b>" });
    const body = pathname === "/ru" ? encodeText('<meta charset="koi8-r"><p>Привет', { encoding: "koi8-r" }) : PAGE;
    return new Response(body, { headers: { "content-type": "text/html" } });
  });
  await using agent = await ramAgent({ grants: { get: [server.host] } });
  const read = (path, options = "{}") => valueOf(agent, `web.read("${server.url}${path}", ${options})`);
  assert.deepEqual((await read("/shop/")).split("\n\n"), [
    "# Prices",
    `Café **au lait** is [here](${server.url}/shop/menu%20%281%29.html).\nNext`,
    "- one\n  3. three\n- two",
    "```\nif (a < b)\n  go()\n```",
    "|Item|Size|Price|\n|-|-|-|\n|Tea|S|2|\n|Tea|L\\|XL||",
  ]);
  assert.match(await read("/", "{ all: true }"), /\[Home\][^]*Imprint/);
  assert.deepEqual([await read("/ru"), await read("/data")], ["Привет", '{"a":"<b>"}']);
  assert.match((await errorOf(agent, `web.read("${server.url}/gone")`)).message, /answered 404/);
});

Deno.test("a page without landmarks keeps its text and loses its menus, however deep it is", () => {
  const read = (html) => pageToMarkdown(html, new URL("https://example.com"), { all: false });
  assert.equal(
    read('<title>T</title><div class="menu"><a href="/">Home</a></div><form><p>The whole story'),
    "# T\n\nThe whole story",
  );
  assert.equal(
    read('<div class="menu"><p>Soup 4</div><p>Open every day but Monday'),
    "Soup 4\n\nOpen every day but Monday",
  );
  assert.equal(read("<div>".repeat(5000) + "deep"), "deep");
  assert.throws(() => read("<div>".repeat(1e6)), /nested too deeply/);
});

const MODULES = {
  "/npm/pkg@1": redirect.bind(null, "/files/pkg/index.js"),
  "/files/pkg/index.js":
    'import { b } from "./b.js"; import dep from "dep"; export const a = 1, sum = () => b() + dep; export const lazy = () => import("./c.js")',
  "/files/pkg/b.js": 'import { a } from "/npm/pkg@1"; export const b = () => a + 1',
  "/files/pkg/c.js": "export default 7",
  "/npm/dep": "export default 40",
  "/npm/nodish": 'import "node:fs"',
  "/npm/page": "<html>",
};
const serveModules = () =>
  serve(({ url }) =>
    typeof MODULES[url.pathname] === "function" ? MODULES[url.pathname]() : new Response(MODULES[url.pathname])
  );

Deno.test("a package loads from the configured CDN with one approval, and replays offline", async () => {
  await using server = serveModules();
  const user = scriptedUser("once"), first = await ramAgent({ user });
  await first.store.write("config.json", JSON.stringify({ cdn: `${server.url}/npm` }));
  assert.equal(await valueOf(first, 'const pkg = await import("npm:pkg@1"); pkg.sum()'), 42);
  assert.deepEqual(user.asked.map(({ summary }) => summary), [`import ${server.url}/npm/pkg@1`]);
  assert.equal(await valueOf(first, "(await pkg.lazy()).default"), 7);
  await first.close();
  await first.store.remove("cache");
  const made = server.requests.length;
  await using agent = await ramAgent({ store: first.store });
  assert.equal(await valueOf(agent, "pkg.sum()"), 42);
  assert.equal(server.requests.length, made);
});

Deno.test("what cannot be imported says what to use, and a module's imports need their own grant", async () => {
  await using server = serveModules();
  await using other = serve(() => new Response(`export * from "${server.url}/npm/dep"`));
  await using agent = await ramAgent({ cdn: `${server.url}/npm/{name}`, grants: { get: [other.host] } });
  assert.ok((await errorOf(agent, `import("${other.url}")`)).message.includes(`--allow-get=${server.host}`));
  agent.runtime.gate.grant({ kind: "get", resource: server.host });
  for (
    const [name, message] of [
      ["node:fs/promises", /Use the global fs/],
      ["child_process", /Use exec/],
      ["./lib.js", /Not granted: import lib.js/],
      ["nodish", /nodish imports node:fs/],
      ["page", /it is a web page/],
    ]
  ) assert.match((await errorOf(agent, `import("${name}")`)).message, message);
});

Deno.test("a formula keeps its structure, and a table its columns when a cell holds another", () => {
  const read = (html) => pageToMarkdown(html, new URL("https://example.com"), { all: true });
  const power = "<msup><mn>10</mn><mrow><mi>n</mi><mo>+</mo><mn>1</mn></mrow></msup>";
  const half = "<semantics><mfrac><mn>1</mn><mn>2</mn></mfrac><annotation>\\frac12</annotation></semantics>";
  assert.equal(read(`<p>Use <math>${power}</math> or 3<math>${half}</math>.`), "Use 10^(n+1) or 3(1/2).");
  const inner = "<table><tr><td>seats<td>4<tr><td>GB<td>9</table>";
  assert.equal(
    read(`<table><tr><th>Plan<th>Price<th>Limits<tr><td>Pro<td></td><td>${inner}</table>`),
    "|Plan|Price|Limits|\n|-|-|-|\n|Pro||seats, 4; GB, 9|",
  );
  assert.equal(read(`<table><tr><td>Menu<td>${inner}</table>`), "Menu\n\n|seats|4|\n|-|-|\n|GB|9|");
});

Deno.test("web.read gives the text of a PDF", async () => {
  await using site = serve(() => new Response(pdfOf(pdfText(20, 100, "Annual report"))));
  await using agent = await ramAgent({ grants: { get: [site.host] } });
  assert.equal(await valueOf(agent, `web.read("${site.url}")`), "Annual report\n");
});

Deno.test("a local module is read under the grant, as it is in each eval, and replays without its file", async () => {
  using folder = tempFolder();
  const lib = `${folder.path}/lib`, put = (name, text) => Deno.writeTextFileSync(`${lib}/${name}`, text);
  Deno.mkdirSync(`${lib}/sub`, { recursive: true });
  put("a.js", 'export { n } from "./sub/b.js"; export const later = () => import("./c.js")');
  put("sub/b.js", 'import "../a.js"; export const n = 1');
  put("c.js", "export default 3");
  put("out.js", 'import "../private.js"');
  const first = await ramAgent({ grants: { read: [lib] } });
  assert.equal(await valueOf(first, `var old = await import("${lib}/a.js"); old.n`), 1);
  put("sub/b.js", "export const n = 2");
  assert.deepEqual(await valueOf(first, `[(await import("${lib}/a.js")).n, (await old.later()).default]`), [2, 3]);
  assert.equal((await errorOf(first, `import("${lib}/out.js")`)).code, "not_granted");
  await first.close();
  await using second = await ramAgent({ store: first.store });
  assert.equal(await valueOf(second, "old.n"), 1);
});

Deno.test("a cell merged over rows is repeated if it is a label, and given once if it is an amount", () => {
  const repeated = (texts) => {
    const cells = texts.map((text) => `<td rowspan=2>${text}`).join("");
    const html = `<table><tr>${"<th>h".repeat(texts.length + 1)}<tr>${cells}<td>a<tr><td>b</table>`;
    return pageToMarkdown(html, new URL("http://localhost/"), { all: true }).split("\n").at(-1);
  };
  const labels = ["10452", "Q1", "Jan 2026", "12.03.2026", "A320", "09:00", "2026"];
  assert.equal(repeated(labels), `|${labels.join("|")}|b|`);
  assert.equal(repeated(["Tea", "120", "€1.200,50", "EUR 12", "<b>7</b>"]), "|Tea|||||b|");
});

Deno.test("code with a div for each line keeps its lines, and a heading that is a button stays", () => {
  const html =
    `<main><h3> <button>Why?</button> </h3><h3>Use<button>Copy</button></h3><p>Because it is so.<button>More</button>
    <pre><code><div>if a:</div><div><br></div><div>  b()</div></code></pre></main>`;
  const text = pageToMarkdown(html, new URL("http://localhost/"), { all: false });
  assert.deepEqual(text.split("\n\n"), ["### Why?", "### Use", "Because it is so.", "```\nif a:", "  b()\n```"]);
});
