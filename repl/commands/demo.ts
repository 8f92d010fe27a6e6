import recording from "../../core/demo/demo.json" with { type: "json" };
import { play, recordedModels } from "../../core/demo/recording.ts";
import { unwrap } from "../../memory/errors.ts";
import { Library } from "../../memory/skills/library.ts";
import type { Store } from "../../memory/store.ts";
import { sessionFlag } from "../../memory/text.ts";
import { listSessions } from "../../memory/transcript/format.ts";
import { stderr, stdout } from "../terminal/screen.ts";
import { type Command, misuse } from "./command.ts";

const PACE_MS = 1200;
const CODE = recording.events.flatMap(({ code }) => code ?? []).join("\n");
const FUNCTIONS = [...CODE.matchAll(/^function (\w+)/gm)].map(([, name]) => name);

export const command: Command = {
  usage: [["demo", "play a real model's recorded session, evaluating its code here"]],
  async run({ words, options, platform: { store }, runtime: inRepl, open, say, signal }) {
    if (words.length) throw misuse("demo takes no arguments.");
    // What the user has made stays as it is: the demo takes an unused session, and replaces no skill.
    const clash = (await new Library(store).list()).some(({ name }) => FUNCTIONS.includes(name));
    if (inRepl && (clash || inRepl.session.path.some(({ type }) => type !== "stubs"))) {
      throw misuse("Here the demo would mix with your work. Run `lambkin demo` from the shell.");
    }
    const session = options.session ?? await unusedSession(store);

    const model = recordedModels(recording);
    const streams = stdout.isLive && stderr.isLive;
    say(`This is a recording of ${model}. No model runs now, but its code is really evaluated.`);
    const runtime = await open({ session, warm: true, learn: !clash });
    const from = runtime.session.path.length;
    unwrap(await play(runtime, recording, { signal, paceMs: streams ? PACE_MS : 0 }));

    const answers = runtime.session.path.slice(from).flatMap((event) => event.type === "stop" ? [event.text] : []);
    const call = `${FUNCTIONS[0]}(20)`;
    const how = inRepl ? `/js ${call}` : `lambkin${sessionFlag(session)} eval "${call}"`;
    const left = options.save === false && !inRepl
      ? "With --no-save, nothing of the recording is kept."
      : `End of the recording. Its functions are in session "${session}"; try:\n  ${how}`;
    return {
      value: { recording: model, session, functions: FUNCTIONS, answers },
      text: [...streams ? [] : answers, "", left].join("\n"),
    };
  },
};

/** The first of main, demo, demo-2, … that does not exist. */
async function unusedSession(store: Store): Promise<string> {
  const used = (await listSessions(store)).map(({ name }) => name);
  let name = "main";
  for (let n = 1; used.includes(name); n++) name = n > 1 ? `demo-${n}` : "demo";
  return name;
}
