/** Lambkin in a real terminal: a tmux server of the test's own. */
import assert from "node:assert/strict";
import { tempFolder, until } from "./agent.ts";
import { DENO_ARGS, environment } from "./cli.ts";

const hasTmux = new Deno.Command("sh", { args: ["-c", "command -v tmux"] }).outputSync().success;

/** Without tmux the test is listed as ignored, except in CI, where it fails. */
export function terminalTest(name, fn) {
  const ignore = !hasTmux && Deno.env.get("CI") !== "true";
  Deno.test({ name: ignore ? `${name} (needs tmux)` : name, ignore, fn });
}

/** Runs a line of shell in which `lambkin` is a command, in an empty folder. "ended STATUS" shows when it is over. */
export async function openTerminal(line, { env = {}, columns = 80 } = {}) {
  const folder = tempFolder(), home = `${folder.path}/home`;
  async function tmux(...args) {
    const { success, stdout, stderr } = await new Deno.Command("tmux", {
      args: ["-u", "-f", "/dev/null", "-S", `${folder.path}/socket`, ...args],
      cwd: folder.path,
      clearEnv: true,
      env: environment({ home, env: { LC_ALL: "C.UTF-8", ...env } }),
    }).output();
    assert.ok(success, new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout);
  }
  const deno = [Deno.execPath(), ...DENO_ARGS].map((word) => `'${word}'`).join(" ");
  const script = `trap : INT; lambkin() { ${deno} "$@"; }; ${line}; echo "ended $?"; exec cat`;
  await tmux("new-session", "-d", "-x", `${columns}`, "-y", "50", "sh", "-c", script);
  const screen = async (...flags) => (await tmux("capture-pane", "-p", "-S", "-", ...flags)).trimEnd();
  const keys = (...names) => tmux("send-keys", ...names);
  return {
    path: folder.path,
    home,
    tmux,
    screen,
    keys,
    type: (text) => keys("-l", "--", text),
    enter: async (text) => (await keys("-l", "--", text), await keys("Enter")),
    paste: async (text) => (await tmux("set-buffer", "--", text), await tmux("paste-buffer", "-p")),
    /** Waits until the screen matches, and gives it. */
    async sees(pattern) {
      let seen;
      await until(async () => pattern.test(seen = await screen())).catch(() => assert.match(seen, pattern));
      return seen;
    },
    async [Symbol.asyncDispose]() {
      const pid = Number(await tmux("display-message", "-p", "#{pane_pid}"));
      Deno.kill(-pid, "SIGKILL");
      await tmux("kill-server").catch(() => {});
      folder[Symbol.dispose]();
    },
  };
}
