import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Session } from "../../../memory/transcript/session.ts";
import { fit } from "../../../repl/chat/messages.ts";
import { diskStore } from "../../../repl/host/disk_store.ts";
import { svgToPng } from "../../../repl/host/svg_to_png.ts";
import { until } from "../../support/basics.ts";
import { chatWorld } from "../../support/chat.ts";
import { jsonLines, lambkin } from "../../support/cli.ts";
import { OWNER, STRANGER, TOKEN } from "../../support/telegram.ts";
import { serve } from "../../support/world.ts";

const lastRequest = ({ model }) => JSON.stringify(model.requests.at(-1).messages);

Deno.test("only the owner is heard; words, files and photos go in, and answers, tables, charts and files come out", async () => {
  await using world = chatWorld({ addUp: "(a, b) => a + b" });
  const { telegram, script, model } = world;
  const code = await world.setUp();
  const group = { chat: { id: -5, type: "group" } };
  telegram.write("/start 000000000000", { from: STRANGER });
  telegram.write(code, { from: STRANGER, ...group });
  assert.match(await world.ask(code), /^Paired/);
  telegram.write(code, { from: STRANGER });
  telegram.write("Hello", { from: STRANGER });
  telegram.write("Hello", group);
  assert.equal(await world.ask("/add_up 2 3.5"), "5.5");
  assert.ok(telegram.calls.some(({ commands }) => commands?.some(({ command }) => command === "add_up")));
  assert.equal(model.requests.length, 0);
  assert.equal((await lambkin(["telegram"], world.where)).stderr.includes("is running for this home"), true);

  const huge = telegram.file("huge.csv", "x", 21 * 2 ** 20);
  assert.match(await world.ask(undefined, { document: huge }), /over the 20 MB/);
  const document = telegram.file("../sales.csv", "region,amount\nnorth,5\nsouth,7\n");
  assert.match(await world.ask(undefined, { document }), /What shall I do/);
  script.push({
    code: `const [file] = await fs.list("lambkin-chat/*/*.csv"); const rows = await fs.table(file);
      show(rows); show(Array.from({length: 30}, (_, n) => ({n})));
      await show.chart({type: "bar", data: rows, x: "region", y: "amount"});
      await fs.write("lambkin-chat/my total.txt", "12 ${TOKEN}")`,
  }, "**South** leads. Ask @admin, [here](https://example.com/x), or send /undo <b>now</b>.");
  telegram.fail("sendMessage", 429, "Too Many Requests: retry after 0", { retry_after: 0 });
  telegram.fail("sendMessage", 502, "Bad Gateway");
  assert.match(await world.ask("Chart it"), /north +5\nsouth +7$/);
  assert.match((await telegram.next()).text, /whole: 30 rows/);
  assert.equal(String((await telegram.next()).document.bytes).trim().split("\n").length, 31);
  assert.equal((await telegram.next()).photo.name, "chart.png");
  const { text, entities, parse_mode, link_preview_options } = await telegram.next();
  assert.equal(text, "South leads. Ask @admin, here (https://example.com/x), or send /undo <b>now</b>.");
  assert.deepEqual(entities.map(({ offset, length }) => text.slice(offset, offset + length)), ["@admin", "/undo"]);
  assert.deepEqual([parse_mode, link_preview_options], [undefined, { is_disabled: true }]);
  const { name, bytes } = (await telegram.next()).document;
  assert.deepEqual([name, String(bytes)], ["my_total.txt", "12 [hidden]"]);
  assert.match(await world.ask("/undo"), /put back[^]*my total\.txt/);
  assert.throws(() => Deno.statSync(`${world.folder.path}/lambkin-chat/my total.txt`));

  assert.match(await world.ask("/new"), /new conversation/);
  const png = await svgToPng('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', 1);
  const long = Array.from({ length: 1000 }, (_, n) => String(n).replace(/\d/g, (digit) => "abcdefghij"[digit]) + "ish");
  script.push(long.join(" "));
  telegram.write(undefined, { photo: [telegram.file(undefined, png)], media_group_id: "a", caption: "Compare" });
  const first = await world.ask(undefined, { photo: [telegram.file(undefined, png)], media_group_id: "a" });
  assert.equal(`${first} ${(await telegram.next()).text}`, long.join(" "));
  assert.equal(lastRequest(world).match(/data:image/g).length, 2);
  assert.doesNotMatch(lastRequest(world), /Chart it/);
  assert.deepEqual([...new Set(telegram.sent.map(({ chat }) => chat.id))], [OWNER]);
});

Deno.test("an approval shows the call, outlasts a kill and works once; no update is handled twice", async () => {
  await using world = chatWorld();
  const { telegram, script, model } = world;
  await using shop = serve(({ body }) => body === "hang" ? new Promise(() => {}) : new Response("ordered"));
  const post = (body) => ({ code: `await fetch("${shop.url}/order", {method: "POST", body: "${body}"})` });
  await world.pair();
  script.push(post("one lamp"));
  assert.match(await world.ask("Order a lamp"), /POST http:.*\/order\n[^]*one lamp/);
  const approval = telegram.sent.at(-1);
  assert.match(await world.ask("yes"), /Only a button/);
  await world.kill();

  telegram.repeatUpdates();
  telegram.press(approval, "Refuse", STRANGER);
  telegram.press(approval, "Allow");
  telegram.press(approval, "Allow");
  script.push({ hang: true });
  world.start(`--allow-net=${shop.host}`);
  await until(() => model.requests.length === 2);
  await world.kill();
  telegram.repeatUpdates();
  script.push("Ordered.");
  world.start(`--allow-net=${shop.host}`);
  assert.equal((await telegram.next()).text, "Ordered.");
  assert.match((await telegram.next()).text, /no longer waiting/);
  assert.equal(approval.reply_markup, undefined);
  assert.equal(shop.requests.length, 1);

  script.push(post("hang"));
  telegram.write("Another");
  await until(() => shop.requests.length === 2);
  await world.kill();
  world.start();
  assert.match((await telegram.next()).text, /may or may not have happened[^]*hang/);
  assert.match((await telegram.next()).text, /\/retry.*\/skip/);
  script.push("Taken as done.");
  assert.equal(await world.ask("/skip"), "Taken as done.");
  assert.equal(shop.requests.length, 2);
  assert.equal(lastRequest(world).match(/Another/g).length, 1);
});

Deno.test("/stop ends a turn or a skill, words answer a question, and /keep shows code with effects first", async () => {
  await using shop = serve(({ method }) => method === "GET" ? new Promise(() => {}) : new Response("ok"));
  await using world = chatWorld({ slow: `() => fetch("${shop.url}")` });
  const { telegram, script, model } = world;
  await world.pair(`--allow-net=${shop.host}`);
  script.push({ hang: true });
  telegram.write("Think");
  telegram.write("And then this");
  await until(() => model.requests.length);
  assert.equal(await world.ask("/stop"), "Stopped.");
  telegram.write("/slow");
  await until(() => shop.requests.length);
  assert.equal(await world.ask("/stop"), "Stopped.");
  assert.equal(await world.ask("/stop"), "Nothing is running.");
  assert.equal(model.requests.length, 1);

  script.push({ code: 'await ask("Which colour?", ["red", "blue"])' }, "Noted.", "Second.");
  telegram.write("Choose");
  assert.match(await world.ask("Sent before the question"), /^Which colour\?/);
  assert.equal(await world.ask("green"), "Noted.");
  assert.match(model.requests[2].messages.at(-1).content, /green/);
  assert.equal((await telegram.next()).text, "Second.");

  const ping = `await (await fetch("${shop.url}", {method: "POST", body: "ping"})).text()`;
  script.push({ code: ping }, "It said ok.");
  assert.equal(await world.ask("Ping the shop"), "It said ok.");
  script.push({ code: `/** Pings. */ async function pingShop() { return ${ping} }\nawait pingShop()` }, "Done.");
  assert.match(await world.ask("/keep pingShop"), /function pingShop[^]*Keep it\?/);
  const offer = telegram.sent.at(-1);
  assert.match(await world.ask("/ping_shop"), /There is no/);
  await telegram.next();
  telegram.press(offer, "Keep it");
  assert.match((await telegram.next()).text, /\/ping_shop runs pingShop\(\)/);
  assert.equal(await world.ask("/ping_shop"), "ok");

  await lambkin(["eval", 'await ask("Go?") + "!"', "--ask-later", "--notify=telegram"], world.where);
  const asked = await telegram.next();
  const held = await Session.open(diskStore(world.home.path), "main");
  telegram.press(asked, "yes");
  assert.match((await telegram.next()).text, /open elsewhere/);
  await held.close();
  const { reply_markup } = await telegram.next();
  assert.equal(await world.ask("--later", { reply_to_message: { reply_markup } }), "--later!");

  telegram.fail("getUpdates", 409, "Conflict: terminated by other getUpdates request");
  telegram.write("Hello", { from: STRANGER });
  const { code, stderr } = await world.bot.done;
  assert.equal(code, 1);
  assert.match(stderr, /Stop the other program/);
  assert.ok(!stderr.includes(TOKEN));
});

Deno.test("text is split within the limit, whole and well formed, with the buttons last", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "😀", " ", "\n", "é"), maxLength: 60, size: "max" });
  const buttons = [{ label: "Yes", data: "1" }];
  const squeezed = (text) => text.replace(/\s/g, "");
  await fc.assert(
    fc.property(fc.array(text, { maxLength: 4 }), (texts) => {
      const parts = ["?", ...texts].map((text) => ({ text }));
      const messages = fit({ parts, buttons }, { messageChars: 64, uploadBytes: 1000 });
      const sent = messages.map(({ parts }) => parts?.map(({ text }) => text).join("\n\n"));
      assert.deepEqual(messages.flatMap((message) => message.buttons ?? []), messages.at(-1).buttons);
      const whole = messages[0].bytes ? new TextDecoder().decode(messages[0].bytes) : sent.join("");
      assert.equal(squeezed(whole), squeezed(`?${texts.join("")}`));
      if (!messages[0].bytes) assert.ok(sent.every((text) => text.trim() && text.length <= 64 && text.isWellFormed()));
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a question of the chat that is answered in a terminal goes on under the chat's settings", async () => {
  await using world = chatWorld();
  await world.pair();
  world.script.push({ code: 'await ask("Save?"); await fs.write("lambkin-chat/a.txt", "a"); "saved"' }, "Saved.");
  assert.match(await world.ask("Save it"), /Save\?/);
  await world.kill();
  const [{ id }] = jsonLines((await lambkin(["pending", "--json"], world.where)).stdout).at(-1).value;
  assert.equal((await lambkin(["answer", id, "yes"], world.where)).stdout, "Saved.\n");
  assert.equal(Deno.readTextFileSync(`${world.where.cwd}/lambkin-chat/a.txt`), "a");
});

Deno.test("a question outlasts /new, and what was allowed for a step ends with it", async () => {
  await using world = chatWorld();
  const { telegram, script } = world;
  await using shop = serve(() => new Response("ordered"));
  const post = { code: `await fetch("${shop.url}/order", {method: "POST", body: "lamp"})` };
  await world.pair();
  script.push(post, "Ordered.", post, "Ordered again.");
  await world.ask("Order a lamp");
  telegram.press(telegram.sent.at(-1), "Allow, and its like for this step");
  assert.equal((await telegram.next()).text, "Ordered.");
  assert.match(await world.ask("Another"), /POST http/);
  const approval = telegram.sent.at(-1);
  await world.ask("/new");
  telegram.press(approval, "Allow");
  assert.deepEqual([(await telegram.next()).text, shop.requests.length], ["Ordered again.", 2]);
});
