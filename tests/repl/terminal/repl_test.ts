import assert from "node:assert/strict";
import { diskStore } from "../../../repl/host/disk_store.ts";
import { until } from "../../support/agent.ts";
import { serveModel } from "../../support/model_server.ts";
import { openTerminal, terminalTest } from "../../support/terminal.ts";

const via = ({ baseUrl }) => ({ LAMBKIN_BASE_URL: baseUrl, LAMBKIN_MODEL: "scripted" });
const READY = /\n(js)?›$/;

terminalTest("a turn leaves its steps and answer on the screen, and the next start recalls it", async () => {
  await using model = serveModel([{ code: "const answer = 6 * 7; answer" }, "It is **42**.\n- \x1b]0;title\x07"]);
  await using terminal = await openTerminal("lambkin; clear; lambkin", { env: { ...via(model), NO_COLOR: "" } });
  await terminal.sees(READY);
  await terminal.enter("what is it?");
  const screen = await terminal.sees(/model calls.*\n\n›$/);
  assert.match(
    screen,
    /\n› what is it\?\n {2}⤷ const answer = 6 \* 7; answer {2}=> 42\nIt is 42\.\n• ␛\]0;title␇\n2 model/,
  );
  assert.ok((await terminal.screen("-e")).includes("\x1b[1m42"));
  await terminal.keys("C-d");
  await terminal.sees(/Resumed after 1 step.*\n› what is it\?\n[^]*Defined: answer\n+›$/);
  await terminal.keys("Up");
  await terminal.sees(/Defined: answer\n+› what is it\?$/);
  await terminal.keys("C-c", "C-c", "C-c");
  await terminal.sees(/ended 0/);
});

terminalTest("typing steers a turn, /model changes it, and Ctrl-C stops it and keeps the session", async () => {
  const held = Promise.withResolvers();
  await using model = serveModel((_, n) => n ? { text: "Hm", hang: true } : held.promise);
  await using terminal = await openTerminal("lambkin", { env: via(model) });
  await terminal.sees(READY);
  await terminal.enter("go");
  await until(() => model.requests.length);
  await terminal.enter("in metres");
  await terminal.enter("/model other");
  await terminal.sees(/in metres.*next step[^]*Model: other/);
  held.resolve({ code: "var kept = 5" });
  await terminal.sees(/\nHm\n/);
  assert.equal(model.requests[1].model, "other");
  assert.match(model.requests[1].messages.at(-1).content, /in metres/);
  await terminal.keys("C-c");
  await terminal.sees(/Stopped by the user[^]*\n›$/);
  await terminal.enter("/js kept + 1");
  await terminal.sees(/\n6\n›$/);
  assert.ok(!(await terminal.screen("-e")).includes("\x1b["), "NO_COLOR holds");
});

terminalTest("JavaScript can be pasted, continued, completed and edited, in a narrow terminal", async () => {
  await using terminal = await openTerminal("touch ledger.csv; lambkin", { columns: 30 });
  await terminal.sees(READY);
  await terminal.type("/j\t\r");
  await terminal.sees(/js›$/);
  await terminal.paste("const town = {\n\tname: '東京東京東京東京東京東京東京' }\n1 + 1\n");
  await terminal.sees(/東京[^]*1 \+ 1$/);
  await terminal.keys("Enter");
  await terminal.sees(/\n2\njs›$/);
  await terminal.type("[tow\t.na\t.length,\r'led\t', 13]");
  await terminal.keys("Left", "Left", "BSpace", "Enter");
  await terminal.sees(/js› \[town\.name\.length,\n {4}'ledger\.csv', 3\]\n\[ ?14, "ledger\.csv", 3 ?\]\njs›$/);
});

terminalTest("approvals and questions come from the terminal while stdin is a pipe", async () => {
  const code = `await fs.write("a.txt", await fs.read("-")); await fs.write("b.txt", "no").catch(() => {});
    await ask("Which?", ["tea", "coffee"])`;
  await using model = serveModel(({ messages }, n) => n ? messages.at(-1).content : { code });
  await using terminal = await openTerminal("echo piped | lambkin go > answer", { env: via(model) });
  await terminal.sees(/Allow fs\.write.*a\.txt[^]*\+piped[^]*--allow-write=[^]*\[N\]o:$/);
  await terminal.enter("y");
  await terminal.sees(/Allow fs\.write.*b\.txt[^]*\[N\]o:$/);
  await terminal.keys("Enter");
  await terminal.sees(/2\. coffee\n {2}Answer:$/);
  await terminal.enter("2");
  await terminal.sees(/ended 0/);
  assert.equal(Deno.readTextFileSync(`${terminal.path}/a.txt`), "piped\n");
  assert.throws(() => Deno.statSync(`${terminal.path}/b.txt`));
  assert.match(Deno.readTextFileSync(`${terminal.path}/answer`), /coffee/);
});

terminalTest("Ctrl-C at an approval ends with 130 and gives the terminal back", async () => {
  const line =
    `before=$(stty -g); lambkin eval 'await fs.write("a", "")'; echo "status $?"; [ "$before" = "$(stty -g)" ]`;
  await using terminal = await openTerminal(line);
  await terminal.sees(/\[N\]o:$/);
  await terminal.keys("C-c");
  await terminal.sees(/status 130\nended 0/);
});

terminalTest("a pasted key and a typed secret reach neither the model nor any file but the secrets'", async () => {
  const pasted = "sk-" + "a1B2c3D4".repeat(4), typed = "hunter2hunter2";
  await using model = serveModel(["Noted."]);
  await using terminal = await openTerminal("lambkin", { env: via(model) });
  await terminal.sees(READY);
  await terminal.enter(`use ${pasted} at https://api.example.com/v1`);
  for (const question of [/\[Y\/n\]:$/, /\[API_KEY\]:$/, /\[api\.example\.com\]:$/]) {
    await terminal.sees(question);
    await terminal.keys("Enter");
  }
  await terminal.sees(/Noted[^]*\n›$/);
  await terminal.enter("/secret add OTHER@example.org");
  await terminal.sees(/Value of OTHER:$/);
  await terminal.enter(typed);
  await terminal.sees(/is now set[^]*\n›$/);
  await terminal.keys("C-d");
  assert.ok(!(await terminal.sees(/ended 0/)).includes(typed));
  assert.ok(!JSON.stringify(model.requests).includes(pasted));
  for (const { key } of await diskStore(terminal.path).list("home")) {
    const text = Deno.readTextFileSync(`${terminal.path}/${key}`), holds = key === "home/secrets.json";
    assert.deepEqual([text.includes(pasted), text.includes(typed)], [holds, holds], key);
  }
});

terminalTest("a terminal that cannot redraw still has a REPL", async () => {
  await using terminal = await openTerminal("export TERM=dumb; lambkin");
  await terminal.sees(/\n>$/);
  await terminal.enter("/js 6 * 7");
  await terminal.sees(/> \/js 6 \* 7\n42\n>$/);
  await terminal.keys("C-d");
  await terminal.sees(/ended 0/);
});

terminalTest("the list of sessions fits a narrow terminal, and cuts no name", async () => {
  const line = "lambkin --session=a-rather-long-name eval 0; lambkin sessions";
  await using terminal = await openTerminal(line, { columns: 40 });
  assert.match(await terminal.sees(/ended 0/), /\na-rather-long-name +1 +[\d.]+ kB\n… and 2 more columns/);
});
