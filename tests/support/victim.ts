/** Works in a session until it is killed. Each effect goes into a ledger; each acknowledged one is printed. */
import { openAgent } from "../../repl/mod.ts";

const [folder, baseUrl, round] = Deno.args;
const say = (value) => Deno.stdout.writeSync(new TextEncoder().encode(JSON.stringify(value) + "\n"));
const agent = await openAgent({
  home: `${folder}/home`,
  model: { name: "scripted", baseUrl },
  functions: {
    async effect(id, size) {
      await Deno.writeTextFile(`${folder}/ledger`, id + "\n", { append: true });
      return id.padEnd(size);
    },
  },
});
say("open");
for (let n = 0;; n++) {
  const id = `r${round}n${n}x`, slow = n % 7 === 1 ? "for (const end = Date.now() + 40; Date.now() < end;);" : "";
  const code = `var done; (done ??= []).push((await effect("${id}", ${n % 5 === 2 ? 9000 : 0})).trim()); ${slow}`;
  const result = await (n % 3 === 2 ? agent.run(`CODE ${code}`) : agent.eval(code));
  say(result.ok ? { id } : result);
  if (n % 7 === 6) await new Promise((resolve) => setTimeout(resolve, n === 6 ? 0 : 550));
}
