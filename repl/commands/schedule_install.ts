/** `schedule install` and `schedule uninstall`. */
import { existsSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";
import { LambkinError } from "../../memory/errors.ts";
import { ownCommand } from "../host/locations.ts";
import { homeFolder } from "../host/platform.ts";
import { type SystemTimer, systemTimers } from "../schedule/system_timers.ts";
import { type Invocation, misuse, type Output } from "./command.ts";

/** cron reads up to 1,000 characters of a line. */
const PATH_CHARS = 500;

/** The system's PATH is short, and jobs run programs, so the entry carries this one. It holds no key. */
function commandFor(home: string): string[] {
  const folders = new Set(
    Deno.env.get("PATH")?.split(delimiter).filter((path) => isAbsolute(path) && existsSync(path)),
  );
  const path = [...folders].filter((folder) => !folder.includes("node_modules")).join(delimiter);
  const variables = { PATH: path.length <= PATH_CHARS && path, DENO_DIR: Deno.env.get("DENO_DIR") };
  const settings = Object.entries(variables).flatMap(([name, value]) => value ? `${name}=${value}` : []);
  const command = ["/usr/bin/env", ...settings, ...ownCommand(), "schedule", "run", "--due", "--home", home];
  if (!/\p{Cc}/u.test(command.join(""))) return command;
  throw new LambkinError(
    "install_failed",
    "The home or PATH has a line break in it, which no entry can hold. Rename it.",
  );
}

async function available(home: string): Promise<Map<string, SystemTimer>> {
  const found = new Map<string, SystemTimer>();
  for (const [name, timer] of Object.entries(systemTimers(home))) if (await timer.isAvailable()) found.set(name, timer);
  return found;
}

export async function install({ flags, options, say }: Invocation): Promise<Output> {
  const home = homeFolder(options.home);
  if (flags.with && !Object.hasOwn(systemTimers(home), String(flags.with))) {
    throw misuse("--with takes cron, systemd or launchd.");
  }
  const timers = await available(home);
  const name = String(flags.with ?? [...timers.keys()][0]);
  const timer = timers.get(name);
  if (!timer) {
    const missing = `${flags.with ?? "cron, systemd or launchd"} cannot be used here.`;
    const remedy = "Keep `lambkin schedule run` running, or have a scheduler call `lambkin schedule run --due`.";
    throw new LambkinError("install_failed", `${missing} ${remedy}`);
  }
  const command = commandFor(home);
  const entry = timer.describe(command);
  say(entry);
  if (!flags.yes && Deno.stdin.isTerminal() && !confirm("Add this?")) {
    return { value: null, text: "Nothing was changed." };
  }
  await timer.install(command);
  for (const other of timers.values()) if (other !== timer) await other.uninstall();
  const keys = "Runs do not have this shell's variables: keep keys with `lambkin setup` or `lambkin secret add`.";
  return { value: { with: name, entry }, text: `${name} now runs due jobs each minute. ${timer.remark}\n${keys}` };
}

export async function uninstall({ options }: Invocation): Promise<Output> {
  const removed = [];
  for (const [name, timer] of await available(homeFolder(options.home))) {
    if (await timer.uninstall()) removed.push(name);
  }
  const text = removed.length
    ? `Removed the entry from ${removed.join(" and ")}. The jobs are kept.`
    : "There was no entry.";
  return { value: { removed }, text };
}
