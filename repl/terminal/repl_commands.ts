/** The commands that only the REPL has. Every subcommand is a slash command too. */
import { existsSync } from "node:fs";
import type { Runtime } from "../../core/runtime.ts";
import { LambkinError } from "../../memory/errors.ts";
import { oneLine } from "../../memory/text.ts";
import { misuse, type Output } from "../commands/command.ts";
import { loadCommand } from "../commands/registry.ts";
import { modelText } from "./format.ts";
import { freshSessionName, type Front } from "./front.ts";
import { listing, LISTING_MARGIN } from "./text.ts";

/** What these commands can see and change of the REPL. */
interface Shell {
  readonly front: Front;
  readonly runtime: Runtime;
  javascript: boolean;
  exited: boolean;
  enter(session: string): Promise<void>;
  changeModel(name: string, baseUrl: string | undefined): Promise<void>;
}

interface ReplCommand {
  /** Its name, and a word for each that it takes. */
  form: string;
  meaning: string;
  run(shell: Shell, ...words: string[]): Output | Promise<Output>;
}

/** How much of a row of /heap a value may take. */
const VALUE_SHARE = 0.6;

export const REPL_COMMANDS: Record<string, ReplCommand> = {
  js: {
    form: "js [CODE]",
    meaning: "switch between prompts and JavaScript, or evaluate CODE",
    run(shell) {
      shell.javascript = !shell.javascript;
      shell.front.say(shell.javascript ? "JavaScript, in the model's own heap. /js goes back." : "Back to prompts.");
      return {};
    },
  },
  heap: {
    form: "heap",
    meaning: "list what the session has defined",
    async run({ runtime, front }) {
      const value = await runtime.sandbox.list();
      const { columns } = front.screen.size;
      const room = Math.ceil(columns * VALUE_SHARE) - LISTING_MARGIN;
      const rows = value.map(({ name, text }): [string, string] => [name, oneLine(text, room)]);
      return { value, text: listing(rows, columns) || "Nothing is defined yet." };
    },
  },
  attach: {
    form: "attach FILE",
    meaning: "add a file or a picture to the next prompt, and grant reading it",
    run({ front }, path) {
      if (!path) throw misuse("/attach takes the path of a file. Put one with spaces in quotes.");
      if (!existsSync(path)) throw new LambkinError("not_found", `There is no file ${path} to attach.`);
      front.attachments.push(path);
      return told(`With the next prompt: ${front.attachments.join(", ")}`);
    },
  },
  keep: {
    form: "keep NAME",
    meaning: "keep the last answer as a skill that runs without a model",
    run: async ({ front }, ...words) => (await loadCommand("skills")).run(front.invocation(["keep", ...words])),
  },
  model: {
    form: "model [NAME [URL]]",
    meaning: "show or change the model, also during a turn",
    async run(shell, name, baseUrl) {
      if (name) await shell.changeModel(name, baseUrl);
      return told(modelText(shell.runtime));
    },
  },
  session: {
    form: "session [NAME]",
    meaning: "show the session's name, or go to another",
    async run(shell, name) {
      const now = shell.runtime.session.name;
      return !name || name === now ? told(`Session: ${now}`) : await enter(shell, name);
    },
  },
  new: { form: "new", meaning: "go to a fresh session", run: (shell) => enter(shell, freshSessionName()) },
  clear: {
    form: "clear",
    meaning: "clear the screen",
    run({ front }) {
      front.screen.clear();
      return {};
    },
  },
  help: {
    form: "help [COMMAND]",
    meaning: "list the commands and keys, or explain one",
    async run(_, name = "") {
      const { replHelp } = await import("./help.ts");
      const own = Object.values(REPL_COMMANDS).map(({ form, meaning }): [string, string] => [form, meaning]);
      return told(await replHelp(own, name.replace(/^\//, "")));
    },
  },
  exit: {
    form: "exit",
    meaning: "leave; the session is kept",
    run(shell) {
      shell.exited = true;
      return {};
    },
  },
};

const told = (text: string): Output => ({ value: text, text });

async function enter(shell: Shell, session: string): Promise<Output> {
  await shell.enter(session);
  return { value: session, text: "" };
}
