import { assertSameAsDeno, assertValues } from "./compare.ts";

const js = String.raw;

Deno.test("text is encoded and decoded as in Deno", () =>
  assertSameAsDeno([
    js`[...new TextEncoder().encode("a\0é€😀\ud800\ufeff")]`,
    js`[new TextEncoder().encode().length, new TextDecoder().decode()]`,
    js`[0, 1, 2, 3, 4, 6, 7, 9].map((n) => new TextEncoder().encodeInto("aé😀b", new Uint8Array(n)))`,
    js`[false, true].map((ignoreBOM) => new TextDecoder("utf8", { ignoreBOM }).decode(new Uint8Array([239, 187, 191, 0, 97])))`,
    js`new TextDecoder("latin1").decode(new Uint8Array([0x80, 0xe9]).buffer)`,
    js`new TextDecoder().decode(new DataView(new Uint8Array([97, 98, 255, 100]).buffer, 1, 2))`,
    js`new TextDecoder("utf-8", { fatal: true }).decode(new Uint8Array([255]))`,
    js`["latin1", " UTF-16 ", "sjis"].map((label) => new TextDecoder(label).encoding)`,
    js`new TextDecoder("nope")`,
    js`new TextDecoder().decode("text")`,
    js`[
      ["utf-8", [239, 187, 191, 240, 159, 152, 128, 226, 226, 130, 172, 239, 187, 191, 195]],
      ["utf-16le", [255, 254, 61, 216, 0, 222, 97, 0]],
      ["shift_jis", [130, 160, 97, 130, 162]],
    ].map(([label, bytes]) => {
      const decoder = new TextDecoder(label);
      return bytes.map((byte) => decoder.decode(new Uint8Array([byte]), { stream: true })).join("") + decoder.decode();
    })`,
    js`[btoa("\0\xff a"), atob(" AP8g\nYQ== "), btoa(12)]`,
    js`btoa("€")`,
    js`atob("a")`,
    js`["e\u0301".normalize(), "ﬁé".normalize("NFKD"), "한".normalize("NFD")]`,
  ]));

Deno.test("URL and URLSearchParams behave as in Deno", () =>
  assertSameAsDeno([
    js`{ const url = new URL("../ä b?x=1#h", "https://u:p@bücher.example:8080/a/b/c"), all = {};
      for (const key of "href origin protocol username password host hostname port pathname search hash".split(" ")) all[key] = url[key];
      return all; }`,
    js`new URL("nope")`,
    js`[URL.canParse("a"), URL.canParse("a", "http://x"), URL.parse("a"), { url: new URL("http://x") }, "" + new URL(new URL("http://x"))]`,
    js`{ const url = new URL("http://x/?a=%20~"), params = url.searchParams, seen = [url.href];
      params.append("b c", "é&"); seen.push(url.href);
      url.search = "z=1"; seen.push([...params]);
      params.set("y", 2); url.pathname = "p q"; url.port = 81; seen.push(url.href);
      url.href = "https://y/?q=1"; seen.push(params.get("q"), params === url.searchParams);
      params.delete("q"); return [seen, url.href]; }`,
    js`{ new URL("http://x").href = "nope"; }`,
    js`{ const params = new URLSearchParams("?b=1&a=%zz+%C3%A9&b=2&c&b=3"); params.delete("b", 3);
      const before = [params.size, params.getAll("b"), params.get("c"), params.get("d"), params.has("b", "2")];
      params.set("b", "!'()~*\ud800"); params.sort(); return [before, String(params), [...params.keys()]]; }`,
    js`[{ a: [1, 2], b: undefined }, [["a", 1]], new Map([["a", 1]]), new URLSearchParams("a=1")].map((init) => "" + new URLSearchParams(init))`,
    js`new URLSearchParams([["a"]])`,
  ]));

Deno.test("structuredClone copies what Deno copies and refuses what it refuses", () =>
  assertSameAsDeno([
    js`{ const a = { map: new Map(), set: new Set(), date: new Date(5), pattern: /a/gi, big: 1n, holes: [1, , 3] };
      a.map.set(a, a); a.set.add(a.date); const b = structuredClone(a);
      return [b !== a, b.map.get(b) === b, b.set.has(b.date), b.date !== a.date, b.date, "" + b.pattern, b.big === 1n, 1 in b.holes]; }`,
    js`{ const buffer = new Uint8Array([1, 2, 3, 4]).buffer;
      const [a, b] = structuredClone([new Uint16Array(buffer, 2, 1), new DataView(buffer, 1)]);
      return [[...a], a.buffer === b.buffer, a.buffer === buffer, b.byteLength]; }`,
    js`{ const error = structuredClone(new RangeError("x", { cause: [1] })); return [error instanceof RangeError, error.message, error.cause]; }`,
    js`[structuredClone(new class { a = 1; get b() { return 2; } }), structuredClone(JSON.parse('{"__proto__":{"a":1}}')), structuredClone(Object(1))]`,
    js`structuredClone({ f() {} })`,
    js`structuredClone(Promise.resolve())`,
  ]));

Deno.test("hashes and HMAC signatures are those of Deno", () =>
  assertSameAsDeno([
    ...["SHA-1", "sha-256", "SHA-384", "SHA-512", "MD5"].map((name) =>
      js`[...new Uint8Array(await crypto.subtle.digest("${name}", new TextEncoder().encode("xabc").subarray(1)))]`
    ),
    js`crypto.subtle.digest("SHA-256", "text")`,
    js`{ const data = new Uint8Array([1, 2]);
      const key = await crypto.subtle.importKey("raw", data, { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
      const mark = await crypto.subtle.sign("HMAC", key, data);
      return [[...new Uint8Array(mark)], await crypto.subtle.verify("HMAC", key, mark, data), await crypto.subtle.verify("HMAC", key, data, data)]; }`,
    js`/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID())`,
    js`new Set(crypto.getRandomValues(new Uint32Array(4))).size`,
  ]));

Deno.test("events and abort signals behave as in Deno", () =>
  assertSameAsDeno([
    js`{ const target = new EventTarget(), seen = [], twice = (event) => seen.push(event.detail);
      target.addEventListener("a", twice); target.addEventListener("a", twice);
      target.addEventListener("a", { handleEvent: (event) => event.preventDefault() }, { once: true });
      for (const detail of [1, 2]) seen.push(target.dispatchEvent(new CustomEvent("a", { detail, cancelable: true })));
      target.removeEventListener("a", twice); target.dispatchEvent(new Event("a")); return seen; }`,
    js`{ const controller = new AbortController(), any = AbortSignal.any([controller.signal]); let calls = 0;
      any.onabort = () => calls++; controller.abort(); controller.abort("late");
      return [calls, any.aborted, any.reason.name, any.reason instanceof DOMException, any.reason instanceof Error]; }`,
    js`{ const signal = AbortSignal.timeout(1); await new Promise((done) => setTimeout(done, 20)); signal.throwIfAborted(); }`,
    js`AbortSignal.any([AbortSignal.abort("why")]).reason`,
  ]));

Deno.test("Headers, Request, Response, Blob and FormData behave as in Deno", () =>
  assertSameAsDeno([
    js`{ const headers = new Headers({ B: " 1 ", a: 2 }); headers.append("b", 3); headers.append("Set-Cookie", "x"); headers.append("set-cookie", "y");
      return [[...headers], headers.get("B"), headers.get("c"), headers.getSetCookie(), [...new Headers(headers).keys()]]; }`,
    js`new Headers({ "a b": "1" })`,
    js`new Headers({ a: "1\r\nb: 2" })`,
    js`new Headers({ a: "€" })`,
    js`{ const response = Response.json({ a: "é" }, { status: 404, statusText: "No" }), copy = response.clone();
      return [await response.json(), response.bodyUsed, copy.bodyUsed, copy.ok, copy.status, copy.statusText, [...copy.headers], [...await copy.bytes()]]; }`,
    js`{ const response = new Response("a"); await response.text(); await response.text(); }`,
    js`{ const response = new Response("a"); await response.text(); response.clone(); }`,
    js`{ const response = new Response(); return [await response.text(), response.body, response.bodyUsed]; }`,
    js`[await new Response(new TextEncoder().encode("\ufeff{}")).json(), await new Response(new Uint8Array([239, 187, 191, 97])).text()]`,
    js`new Response("<html>").json()`,
    js`new Response("a", { status: 204 })`,
    js`new Response("a", { status: 99 })`,
    js`{ const all = []; for await (const chunk of new Response("ab").body) all.push(...chunk); return all; }`,
    js`{ const reader = new Response("a").body.getReader(); return [[...(await reader.read()).value], (await reader.read()).done]; }`,
    js`["a", new URLSearchParams("a=1"), new Blob(["a"], { type: "A/b" }), new Uint8Array(1)].map((body) => new Response(body).headers.get("content-type"))`,
    js`{ const first = new Request("http://x", { method: "post", body: "a" }), copy = first.clone(), second = new Request(first, { method: "PUT" });
      return [copy.url, copy.method, second.method, await copy.text(), await second.text(), [...second.headers]]; }`,
    js`new Request("http://x", { body: "a" })`,
    js`{ const blob = new Blob(["é", new Uint8Array([97]), new Blob(["b"])]); return [blob.size, await blob.slice(-2).text(), "" + blob]; }`,
    js`{ const form = new FormData(); form.append("a", "1\n2"); form.append("f", new Blob(["x"], { type: "text/csv" }), "é.csv");
      const response = new Response(form), boundary = response.headers.get("content-type").split("=")[1];
      return [form.get("f").name, (await response.text()).replaceAll(boundary, "B").trim()]; }`,
  ]));

Deno.test("the small globals behave as in Deno", () =>
  assertSameAsDeno([
    js`{ const seen = []; queueMicrotask(() => seen.push(2)); seen.push(1); await 0; return seen; }`,
    js`Array.fromAsync((async function* () { yield 1; yield 2; })(), async (n, index) => n * 10 + index)`,
    js`[await Array.fromAsync([Promise.resolve(1)]), await Array.fromAsync({ length: 1, 0: 5 })]`,
    js`[self === globalThis, performance.now() <= performance.now(), Object.keys(Array.prototype)]`,
    js`new WeakRef(1)`,
  ]));

Deno.test("a weak reference never shows the collector at work", () =>
  assertValues([
    [js`var collected = 0, registry = new FinalizationRegistry(() => collected++); registry.register({}, 1); 0`, 0],
    [js`var ref = new WeakRef({ a: 1 }); 0`, 0],
    [js`[ref.deref().a, collected]`, [1, 0]],
  ]));

Deno.test("the globals work after a snippet has taken the names they use", () =>
  assertValues([
    [js`var URLSearchParams = 1, TextEncoder = 2, Headers = 3, Map = 4, JSON = 5; 0`, 0],
    [js`[new URL("http://x/?a=1").searchParams.get("a"), (await Response.json(1).bytes()).length]`, ["1", 1]],
  ]));
