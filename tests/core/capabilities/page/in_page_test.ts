import { getEncoding } from "js-tiktoken";
import assert from "node:assert/strict";
import { expressionOf } from "../../../../core/capabilities/page/in_page.ts";
import { changes, outline } from "../../../../core/capabilities/page/outline.ts";
import { browserTest, buildEntry, serveFiles } from "../../../support/browser.ts";
import { html, serveSite } from "../../../support/shop.ts";

async function send(page, command, input = {}) {
  const { value, failure } = await page.evaluate(expressionOf({ command, input, refs: 0 }));
  if (failure) throw Object.assign(new Error(failure.message), failure);
  return value;
}
const scan = async (page, view) => outline(await send(page, "snapshot"), view).split("\n").slice(1).join("\n");
const act = async (page, input) => send(page, "act", { ...input, approved: await send(page, "locate", input) });
async function show(page, body) {
  await using site = serveSite(({ pathname }) =>
    html(pathname === "/frame" ? "<p>Framed <button>Inner</button>" : body)
  );
  await page.goto(site.url);
}

browserTest("a scan has text, controls and values, through shadow roots and frames, and no password", async (page) => {
  await show(
    page,
    `<h2>Account</h2><p>Read the <a href=/terms>terms</a> <b>first</b>.</p>
    <div><label for=n>Name</label><input id=n value=Ann></div><div><input type=password placeholder=Pin value=hunter22></div>
    <div><select name=size><option>S<option selected>M</select></div>
    <div><label><input type=checkbox checked style="display:none"> Agree</label></div>
    <div><button disabled><svg width=9 height=9><title>Close</title></svg></button></div>
    <div style="cursor:pointer"><span>Card</span></div>
    <div><template shadowrootmode=open><p>Shadow <button><slot></slot></button></template>Slotted</div>
    <iframe src=/frame></iframe><table><tr><th>A<th>B<tr><td><div>1</div><td>2</table>`,
  );
  assert.equal(
    await scan(page),
    [
      "## Account",
      "Read the [e1 link: terms] first.",
      "[e2 textbox: Name = Ann]",
      "[e3 password: Pin = •••]",
      "[e4 select: size = M (of S / M)]",
      "[e5 checkbox: Agree (checked)]",
      "[e6 button: Close (disabled)]",
      "[e7 clickable: Card]",
      "Shadow [e8 button: Slotted]",
      "Framed [e9 button: Inner]",
      "A | B",
      "1 | 2",
    ].join("\n"),
  );
  await page.evaluate("document.querySelector('[type=password]').type = 'text'");
  await act(page, { target: "Agree" });
  assert.match(await scan(page), /Pin = •••.*Agree\]/s);
});

browserTest("what is hidden or covered is left out, and what scrolling reveals is not", async (page) => {
  const hidden = [
    "display:none",
    "visibility:hidden",
    "opacity:0",
    "font-size:0",
    "height:0;overflow:hidden",
    "position:absolute;left:-9999px",
    "position:absolute;width:1px;height:1px;overflow:hidden",
    "position:fixed;left:100vw",
    "content-visibility:hidden",
  ];
  await show(
    page,
    `<header style="position:fixed;top:0;left:0;right:0;height:40px;background:white">Bar</header><p>Under the bar</p>
    ${hidden.map((style) => `<div style="${style}">SECRET ${style}</div>`).join("")}
    <details><summary>More</summary>SECRET</details><input type=hidden value=SECRET><dialog>SECRET</dialog>
    <lambkin-agent><button id=approve>SECRET</button></lambkin-agent>
    <div style="position:relative"><button id=under>SECRET</button><div style="position:absolute;inset:0;background:red">Lid</div></div>
    <div style="position:relative">Behind glass<div style="position:absolute;inset:0"></div></div>
    <p style="margin-top:3000px">Far down <button>Deep</button></p>
    <div id=veil hidden style="position:fixed;inset:0;background:#0008"><p style="background:white">Cookies? <button>Accept</button></div>`,
  );
  assert.equal(
    await scan(page),
    "Bar\nUnder the bar\n[e1 button: More]\nLid\nBehind glass\nFar down [e2 button: Deep]",
  );
  await assert.rejects(act(page, { target: "#under" }), { code: "covered" });
  await assert.rejects(act(page, { target: "#approve" }), { code: "no_target" });
  await page.evaluate("veil.hidden = false");
  assert.equal(await scan(page), "Cookies? [e3 button: Accept]");
  await assert.rejects(act(page, { target: "e2" }), { code: "covered" });
  await page.evaluate(
    "veil.hidden = true; document.querySelector('dialog').textContent = 'Modal'; document.querySelector('dialog').showModal()",
  );
  assert.equal(await scan(page), "Modal");
});

browserTest("an app that fills the window with a fixed layout is not taken for a cover", async (page) => {
  await show(
    page,
    `<div style="position:fixed;inset:0;z-index:-1;background:beige"></div><p style="margin-top:2000px">Low</p>`,
  );
  assert.equal(await scan(page), "Low");
  await show(
    page,
    `<div style="position:fixed;inset:0;overflow:auto;background:white"><p>High<p style="margin-top:2000px">Low</div>`,
  );
  assert.equal(await scan(page), "High\nLow");
});

browserTest(
  "a heavy page is folded to under a tenth of its tokens, and all of it can still be reached",
  async (page) => {
    const many = (n, item) => Array.from({ length: n }, (_, i) => item(i)).join("");
    const body = `<nav><ul>${
      many(60, (i) => `<li class="nav-item"><a class="nav-link" href="/c/${i}">Category ${i}</a></li>`)
    }</ul></nav>
    <main>${
      many(
        500,
        (i) =>
          `<div class="card col-md-4"><h3>Product ${i}</h3><p class=price>$${i}.99</p><button class="btn">Add</button></div>`,
      )
    }</main>
    ${many(40, (i) => `<p>Paragraph ${i} ${"of small print ".repeat(30)}</p>`)}<a href=/2>Next page</a>`;
    await show(page, body);
    const text = await scan(page),
      encoding = getEncoding("o200k_base"),
      tokens = (text) => encoding.encode(text).length;
    assert.ok(text.length <= 3500 && tokens(text) < tokens(body) / 10, text);
    assert.match(text, /Category 0.*more like these.*Product 0.*more like these.*more lines.*Next page/s);
    const [, shown, from] = /Product (\d+)\n.*\n.*\n… \d+ more like these: page.scan\(\{from: (\d+)/.exec(text);
    assert.match(await scan(page, { from: Number(from) }), new RegExp(`^### Product ${Number(shown) + 1}\n`));
    assert.match(await scan(page, { find: "product 377" }), /^\d+: ### Product 377$/);
    assert.match(await scan(page, { chars: 1e6 }), /Product 499/);
  },
);

browserTest(
  "a ref goes stale with its control, a name must fit one control, and an action gives what changed",
  async (page) => {
    await show(
      page,
      `<p>Same</p><div><button onclick="this.remove(); note.textContent = 'Removed'">Remove</button></div><p id=note>Here</p>
    <button id=reused>Delete order 1</button><button>Edit</button><button>Edit</button><input type=date aria-label=Day>`,
    );
    const before = await send(page, "snapshot");
    await act(page, { target: "e1" });
    assert.equal(changes(before, await send(page, "snapshot")), "− [e1 button: Remove]\n− Here\n+ Removed");
    await assert.rejects(act(page, { target: "e1" }), { code: "stale_ref" });
    await page.evaluate("reused.textContent = 'Delete order 2'");
    await assert.rejects(act(page, { target: "e2" }), { code: "stale_ref" });
    await assert.rejects(act(page, { target: "Edit" }), { code: "ambiguous", message: /e3 Edit, e4 Edit/ });
    await assert.rejects(act(page, { target: "Day", text: "31/01/2027" }), { message: /2027-01-31/ });
  },
);

browserTest("a table is read whole, with spans, two rows of headings and hidden rows", async (page) => {
  await show(
    page,
    `<table><thead><tr><th rowspan=2>Name<th colspan=2>Sales<tr><th>Q1<th>Q2</thead>
    <tr><th rowspan=2>Ann<td>1<td><input value=2><tr><td>3<td>4<tr hidden><td>x<td>x<td>x<tfoot><tr><td>Total<td>4<td>6</table>`,
  );
  assert.deepEqual(await send(page, "tables"), [{
    header: ["Name", "Sales Q1", "Sales Q2"],
    rows: [["Ann", "1", "2"], ["Ann", "3", "4"]],
  }]);
});

browserTest("typing reaches the state of controlled inputs in React and in Preact", async (page) => {
  const folder = await buildEntry("tests/core/capabilities/page/frameworks.js");
  await using site = serveFiles(folder, {
    files: { "index.html": "<!doctype html><body><script type=module src=entry.js></script>" },
  });
  await page.goto(site.url);
  for (const name of ["react", "preact"]) {
    await page.waitForSelector(`#${name}`);
    await act(page, { target: `${name} note`, text: "two\nlines" });
    await act(page, { target: `${name} size`, text: "large" });
    await act(page, { target: `${name} agreed` });
    await act(page, { target: `${name} text`, text: "new", enter: true });
    await page.waitForSelector(`#${name}:has-text('"sent":"new"')`);
    assert.deepEqual(JSON.parse(await page.textContent(`#${name}`)), {
      text: "new",
      note: "two\nlines",
      size: "L",
      agreed: true,
      sent: "new",
    });
  }
});

browserTest("examples among prose are not taken for a list, nor a wrapper for a second control", async (page) => {
  const examples = "<p>Prose</p><div class=code><pre>a\nb</pre></div>".repeat(40);
  await show(page, `${examples}<div style="cursor:pointer"><a href=#x>Go</a></div>`);
  assert.equal((await scan(page)).match(/^a\nb$/gm).length, 40);
  assert.equal((await send(page, "locate", { target: "Go" })).role, "link");
});
