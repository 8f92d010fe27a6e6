import { failureOf, LambkinError } from "../../memory/errors.ts";
import { type Command, misuse } from "./command.ts";
import { requireSaving, requireSession } from "./checks.ts";

export const command: Command = {
  usage: [["fork NAME", "copy the session, with its heap, to a new one"]],
  async run({ words: [name, extra], options, platform, open }) {
    if (!name || extra) throw misuse("fork takes the new session's name, as in: fork experiment");
    requireSaving(options, "fork");
    const { session = "main" } = options;
    if (name === session) throw misuse(`"${name}" is this session. Give the copy another name.`);
    const runtime = await open({ session });
    if (!runtime.session.path.length) await requireSession(platform.store, session);
    await runtime.history.fork(name).catch((error) => {
      const { code } = failureOf(error);
      if (code !== "session_not_empty" && code !== "session_busy") throw error;
      throw new LambkinError(code, `There is a session "${name}" already. Give the copy another name.`);
    });
    return {
      value: { session: name },
      text: `Copied "${session}" to "${name}". Go there with --session ${name}, or /session ${name} in the REPL.`,
    };
  },
};
