import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import type { Runtime } from "../../core/runtime.ts";
import { failureOf, unwrap } from "../../memory/errors.ts";
import type { Invocation, Output } from "../commands/command.ts";
import { launchOf } from "../commands/launch.ts";
import type { Front } from "./front.ts";
import { offerSetup } from "./greet.ts";

/** One turn: what Lambkin does with words that are no command. */
export async function runPrompt(front: Front, invocation: Invocation): Promise<Output> {
  const { words, open, signal } = invocation;
  await offerSetup(front, invocation);
  const runtime = await open({ warm: true, announce: true });
  // `/model` and `/setup` change the settings of an open session.
  runtime.options.launch = launchOf(front.options, front.attachments);
  const prompt = words.join(" ");
  await front.followProject(runtime);
  await guardKeys(front, runtime, prompt, signal);
  const answer = unwrap(await runtime.run(prompt, { signal, attach: front.attachments.splice(0) }));
  return { value: answer, text: answer };
}

/** Offers to make a secret of each key in a message. The runtime then sends its placeholder instead. */
export async function guardKeys(front: Front, runtime: Runtime, text: string, signal: AbortSignal): Promise<void> {
  let rest = text;
  while (true) {
    rest = runtime.secrets.scrub(rest);
    const key = looksLikeKey(rest);
    if (!key) return;
    const found = `${key.slice(0, 6)}… looks like a key`;
    if (!front.user) return front.warn(`${found}, and is sent to the model. --secret NAME@HOST keeps a key from it.`);
    const terminal = await front.terminal();
    const read = async (prompt: string) => (await terminal.readLine(prompt, { signal })).trim();
    await terminal.converse(async () => {
      terminal.screen.say(`? ${found}. As a secret, code can use it and the model never sees it.`);
      if (/^no?$/i.test(await read("  Make it a secret? [Y/n]: "))) return;
      const usualName = freeName(runtime);
      const usualHost = /https?:\/\/([\w.-]+(:\d+)?)/.exec(text)?.[1];
      while (true) {
        const name = await read(`  Its name [${usualName}]: `) || usualName;
        const host = await read(`  Its host${usualHost ? ` [${usualHost}]` : ""}: `) || usualHost;
        const secret = { value: key, hosts: host?.split(/[\s,]+/) ?? [] };
        const fault = await runtime.secrets.add(name, secret, { keep: true }).catch(failureOf);
        if (!fault) return terminal.screen.say(`  Kept as secret("${name}").`);
        front.warn(fault.message);
      }
    }, signal);
    rest = rest.replaceAll(key, "");
  }
}

function freeName({ secrets }: Runtime): string {
  const taken = secrets.list().map(({ name }) => name);
  let name = "API_KEY";
  for (let n = 2; taken.includes(name); n++) name = `API_KEY_${n}`;
  return name;
}
