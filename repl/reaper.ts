/**
 * Kills a child, and its process group if it leads one, should this process die first. A busy child cannot notice
 * that itself and nothing of ours runs after SIGKILL, so a small shell waits for the end of a pipe that we hold.
 * On Windows, Deno's job object does the same.
 */
export function reap(child: Deno.ChildProcess): void {
  if (Deno.build.os === "windows") return;
  const reaper = new Deno.Command("/bin/sh", {
    args: ["-c", `read _; kill -s KILL -- -${child.pid} ${child.pid}`],
    stdin: "piped",
    stdout: "null",
    stderr: "null",
    clearEnv: true,
    detached: true,
  }).spawn();
  reaper.unref();
  child.status.then(() => {
    reaper.kill("SIGKILL");
    return reaper.stdin.close();
  }).catch(() => {});
}
