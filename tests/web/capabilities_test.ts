import assert from "node:assert/strict";
import { browserTest, buildEntry } from "../support/browser.ts";
import { redirect, serve } from "../support/world.ts";

browserTest(
  "in a minified browser build, files work, and requests carry no cookies and follow no hidden hop",
  async (page) => {
    const built = await buildEntry("web/mod.ts"), cors = { "access-control-allow-origin": "*" };
    await using third = serve(() => new Response("third", { headers: cors }));
    await using other = serve(({ url }) =>
      url.pathname === "/hop"
        ? new Response(null, { status: 302, headers: { ...cors, location: third.url } })
        : new Response("export default 42", { headers: cors })
    );
    await using site = serve(async ({ url: { pathname } }) => {
      if (pathname === "/in" || pathname === "/out") return redirect(pathname === "/in" ? "/" : third.url);
      const script = await Deno.readFile(built + pathname).catch(() => undefined);
      if (script) return new Response(script, { headers: { "content-type": "text/javascript" } });
      return new Response("<h1>Home</h1>", { headers: { "content-type": "text/html", "set-cookie": "visitor=1" } });
    });
    await page.goto(site.url);
    await page.evaluate(async (get) => {
      const { openAgent } = await import("/entry.js");
      globalThis.agent = await openAgent({ grants: { get, read: ["."], write: ["out"] } });
    }, [site.host, other.host]);
    const run = (code) => page.evaluate((code) => agent.eval(code).then(({ value, error }) => value ?? error), code);

    assert.deepEqual(await run('await fs.write("out/a.xlsx", [{ a: 1 }]); fs.table("/out/a.xlsx")'), [{ a: 1 }]);
    assert.equal(
      await run('await fs.write("out/b", "x\\ny"); var s = ""; for await (const l of fs.lines("out/b")) s += l; s'),
      "xy",
    );
    assert.equal((await run('fs.write("out-old/a", "x")')).code, "not_granted");
    assert.equal((await run('fs.read("../secrets.json")')).code, "forbidden");
    assert.match(await run("help(fs.table)"), /^fs\.table/);
    assert.equal(await run(`(await import("${other.url}/m.js")).default`), 42);

    assert.equal(await run('web.read("/in")'), "# Home");
    assert.equal(site.requests.find(({ url }) => url.pathname === "/in").headers.cookie, undefined);
    assert.match((await run(`fetch("${other.url}/hop")`)).message, /a browser hides where to/);
    assert.equal((await run('fetch("/out")')).code, "network");
    assert.equal(third.requests.length, 0);
  },
);
