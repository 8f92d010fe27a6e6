import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import type { Runtime } from "../../core/runtime.ts";
import { failureOf } from "../../memory/errors.ts";
import type { Invocation, Output } from "../commands/command.ts";
import { valueOf } from "../commands/eval.ts";
import type { Front } from "./front.ts";

/** One turn: what Lambkin does with words that are no command. */
export async function runPrompt(front: Front, { words, open, signal }: Invocation): Promise<Output> {
  const runtime = await open({ warm: true, announce: true }), prompt = words.join(" ");
  await guardKeys(front, runtime, prompt, signal);
  const answer = valueOf(await runtime.run(prompt, { signal }));
  return { value: answer, text: answer };
}

/** Offers to make a secret of each key in a message. The runtime then sends its placeholder instead. */
export async function guardKeys(front: Front, runtime: Runtime, text: string, signal: AbortSignal): Promise<void> {
  let rest = text;
  for (let value; (value = looksLikeKey(rest = runtime.secrets.scrub(rest))); rest = rest.replaceAll(value, "")) {
    const found = `${value.slice(0, 6)}… looks like a key`, key = value;
    if (!front.user) return front.warn(`${found}, and is sent to the model. --secret NAME@HOST keeps a key from it.`);
    const terminal = await front.terminal();
    const read = async (prompt: string) => (await terminal.readLine(prompt, { signal })).trim();
    await terminal.converse(async () => {
      terminal.screen.say(`? ${found}. As a secret, code can use it and the model never sees it.`, String);
      if (/^no?$/i.test(await read("  Make it a secret? [Y/n]: "))) return;
      const taken = runtime.secrets.list().map(({ name }) => name);
      let usual = "API_KEY";
      for (let n = 2; taken.includes(usual); n++) usual = `API_KEY_${n}`;
      const named = /https?:\/\/([\w.-]+(:\d+)?)/.exec(text)?.[1];
      while (true) {
        const name = await read(`  Its name [${usual}]: `) || usual;
        const host = await read(`  Its host${named ? ` [${named}]` : ""}: `) || named;
        const secret = { value: key, hosts: host?.split(/[\s,]+/) ?? [] };
        const fault = await runtime.secrets.add(name, secret, { keep: true }).catch(failureOf);
        if (!fault) return terminal.screen.say(`  Kept as secret("${name}").`, String);
        front.warn(fault.message);
      }
    }, signal);
  }
}
