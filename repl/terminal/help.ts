import { LIMITS } from "../../core/limits.ts";
import manifest from "../../package.json" with { type: "json" };
import { misuse } from "../commands/command.ts";
import { COMMANDS, isCommand, loadCommand } from "../commands/registry.ts";
import { stdout } from "./screen.ts";
import { listing } from "./text.ts";

export const VERSION = `lambkin ${manifest.version}`;

type Rows = [string, string][];

const FLAGS: Record<string, Rows> = {
  Session: [
    ["--home DIR", "where everything is kept (LAMBKIN_HOME; default ~/.lambkin)"],
    ["--session NAME", 'the session to use (default "main")'],
    ["--no-save", "start from what the home holds, and change none of it"],
    ["--json", "JSON Lines on stdout: events, then one result"],
  ],
  "Model (the key comes from LAMBKIN_API_KEY or the provider's usual variable)": [
    ["--model NAME", "provider:name, local, local:FILE, or a list with commas (LAMBKIN_MODEL)"],
    ["--base-url URL", "any OpenAI-compatible endpoint (LAMBKIN_BASE_URL)"],
    ["--tool-mode blocks", "for a model without tool calls: it writes code blocks"],
    ["--idle-timeout SECONDS", "how long its server may stay silent (default 120)"],
  ],
  "Grants (lists with commas; without =, all)": [
    ["--allow-read=PATHS", "read files"],
    ["--allow-write=PATHS", "write and remove files"],
    ["--allow-net=HOSTS", "any request"],
    ["--allow-get=HOSTS", "GET and HEAD only"],
    ["--allow-run=PROGRAMS", "run programs"],
    ["--allow-page=HOSTS", "drive a browser"],
    ["--allow-mcp=SERVERS", "call MCP tools"],
    ["--mcp-config FILE", 'the usual {"mcpServers": {…}} file'],
    ["--secret NAME@HOST", "a key for that host, from the environment variable NAME"],
    ["--read-only", "refuse whatever is not a read, granted or not"],
  ],
  Limits: Object.values(LIMITS).map(({ flag, of, initial }) => [
    `--${flag} ${of.startsWith("seconds") ? "SECONDS" : "N"}`,
    `${of} (default ${initial})`,
  ]),
};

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

/** For `--help`: of one subcommand, or of all. */
export async function commandLineHelp(name: string | undefined): Promise<string> {
  if (isCommand(name)) {
    const forms = list(prefixed("lambkin ", (await loadCommand(name)).usage));
    return `Usage:\n${forms}\n\n\`lambkin --help\` lists the flags that all commands take.`;
  }
  return [
    "Lambkin is a small agent with one tool, eval. What it defines, it keeps.",
    "Usage:\n" + list([
      ["lambkin", "interactive; resumes the session"],
      ['lambkin "PROMPT"', 'one turn: the answer on stdout, steps on stderr; piped input is the file "-"'],
      ...prefixed("lambkin ", await overview()),
      ["lambkin COMMAND --help", "all the forms of a command"],
      ["lambkin --version", "print the version"],
    ]),
    ...Object.entries(FLAGS).map(([title, rows]) => `${title}:\n${list(rows)}`),
    "Exit status: 0 done, 1 failed, 2 wrong usage, 3 stopped by a limit or for lack of progress, 130 interrupted.",
  ].join("\n\n");
}

/** For `/help`, given the commands that only the REPL has. */
export async function replHelp(own: Rows, name: string): Promise<string> {
  if (!name) return `${list(prefixed("/", [...own, ...await overview()]))}\n\n${list(KEYS)}`;
  const rows = isCommand(name) ? (await loadCommand(name)).usage : own.filter(([form]) => form.split(" ")[0] === name);
  if (!rows.length) throw misuse(`There is no /${name}. /help lists the commands.`);
  return list(prefixed("/", rows));
}
