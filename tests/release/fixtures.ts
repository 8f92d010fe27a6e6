/** What release 0.1.0 stored, as record.ts wrote it down. The recording is never made again. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { tempFolder } from "../support/basics.ts";
import { jsonLines, lambkin } from "../support/cli.ts";

export const fixture = (name) => fileURLToPath(new URL(`../fixtures/release-0.1.0/${name}`, import.meta.url));

export function readFixture(name) {
  const bytes = Deno.readFileSync(fixture(name));
  return JSON.parse(new TextDecoder().decode(name.endsWith(".gz") ? gunzipSync(bytes) : bytes));
}

/** A copy of the released home beside an empty working folder. `cli` runs a command there, with `--json`. */
export function releasedHome() {
  const scratch = tempFolder();
  const home = join(scratch.path, "home");
  const cwd = join(scratch.path, "work");
  for (const folder of [home, cwd]) Deno.mkdirSync(folder);
  assert.ok(new Deno.Command("tar", { args: ["-xzf", fixture("home.tar.gz"), "-C", home] }).outputSync().success);

  async function cli(args, options) {
    const { code, stdout } = await lambkin(["--json", ...args], { home, cwd, ...options });
    const events = jsonLines(stdout);
    return { status: code, events, ...events.at(-1) };
  }

  /** The value of a command that must succeed. */
  async function output(args, options) {
    const { status, type, ok, value, error } = await cli(args, options);
    assert.deepEqual({ args, status, type, ok, error }, {
      args,
      status: 0,
      type: "result",
      ok: true,
      error: undefined,
    });
    return value;
  }

  return { ...scratch, home, cwd, cli, output };
}
