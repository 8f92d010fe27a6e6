import assert from "node:assert/strict";
import { openTerminal, terminalTest } from "../../support/terminal.ts";

terminalTest("a question offers the folder and the whole program, and passes on the reason for a no", async () => {
  const code = `for (const name of "abc") await fs.write("out/" + name, "line");
    await exec("echo", ["status", "-s"]);
    await exec("echo", ["status"]);
    await exec("echo", ["push"])`;
  await using terminal = await openTerminal(`lambkin eval '${code}'; lambkin grants`, { columns: 160 });
  await terminal.sees(/write out\/a[^]*\+line[^]*f grants --allow-write=\S*\/out for[^]*\[f\]older .*\[N\]o:$/);
  await terminal.enter("f");
  await terminal.sees(/run echo status -s[^]*grant only echo status …[^]*\[w\]hole .*\[N\]o:$/);
  await terminal.enter("a");
  await terminal.sees(/run echo push[^]*\[N\]o:$/);
  await terminal.enter("No, not before Friday");
  const screen = await terminal.sees(/ended 0/);
  assert.match(screen, /Their reason: not before Friday[^]*\nrun +echo status … +always\n/);
  assert.equal(screen.match(/\? Allow/g).length, 3);
});
