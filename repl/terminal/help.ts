import { LIMITS } from "../../core/limits.ts";
import { paragraphs } from "../../memory/text.ts";
import manifest from "../../package.json" with { type: "json" };
import { misuse } from "../commands/command.ts";
import { COMMANDS, isCommand, loadCommand } from "../commands/registry.ts";
import { stdout } from "./screen.ts";
import { listing, wrap } from "./text.ts";

export const VERSION = `lambkin ${manifest.version}`;

type Rows = [string, string][];

/** The flags that every command takes. */
export const FLAGS = {
  "Session": [
    ["--home DIR", "where everything is kept (LAMBKIN_HOME; default ~/.lambkin)"],
    ["--session NAME", 'default "main", or with "sessionPerFolder": true in config.json, one for each folder'],
    ["--no-save", "start from what the home holds, and change none of it"],
    ["--json", "JSON Lines on stdout: events, then one result"],
    ["--notify TARGET", "also send the result to a URL, command:COMMAND or telegram"],
    ["--help", "explain a command"],
    ["--version", "print the version"],
  ],
  "Model": [
    ["--model NAME", "provider:name, local, local:FILE, or a list with commas (LAMBKIN_MODEL)"],
    ["--base-url URL", "any OpenAI-compatible endpoint (LAMBKIN_BASE_URL; its key is LAMBKIN_API_KEY)"],
    ["--tool-mode blocks", "for a model without tool calls: it writes code blocks"],
    ["--idle-timeout SECONDS", "how long its server may stay silent (default 120)"],
  ],
  "Grants (lists with commas; without =, all)": [
    ["--allow-read=PATHS", "read files"],
    ["--allow-write=PATHS", "write and remove files"],
    ["--allow-net=HOSTS", "any request"],
    ["--allow-get=HOSTS", "GET and HEAD only"],
    ["--allow-run=PROGRAMS", "run programs"],
    ["--allow-env=NAMES", "read environment variables"],
    ["--allow-page=HOSTS", "drive a browser"],
    ["--allow-mcp=SERVERS", "call MCP tools"],
    ["--attach FILE", "add a file or a picture to the prompt, and grant reading it"],
    ["--mcp-config FILE", 'the usual {"mcpServers": {…}} file'],
    ["--secret NAME@HOST", "a key for that host, from the environment variable NAME"],
    ["--read-only", "refuse whatever is not a read, granted or not"],
    ["--ask-later", "park the work at a missing grant or a question, for `lambkin answer`"],
  ],
  "Limits": Object.values(LIMITS).map(({ flag, of, initial }): Rows[0] => [
    `--${flag} ${of.startsWith("seconds") ? "SECONDS" : "N"}`,
    `${of} (default ${initial})`,
  ]),
} satisfies Record<string, Rows>;

/** The command whose help explains each group of flags. */
const FLAG_PAGES: Record<keyof typeof FLAGS, string> = {
  "Model": "setup",
  "Grants (lists with commas; without =, all)": "grants",
  "Session": "sessions",
  "Limits": "eval",
};
const FLAG_GUIDE = "All flags are in the help of setup (model), grants, sessions and eval (limits).";
const EXIT_STATUS = "Exit status: 0 done, 1 failed, 2 wrong usage, 3 stopped by a limit or for lack of progress, " +
  "4 waiting for an answer, 130 interrupted.";

/** These rows, with the other commands by name alone, fill a screen of 80 by 24. */
const MOST_USED: Rows = [
  ["lambkin", "the REPL; resumes the session"],
  ['lambkin "PROMPT"', 'one turn; piped input is the file "-"'],
  ["lambkin setup | doctor", "choose a model, or check what is in use"],
  ["lambkin eval CODE", "run JavaScript in the session, without a model"],
  ["lambkin run SKILL [ARG…]", "call a saved skill, without a model"],
  ["lambkin resume", "go on with work that was cut off"],
  ["lambkin diff | undo", "show the last file changes, or put them back"],
];
const MOST_USED_FLAGS: Rows = [
  ["--model NAME", "provider:name, such as ollama:qwen3, or local"],
  ["--session NAME", 'the session to use (default "main")'],
  ["--allow-read=PATHS", "also --allow-write, --allow-net and --allow-run"],
  ["--attach FILE", "add a file or a picture to the prompt"],
  ["--json", "JSON Lines on stdout"],
];

const KEYS: Rows = [
  ["Enter", "send; during a turn, steer the model at its next step"],
  ["Alt-Enter, \\ Enter", "a new line; unfinished JavaScript gets one by itself"],
  ["Tab", "complete commands, names, members and paths"],
  ["Up, Down", "earlier lines that start with what is typed"],
  ["Ctrl-C, Esc", "stop the turn and keep the session"],
  ["Ctrl-D", "leave"],
];

const list = (rows: Rows) => listing(rows, stdout.size.columns);
const prefixed = (prefix: string, rows: Rows): Rows => rows.map(([form, meaning]) => [prefix + form, meaning]);

/** A command's first form stands for it. */
async function overview(): Promise<Rows> {
  const commands = await Promise.all(Object.values(COMMANDS).map((load) => load()));
  return commands.map(({ command: { usage } }) => [usage[0][0] + (usage.length > 1 ? " …" : ""), usage[0][1]]);
}

/** Gives the text of `--help`: for one subcommand, or the overview. */
export async function commandLineHelp(name: string | undefined): Promise<string> {
  const prose = (text: string) => wrap(text, Math.min(80, stdout.size.columns) - 1, { words: true }).join("\n");
  if (isCommand(name)) {
    const groups = Object.entries(FLAGS).filter(([title]) => FLAG_PAGES[title as keyof typeof FLAGS] === name);
    return paragraphs(
      `Usage:\n${list(prefixed("lambkin ", (await loadCommand(name)).usage))}`,
      ...groups.map(([title, rows]) => `${title}, for every command:\n${list(rows)}`),
      (name === "eval" || name === "run") && prose(EXIT_STATUS),
      prose(FLAG_GUIDE),
    );
  }
  const shown = MOST_USED.flatMap(([form]) => form.split(" "));
  const rows = list([...MOST_USED, ["", ""], ...MOST_USED_FLAGS]).replace(/ +$/gm, "");
  return paragraphs(
    prose("Lambkin is a small agent with one tool, eval. What it defines, it keeps."),
    `Usage:\n${rows}`,
    prose(`More commands: ${Object.keys(COMMANDS).filter((name) => !shown.includes(name)).join(", ")}.`),
    prose(`\`lambkin COMMAND --help\` explains one.\n${FLAG_GUIDE}`),
  );
}

/** Gives the text of `/help`, given the commands that only the REPL has. */
export async function replHelp(own: Rows, name: string): Promise<string> {
  if (!name) return `${list(prefixed("/", [...own, ...await overview()]))}\n\n${list(KEYS)}`;
  const rows = isCommand(name) ? (await loadCommand(name)).usage : own.filter(([form]) => form.split(" ")[0] === name);
  if (!rows.length) throw misuse(`There is no /${name}. /help lists the commands.`);
  return list(prefixed("/", rows));
}
