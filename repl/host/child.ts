/** Child processes that do not outlive Lambkin, however it ends. */
const WINDOWS = Deno.build.os === "windows";
/** The children that have ended. Windows gives their process ids to others. */
const ended = new WeakSet<Deno.ChildProcess>();

/**
 * Starts a process that waits for its standard input before it does any work. It leads a process group of its own,
 * which can be killed as one, and which Ctrl-C and the terminal do not reach.
 */
export function spawnServer(program: string, options: Deno.CommandOptions): Deno.ChildProcess {
  const child = new Deno.Command(program, {
    ...options,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
    detached: !WINDOWS,
  }).spawn();
  if (WINDOWS) child.status.then(() => ended.add(child));
  else watchOver(child);
  return child;
}

/**
 * Starts any program, with all of its input. One that got to work before its watcher was in place would survive our
 * death in that moment, so a shell holds it back until it reads a first line, then becomes it. It expands nothing.
 */
export function spawnProgram(
  path: string,
  { args = [], ...options }: Deno.CommandOptions,
  input: Uint8Array<ArrayBuffer> | undefined,
): Deno.ChildProcess {
  const holdBack = `read _ && exec "$0" "$@"${input ? "" : " </dev/null"}`;
  const child = WINDOWS
    ? spawnServer(path, { ...options, args })
    : spawnServer("/bin/sh", { ...options, args: ["-c", holdBack, path, ...args] });
  // A program need not read its input.
  new Blob([WINDOWS ? "" : "\n", input ?? ""]).stream().pipeTo(child.stdin).catch(() => {});
  return child;
}

/** Kills a child and all that it started, if any of them still runs. */
export function killGroup(child: Deno.ChildProcess): void {
  try {
    if (!WINDOWS) return Deno.kill(-child.pid, "SIGKILL");
    if (ended.has(child)) return;
    // Windows has no process groups, and Deno's job object lets grandchildren go. This walks the tree instead.
    const taskkill = `${Deno.env.get("SystemRoot") ?? "C:\\Windows"}\\System32\\taskkill.exe`;
    new Deno.Command(taskkill, { args: ["/F", "/T", "/PID", String(child.pid)] }).outputSync();
  } catch {
    // All of them have ended.
  }
}

/**
 * A busy child cannot notice that we have died, and nothing of ours runs after SIGKILL, so a small shell waits for the
 * end of a pipe that we hold. On Windows, Deno's job object does the same, but for the child alone.
 */
function watchOver(child: Deno.ChildProcess): void {
  const watcher = new Deno.Command("/bin/sh", {
    args: ["-c", `read _; kill -s KILL -- -${child.pid} ${child.pid}`],
    stdin: "piped",
    stdout: "null",
    stderr: "null",
    clearEnv: true,
    detached: true,
  }).spawn();
  watcher.unref();
  child.status.then(() => {
    watcher.kill("SIGKILL");
    return watcher.stdin.close();
  }).catch(() => {});
}
