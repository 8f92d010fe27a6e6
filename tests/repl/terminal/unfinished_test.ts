import assert from "node:assert/strict";
import { tempFolder } from "../../support/agent.ts";
import { lambkin } from "../../support/cli.ts";
import { serveModel } from "../../support/model_server.ts";
import { openTerminal, terminalTest } from "../../support/terminal.ts";

terminalTest("the REPL starts by naming parked work, and /answer goes on with it", async () => {
  const park = `lambkin eval --ask-later '"got " + await ask("Which colour?")'; echo "status $?"`;
  await using terminal = await openTerminal(`${park}; lambkin`);
  const screen = await terminal.sees(/status 4[^]*It waits for you: .*Which colour\?[^]*›$/);
  await terminal.enter(`${/\/answer q\w+/.exec(screen)[0]} green`);
  await terminal.sees(/got green/);
});

Deno.test("--attach and /attach go with one prompt, and grant reading the file", async () => {
  using folder = tempFolder();
  await using model = serveModel([{ code: 'await fs.read("a.md")' }, "Read.", "Two.", "Three."]);
  for (const name of ["a.md", "b c.md"]) Deno.writeTextFileSync(`${folder.path}/${name}`, "baa");
  const options = { home: `${folder.path}/home`, cwd: folder.path, env: { LAMBKIN_BASE_URL: model.baseUrl } };
  const { stderr } = await lambkin(["--attach", "a.md"], {
    ...options,
    stdin: 'one\n/attach nothing.md\n/attach "b c.md"\ntwo\nthree\n',
  });
  const sent = model.requests.map(({ messages }) => messages.at(-1).content);
  assert.deepEqual(sent.map((text) => text.match(/a\.md|b c\.md|baa/)?.[0]), ["a.md", "baa", "b c.md", undefined]);
  assert.match(stderr, /There is no file nothing.md to attach/);
});
