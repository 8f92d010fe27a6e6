import assert from "node:assert/strict";
import { completeLine } from "../../../repl/terminal/shell_completion.ts";
import { tempFolder } from "../../support/agent.ts";
import { DENO_ARGS, environment, lambkin } from "../../support/cli.ts";

Deno.test("Tab knows commands, verbs, flags, and the user's own skills and sessions", async () => {
  using folder = tempFolder();
  const home = folder.path;
  await lambkin(["eval", "/** Doubles a number. */ function twice(n) { return 2 * n }; twice(2)", "--session", "tax"], {
    home,
  });
  const complete = (rest, shell = "bash") => completeLine(shell, `lambkin --home ${home} ${rest}`);
  assert.deepEqual(await complete("doc"), ["doctor "]);
  assert.deepEqual(await complete("run tw"), ["twice "]);
  assert.deepEqual(await complete("run tw", "fish"), ["twice\tDoubles a number."]);
  assert.deepEqual(await complete("skills rm twice tw", "zsh"), ["twice:Doubles a number."]);
  assert.deepEqual(await complete("sessions show t"), ["tax "]);
  assert.deepEqual(await complete("--session=t"), ["tax "]);
  assert.deepEqual(await complete("--allow-wr"), ["--allow-write="]);
  assert.deepEqual(await complete("--model oll", "zsh"), ["ollama\\::Ollama"]);
  assert.deepEqual(await complete("what is "), []);

  const script = `lambkin() { "$DENO" ${DENO_ARGS.map((word) => `'${word}'`).join(" ")} "$@"; }
    eval "$(lambkin completions bash)"; COMP_LINE="lambkin run t"; COMP_POINT=13; _lambkin; echo "\${COMPREPLY[@]}"`;
  const env = environment({ home, env: { DENO: Deno.execPath() } });
  const { stdout } = await new Deno.Command("bash", { args: ["-c", script], env }).output();
  assert.equal(new TextDecoder().decode(stdout), "twice \n");
});
