/** The one entry by which the system runs a home's due jobs each minute: in cron, systemd or launchd. */
import { Buffer } from "node:buffer";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import { toBytes, toText } from "../../memory/store.ts";
import { oneLine } from "../../memory/text.ts";
import { findProgram, shellWord } from "../host/programs.ts";

export interface SystemTimer {
  isAvailable(): Promise<boolean>;
  /** What `install` would write, and where. */
  describe(command: string[]): string;
  /** Replaces the entry if it is there. */
  install(command: string[]): Promise<void>;
  /** False if there was no entry. */
  uninstall(): Promise<boolean>;
  /** What the user should know once it is installed. */
  remark: string;
}

/** In order of preference. Each home has an entry of its own. */
export function systemTimers(home: string): Record<string, SystemTimer> {
  const id = `lambkin-${fingerprint(home).slice(0, 8)}`;
  return { launchd: launchd(id), systemd: systemd(id), cron: cron(id) };
}

async function run([program, ...args]: string[], input?: Uint8Array) {
  const path = findProgram(program);
  if (!path) return { success: false, stdout: new Uint8Array(), stderr: toBytes("it is not installed") };
  const pipes = { stdin: input ? "piped" : "null", stdout: "piped", stderr: "piped" } as const;
  const child = new Deno.Command(path, { args, env: { LC_ALL: "C" }, ...pipes }).spawn();
  if (input) new Blob([toBytes(input)]).stream().pipeTo(child.stdin).catch(() => {});
  return await child.output();
}

function refusal(words: string[], stderr: Uint8Array): LambkinError {
  return new LambkinError("install_failed", `\`${words.join(" ")}\` failed: ${oneLine(toText(stderr), 300)}`);
}

async function mustRun(words: string[], input?: Uint8Array): Promise<void> {
  const { success, stderr } = await run(words, input);
  if (!success) throw refusal(words, stderr);
}

function cron(id: string): SystemTimer {
  const mark = `# ${id}`;
  // To cron a bare % is a line break. The shell drops the backslash, if it is outside quotes.
  const quote = (word: string) => word.split("%").map(shellWord).join("\\%");
  const lineOf = (command: string[]) => `* * * * * ${command.map(quote).join(" ")} ${mark}`;

  /** Other lines are kept byte for byte. Gives whether the entry was there. */
  async function replace(line?: string): Promise<boolean> {
    const { success, stdout, stderr } = await run(["crontab", "-l"]);
    // Any other failure must not be taken for an empty table, which would then replace the user's.
    if (!success && !/no crontab for|no such file/i.test(toText(stderr))) throw refusal(["crontab", "-l"], stderr);
    const lines = Buffer.from(stdout).toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
    const others = lines.filter((line) => !line.trimEnd().endsWith(mark));
    const kept = Buffer.from(others.join("").replace(/[^\n]$/, "$&\n"), "latin1");
    const wasThere = others.length < lines.length;
    if (line || wasThere) await mustRun(["crontab", "-"], Buffer.concat([kept, toBytes(line ? `${line}\n` : "")]));
    return wasThere;
  }

  return {
    isAvailable: () => Promise.resolve(findProgram("crontab") !== undefined),
    describe: (command) => `In your crontab:\n${lineOf(command)}`,
    install: async (command) => void await replace(lineOf(command)),
    uninstall: () => replace(),
    remark: "cron mails you what jobs print, if this machine sends mail.",
  };
}

type Files = Record<string, string>;

const describeFiles = (files: Files) => Object.entries(files).map(([path, text]) => `In ${path}:\n${text}`).join("\n");

function writeFiles(files: Files): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

function systemd(id: string): SystemTimer {
  const base = join(Deno.env.get("XDG_CONFIG_HOME") || join(homedir(), ".config"), "systemd/user", id);
  const systemctl = (...args: string[]) => ["systemctl", "--user", ...args];
  const quote = (word: string) => JSON.stringify(word).replace(/[%$]/g, "$&$&");
  const unit = "[Unit]\nDescription=Lambkin's due jobs\n";
  const filesOf = (command: string[]): Files => ({
    [`${base}.service`]: `${unit}[Service]\nType=oneshot\nExecStart=${command.map(quote).join(" ")}\n`,
    [`${base}.timer`]: `${unit}[Timer]\nOnCalendar=minutely\nAccuracySec=1s\n[Install]\nWantedBy=timers.target\n`,
  });
  return {
    isAvailable: async () => (await run(systemctl("show-environment"))).success,
    describe: (command) => describeFiles(filesOf(command)),
    async install(command) {
      writeFiles(filesOf(command));
      await mustRun(systemctl("daemon-reload"));
      await mustRun(systemctl("enable", "--now", `${id}.timer`));
    },
    async uninstall() {
      if (!existsSync(`${base}.timer`)) return false;
      await mustRun(systemctl("disable", "--now", `${id}.timer`));
      for (const path of Object.keys(filesOf([]))) rmSync(path, { force: true });
      await mustRun(systemctl("daemon-reload"));
      return true;
    },
    remark: "It runs while you are logged in, or always after `loginctl enable-linger`.",
  };
}

function launchd(id: string): SystemTimer {
  const path = join(homedir(), "Library/LaunchAgents", `${id}.plist`);
  const domain = `gui/${Deno.uid()}`;
  const string = (text: string) => `<string>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</string>`;
  const filesOf = (command: string[]): Files => ({
    [path]: `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key>${string(id)}
<key>ProgramArguments</key><array>${command.map(string).join("")}</array>
<key>StartInterval</key><integer>60</integer>
</dict></plist>
`,
  });
  /** It fails if the agent is not loaded, which is as good. */
  const unload = () => run(["launchctl", "bootout", `${domain}/${id}`]);
  return {
    isAvailable: () => Promise.resolve(findProgram("launchctl") !== undefined),
    describe: (command) => describeFiles(filesOf(command)),
    async install(command) {
      await unload();
      writeFiles(filesOf(command));
      await mustRun(["launchctl", "bootstrap", domain, path]);
    },
    async uninstall() {
      if (!existsSync(path)) return false;
      await unload();
      rmSync(path);
      return true;
    },
    remark: "It runs while you are logged in.",
  };
}
