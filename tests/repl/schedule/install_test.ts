import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { checkJobs } from "../../../repl/schedule/health.ts";
import { tempFolder } from "../../support/basics.ts";
import { lambkin } from "../../support/cli.ts";
import { addedJob, homeWith } from "../../support/jobs.ts";

/** The only programs on PATH are these scripts, so the machine's own tables are never touched. */
function systemWith(scripts) {
  const folder = tempFolder();
  for (const [name, script] of Object.entries(scripts)) {
    Deno.writeTextFileSync(`${folder.path}/${name}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  const env = { PATH: folder.path, XDG_CONFIG_HOME: folder.path };
  return Object.assign(folder, { schedule: (home, ...args) => lambkin(["schedule", ...args], { home, env }) });
}

const CRONTAB = 'if [ "$1" = -l ]; then /bin/cat "$0.txt"; else /bin/cat > "$0.txt"; fi';

Deno.test("the cron entry is there once, runs due jobs, and leaves other lines as they were", async () => {
  using made = homeWith({ hello: '() => "baa"' });
  using system = systemWith({ crontab: CRONTAB });
  const home = `${made.path}/it's 100% $HOME`;
  Deno.symlinkSync(made.path, home);
  const { store } = await addedJob(made, { task: { skill: "hello", args: [] } });
  assert.match((await checkJobs(store)).text, /nothing is running.*schedule install.*j has been due since 202/s);

  const table = `${system.path}/crontab.txt`;
  const others = new Uint8Array([...new TextEncoder().encode("@daily backup\n\n# caf"), 0xe9, 10]);
  Deno.writeFileSync(table, others);
  await system.schedule(home, "install");
  const { stderr } = await system.schedule(home, "install");
  const entries = Deno.readTextFileSync(table).match(/(?<=^\* \* \* \* \* ).*/gm);
  assert.equal(entries.length, 1);
  assert.ok(stderr.includes(entries[0]));
  assert.doesNotMatch(entries[0], /(?<!\\)%/);
  const { stdout } = await new Deno.Command("/bin/sh", { args: ["-c", entries[0]], cwd: "/" }).output();
  assert.match(new TextDecoder().decode(stdout), /j: baa/);
  assert.equal((await checkJobs(store)).status, "ok");
  await system.schedule(home, "uninstall");
  assert.deepEqual(Deno.readFileSync(table), others);
});

Deno.test("a crontab that cannot be read is not replaced", async () => {
  using system = systemWith({ crontab: '[ "$1" = -l ] && echo "Permission denied" >&2 && exit 1; echo > "$0.txt"' });
  const { code, stderr } = await system.schedule(`${system.path}/home`, "install");
  assert.deepEqual([code, existsSync(`${system.path}/crontab.txt`)], [1, false]);
  assert.match(stderr, /`crontab -l` failed: Permission denied/);
});

Deno.test("where systemd answers, a timer is enabled, and later disabled and removed", async () => {
  using system = systemWith({ systemctl: 'echo "$2" >> "$0.txt"' });
  const units = () => [...Deno.readDirSync(`${system.path}/systemd/user`)].map(({ name }) => name.split(".")[1]).sort();
  await system.schedule(`${system.path}/home`, "install");
  assert.deepEqual(units(), ["service", "timer"]);
  await system.schedule(`${system.path}/home`, "uninstall");
  assert.deepEqual(units(), []);
  assert.match(
    Deno.readTextFileSync(`${system.path}/systemctl.txt`),
    /daemon-reload\nenable\n.*disable\ndaemon-reload/s,
  );
});
