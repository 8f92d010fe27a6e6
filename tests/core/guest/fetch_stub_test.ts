import { fetchStub } from "../../../core/guest/web/fetch_stub.ts";
import { assertValues } from "./compare.ts";

/** `get` is the stub, over a host that keeps the last request in `sent` and answers with `reply`. */
const SETUP: [string, number] = [
  `var sent, reply = {}, get = (${fetchStub})(async (request) => {
    sent = request;
    return { url: "http://x/b", status: 200, statusText: "OK", redirected: false, headers: [], body: "", ...await reply };
  }, host);
  var failure = (promise) => promise.then(() => "none", (error) => error.name + ": " + error.message); 0`,
  0,
];

Deno.test("fetch sends plain data, whatever form its arguments had", () =>
  assertValues([
    SETUP,
    [`await get("/a"); sent`, { url: "/a", method: "GET", headers: [], redirect: "follow" }],
    [
      `await get(new URL("http://x/a"), { method: "post", body: new URLSearchParams({ a: "é" }), redirect: "manual" }); sent`,
      {
        url: "http://x/a",
        method: "POST",
        headers: [["content-type", "application/x-www-form-urlencoded;charset=UTF-8"]],
        redirect: "manual",
        body: "a=%C3%A9",
      },
    ],
    [
      `await get(new Request("http://x", { method: "PUT", body: "é", headers: { "Content-Type": "a/b" } })); [sent.url, sent.body, sent.headers]`,
      ["http://x/", "é", [["content-type", "a/b"]]],
    ],
    [`await get("/", { method: "POST", body: new Blob([new Uint8Array([255, 0])]) }); [...sent.body]`, [255, 0]],
    [
      `var form = new FormData(); form.set("a", "1"); await get("/", { method: "POST", body: form });
      sent.body.startsWith("--" + sent.headers[0][1].split("boundary=")[1])`,
      true,
    ],
    [
      `failure(get("/", { method: "POST", body: { a: 1 } }))`,
      "TypeError: fetch: body must be text, bytes or a form; for JSON, pass JSON.stringify(value)",
    ],
  ]));

Deno.test("fetch gives a Response that says only what the server said", () =>
  assertValues([
    SETUP,
    [
      `reply = { status: 999, redirected: true, body: "\\ufeff[1]" }; var copy = (await get("/")).clone();
      [copy instanceof Response, copy.ok, copy.status, copy.url, copy.redirected, [...copy.headers], await copy.json()]`,
      [true, false, 999, "http://x/b", true, [], [1]],
    ],
    [`reply = { body: "\\ufeffa" }; [...await (await get("/")).bytes()]`, [239, 187, 191, 97]],
    [`reply = { status: 204 }; var empty = await get("/"); [empty.ok, await empty.text()]`, [true, ""]],
    [
      `reply = { body: new Uint8Array([255]), headers: [["Content-Type", "image/png"]] };
      var blob = await (await get("/")).blob(); [blob.type, blob.size]`,
      ["image/png", 1],
    ],
  ]));

Deno.test("fetch obeys its signal, and sends nothing once that has aborted", () =>
  assertValues([
    SETUP,
    [`[await failure(get("/", { signal: AbortSignal.abort() })), !sent]`, [
      "AbortError: The signal has been aborted",
      true,
    ]],
    [
      `reply = new Promise(() => {}); failure(get("/", { signal: AbortSignal.timeout(1) }))`,
      "TimeoutError: Signal timed out.",
    ],
  ]));
