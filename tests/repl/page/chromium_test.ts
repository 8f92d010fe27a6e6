import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { chromium } from "playwright-core";
import { errorOf, ramAgent, tempFolder, until, valueOf } from "../../support/agent.ts";
import { findChromium, findHeadless } from "../../support/browser.ts";
import { lambkin, ROOT, spawnLambkin } from "../../support/cli.ts";
import { serveModel } from "../../support/model_server.ts";
import { html, ORDERS, PASSWORD, redirect, serveShop, serveSite } from "../../support/shop.ts";
import { serve } from "../../support/world.ts";

const browser = findHeadless();
const test = (name, fn) =>
  Deno.test({
    name,
    fn,
    ignore: !browser && Deno.env.get("CI") !== "true",
    sanitizeOps: false,
    sanitizeResources: false,
  });
const env = { LAMBKIN_BROWSER: browser ?? "", LAMBKIN_HEADLESS: "1" };
for (const [name, value] of Object.entries(env)) Deno.env.set(name, value);

const SKILL = `/** The open orders of a customer, from the shop's site. */
async function openOrders(site, customer) {
  if ((await page.open(site)).includes("Log in")) {
    await page.type("User", "ann");
    await page.type("Password", secret("SHOP_PASSWORD"));
    await page.click("Log in");
  }
  await page.type("Customer", customer);
  await page.type("Status", "open");
  const rows = await page.table();
  while (!(await page.scan("Next")).includes("disabled")) {
    await page.click("Next");
    rows.push(...await page.table());
  }
  return rows;
}`;

test("a job on a site, saved as a skill, runs again without a model, and the login lasts", async () => {
  using home = tempFolder();
  await using shop = serveShop();
  await using model = serveModel([{ code: `${SKILL}\n(await openOrders("${shop.url}", "Acme")).length` }, "Done."]);
  const flags = [`--allow-net=${shop.host}`, `--allow-page=${shop.host}`, `--secret=SHOP_PASSWORD@${shop.host}`];
  const withWindows = { LAMBKIN_BROWSER: findChromium() };
  const run = (...args) =>
    lambkin([...args, ...flags], { home: home.path, env: { ...env, ...withWindows, SHOP_PASSWORD: PASSWORD } });
  const open = (customer) => ORDERS.filter((order) => order.Customer === customer && order.Status === "open");

  const taught = await run("Collect Acme's open orders", "--model=scripted", `--base-url=${model.baseUrl}`);
  assert.match(model.requests[1].messages.at(-1).content, new RegExp(`\\b${open("Acme").length}\\b`), taught.stderr);
  assert.ok(!Deno.readTextFileSync(`${home.path}/sessions/main/transcript.jsonl`).includes(PASSWORD));

  const again = await run("run", "openOrders", shop.url, "Cobalt");
  assert.deepEqual(JSON.parse(again.stdout || "null"), open("Cobalt"), again.stderr);
  assert.equal(shop.requests.filter((one) => one === "POST /login").length, 1);
  assert.equal(model.requests.length, 2);
});

test("cookies kept in format 1 still log in", async () => {
  using home = tempFolder();
  await using shop = serveShop();
  cpSync(`${ROOT}tests/fixtures/browser_v1`, home.path, { recursive: true });
  await using agent = await ramAgent({ home: home.path, grants: { get: [shop.host] } });
  assert.match(await valueOf(agent, `page.open("${shop.url}")`), /# Orders/);
});

test("every kind of navigation needs the grant, whatever caused it", async () => {
  await using other = serveSite(() => html("Elsewhere"));
  await using site = serveSite(({ pathname }) =>
    pathname === "/away" ? redirect(other.url) : pathname === "/near" ? html("Near by") : html(`
      <a href="${other.url}">Link</a> <a href=/away>Redirect</a> <a href=/away target=_blank>Tab</a>
      <button onclick="location = '${other.url}'">Script</button> <button onclick="window.open('${other.url}')">Window</button>
      <button onclick="setTimeout(() => location = '${other.url}', 1500)">Later</button> <a href=/near target=_blank>Near</a>
      <form method=post><button>Post</button></form><iframe src="${other.url}"></iframe>`)
  );
  await using agent = await ramAgent({ save: false, grants: { get: [site.host], page: [site.host] } });
  for (const url of [other.url, `${site.url}/away`]) {
    assert.equal((await errorOf(agent, `page.open("${url}")`)).code, "not_granted");
  }
  assert.equal((await errorOf(agent, 'page.open("file:///no/such/file")')).code, "bad_argument");
  await valueOf(agent, `page.open("${site.url}")`);
  assert.match(agent.runtime.session.path.at(-1).notes.join(), /frame was kept from going/);
  for (const name of ["Link", "Redirect", "Tab", "Script", "Window"]) {
    assert.match(
      (await errorOf(agent, `page.click("${name}")`)).message,
      new RegExp(`--allow-get=${other.host}`),
      name,
    );
  }
  assert.match((await errorOf(agent, 'page.click("Post")')).message, new RegExp(`--allow-net=${site.host}`));
  const from = agent.runtime.session.path.length;
  await agent.eval('page.click("Later")');
  await until(async () =>
    await agent.eval("page.scan()") &&
    /page was kept from|Not granted/.test(JSON.stringify(agent.runtime.session.path.slice(from)))
  );
  assert.deepEqual(other.requests, []);
  assert.ok(!site.requests.includes("POST /"));

  assert.match(await valueOf(agent, 'page.click("Near")'), /Near by/);
  agent.runtime.gate.grant({ kind: "get", resource: other.host });
  assert.match(await valueOf(agent, 'await page.open("/"); page.click("Redirect")'), /Elsewhere/);
});

test("acting is asked about by name, page.eval apart, and a secret is typed on its own host only", async () => {
  await using site = serveSite(() =>
    html(
      `<title>Home</title><input aria-label=Code><button onclick="confirm('Sure?') && this.after('Gone')">Delete</button>`,
    )
  );
  const asked = [], user = { approve: ({ summary, risk }) => (asked.push([risk, summary]), "session") };
  const secrets = {
    NEAR: { value: "near-value", hosts: [site.host] },
    FAR: { value: "far-value", hosts: ["example.test"] },
  };
  await using agent = await ramAgent({ save: false, user, secrets, grants: { get: [site.host] } });
  assert.equal((await errorOf(agent, "page.scan()")).code, "no_page");
  await valueOf(agent, `page.open("${site.url}")`);
  assert.match(await valueOf(agent, 'page.click("e2")'), /\+ .*Gone/);
  assert.match(agent.runtime.session.path.at(-1).notes.join(), /"Sure\?" and got OK/);
  assert.match(await valueOf(agent, 'page.type("e1", secret("NEAR"))'), /Code = •••/);
  assert.equal((await errorOf(agent, 'page.type("e1", secret("FAR"))')).code, "secret_host");
  assert.deepEqual(await valueOf(agent, 'page.eval("const a = await Promise.resolve(1); [a, document.title]")'), [
    1,
    "Home",
  ]);
  assert.equal(await valueOf(agent, "page.eval(async (n) => document.querySelector('input').value.length + n, 1)"), 11);
  assert.match((await errorOf(agent, 'page.eval("nothing()")')).message, /nothing is not defined/);
  assert.deepEqual(asked.map(([risk]) => risk), ["write", "dangerous"]);
  assert.equal(asked[0][1], `click the button "Delete" on ${site.url}/`);

  await valueOf(agent, 'page.open("/again")');
  assert.equal((await errorOf(agent, 'page.click("e2")')).code, "stale_ref");
});

test("after a page has frozen, page.open starts afresh", async () => {
  await using site = serveSite(() =>
    html(`<button onclick="navigator.sendBeacon('/frozen'); for (;;);">Freeze</button>`)
  );
  await using agent = await ramAgent({ save: false, grants: { get: [site.host], page: [site.host] } });
  const frozen = errorOf(agent, `await page.open("${site.url}"); page.click("Freeze")`);
  await until(() => site.requests.includes("POST /frozen"));
  agent.runtime.cancel();
  await frozen;
  assert.match(await valueOf(agent, `page.open("${site.url}")`), /Freeze/);
});

test("it attaches to a running browser, has its logins, and leaves the user's tabs alone", async () => {
  using profile = tempFolder();
  await using shop = serveShop(), other = serveSite(() => html("Mine"));
  await using context = await chromium.launchPersistentContext(profile.path, {
    executablePath: findChromium(),
    args: ["--remote-debugging-port=0"],
  });
  await context.addCookies([{ name: "visit", value: "1", url: shop.url }]);
  const portFile = () => Deno.readTextFile(`${profile.path}/DevToolsActivePort`).catch(() => "");
  const [, port] = await until(async () => /^(\d+)\n/.exec(await portFile()));
  Deno.env.set("LAMBKIN_BROWSER", `http://127.0.0.1:${port}`);
  try {
    await using agent = await ramAgent({ grants: { get: [shop.host] } });
    assert.match(await valueOf(agent, `page.open("${shop.url}")`), /A-1000 \| Acme \| paid/);
    assert.match((await errorOf(agent, 'page.click("Next")')).message, /--allow-page=/);
    await context.pages()[0].goto(other.url);
  } finally {
    Deno.env.set("LAMBKIN_BROWSER", browser);
  }
  await until(() => context.pages().length === 1);
  assert.equal(await context.pages()[0].textContent("body"), "Mine");
});

test("the browser is one Lambkin's at a time, and does not outlive it when it is killed", async () => {
  using home = tempFolder();
  await using site = serveSite(() => html("Hello"));
  const open = `console.log(await page.open("${site.url}"))`, options = { home: home.path, env };
  await using running = spawnLambkin([
    "eval",
    `${open}; await page.eval("for (;;);")`,
    "--allow-get",
    "--allow-page",
    "--json",
  ], options);
  await until(() => running.stdout.includes("run code in"));
  assert.match((await lambkin(["eval", open, "--allow-get"], options)).stderr, /Another Lambkin is using/);
  const browsers = () =>
    new TextDecoder().decode(new Deno.Command("ps", { args: ["axww"] }).outputSync().stdout).includes(
      `${home.path}/browser`,
    );
  assert.ok(browsers());
  running.kill();
  await until(() => !browsers());
  assert.match((await lambkin(["eval", open, "--allow-get"], options)).stdout, /Hello/);
});

test("a navigation waits for the user's answer, and once is enough for the redirects of its host", async () => {
  await using shop = serveShop();
  const asked = [];
  async function approve({ access }) {
    const sent = shop.requests.length;
    await new Promise((resolve) => setTimeout(resolve, 600));
    assert.ok(!shop.requests.slice(sent).includes("POST /login"));
    asked.push(access.map(({ kind }) => kind).join());
    return "once";
  }
  await using agent = await ramAgent({ save: false, user: { approve } });
  const scan = await valueOf(
    agent,
    `await page.open("${shop.url}"); page.type("Password", "${PASSWORD}", {enter: true})`,
  );
  assert.match(scan, /A-1000/);
  assert.deepEqual(asked, ["get", "page", "net"]);
  assert.ok(!agent.runtime.session.path.some(({ summary }) => summary?.includes(PASSWORD)));
});

test("a page that was fetched ahead is not read without its grant", async () => {
  await using other = serveSite(() => html("Elsewhere"));
  const rules = `<script type=speculationrules>{"prefetch": [{"urls": ["${other.url}/"]}]}</script>`;
  await using site = serveSite(() => html(`${rules}<button onclick="location = '${other.url}/'">Go</button>`));
  await using agent = await ramAgent({ save: false, grants: { get: [site.host], page: [site.host] } });
  await valueOf(agent, `page.open("${site.url}")`);
  assert.equal((await errorOf(agent, 'page.click("Go")')).code, "not_granted");
  assert.doesNotMatch(await valueOf(agent, "page.scan()"), /Elsewhere/);
});

test("a screenshot is a PNG of the window, and shows no secret", async () => {
  using home = tempFolder();
  await using site = serve(({ url }) =>
    html(url.pathname === "/key" ? `Your key: ${PASSWORD}` : '<input aria-label="Key">')
  );
  const secrets = {
    A: { value: PASSWORD, hosts: [site.host] },
    B: { value: "x".repeat(PASSWORD.length), hosts: [site.host] },
  };
  await using agent = await ramAgent({ home: home.path, secrets, grants: { get: [site.host], page: [site.host] } });
  const after = (code) => valueOf(agent, `${code}; String.fromCharCode(...await page.screenshot())`);
  const empty = await after(`await page.open("${site.url}")`);
  const typed = await after('await page.type("Key", secret("A"))');
  assert.match(empty, /^.PNG/);
  assert.notEqual(typed, empty);
  assert.equal(await after('await page.type("Key", secret("B"))'), typed);
  assert.equal((await errorOf(agent, `await page.open("${site.url}/key"); page.screenshot()`)).code, "forbidden");
});
