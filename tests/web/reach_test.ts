import assert from "node:assert/strict";
import { browserTest, buildEntry, serveFiles } from "../support/browser.ts";
import { serveCurrent } from "../support/mcp.ts";
import { html, serveSite } from "../support/shop.ts";

let built;

/** Gives a function that evaluates in an agent within the page. */
async function agentIn(page, options) {
  await page.evaluate(async (options) => globalThis.agent = await (await import("/entry.js")).open(options), options);
  return (code) => page.evaluate((code) => agent.eval(code).then(({ value, error }) => value ?? error), code);
}
const serve = async (body) =>
  serveFiles(await (built ??= buildEntry("tests/web/reach_entry.js")), {
    files: { "index.html": `<!doctype html>${body}` },
  });

browserTest("in a minified build, page.* acts on the host page, within its grants", async (page) => {
  await using other = serveSite(() => html("Elsewhere"));
  await using site = await serve(
    `<title>Host</title><p><input placeholder=Name oninput="out.textContent = 'Hello ' + value"><p id=out></p>
    <a href=/next>Next</a> <a href="${other.url}" target=_blank>Away</a> <button onclick="location = '${other.url}'">Script</button>
    <lambkin-agent><button>Allow</button></lambkin-agent>`,
  );
  await page.goto(site.url);

  let run = await agentIn(page, {});
  assert.match(await run("page.scan()"), /^Host — .*\n\[e1 textbox: Name\]\n.*Script\]$/);
  assert.equal((await run('page.type("e1", "Ann")')).code, "not_granted");
  assert.equal(await run("typeof page.eval"), "undefined");

  run = await agentIn(page, { grants: { page: [site.url] }, evaluate: true });
  assert.match(await run('page.type("Name", "Ann")'), /\+ Hello Ann/);
  assert.equal(await run('page.eval("document.title")'), "Host");
  assert.equal((await run('page.click("Allow")')).code, "no_target");
  for (const name of ["Away", "Script"]) assert.equal((await run(`page.click("${name}")`)).code, "not_granted");
  await run('await page.click("Next"); await page.open("/third")');
  assert.deepEqual(await page.evaluate("agent.wanted"), [`${site.url}next`, `${site.url}third`]);
  assert.deepEqual(other.requests, []);

  await page.click("text=Next");
  await page.waitForURL(`${site.url}next`);
});

browserTest("a browser reaches an MCP server over HTTP with a secret, and loads the client only then", async (page) => {
  await using server = serveCurrent("browser-key-123"), site = await serve("");
  await page.goto(site.url);
  const run = await agentIn(page, {
    mcpConfig: {
      mcpServers: { far: { url: server.url, headers: { Authorization: "Bearer ${KEY}" } }, near: { command: "true" } },
    },
    secrets: { KEY: { value: "browser-key-123", hosts: ["127.0.0.1"] } },
    grants: { mcp: true },
  });
  const loaded = () => site.requests.some((path) => path.includes("/server-"));
  assert.deepEqual([await run("1"), loaded()], [1, false]);
  assert.deepEqual([await run("mcp.far.countTo({n: 2})"), loaded()], [[1, 2], true]);
  assert.equal(await run("mcp.far.whoami()"), "You are lambkin-secret-KEY-placeholder");
  assert.match((await run("mcp.near.any()")).message, /browser reaches only servers with a "url"/);
});
