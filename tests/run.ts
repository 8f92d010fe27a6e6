/**
 * `deno task test [PATH…] [FLAG…]` runs test files side by side, and ends with a plain count. Flags go to `deno test`.
 * Each file gets a process of its own, because tests change the environment and the working folder.
 */
import { spawn } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

/** Tests also wait, so one more than the cores keeps them all busy. */
const JOBS = Number(Deno.env.get("DENO_JOBS")) || availableParallelism() + 1;
/** The package is built first. The files that need no build run meanwhile, and the slowest of the rest follow. */
const ORDER = [/package_test/, /tests.(core|repl|tasks)/, /access|firefox/, /playground|element/, /./];
const rankOf = (file: string) => ORDER.findIndex((pattern) => pattern.test(file));
/**
 * These test how sandboxes stop, so each has a new process with V8's defaults. Elsewhere processes are reused, and WASM
 * is not optimised: that takes half of a sandbox's CPU time, and most end before they gain from it.
 */
const OF_STOPPING = /limits_test|crash_test/;
const REUSE = `--preload=${new URL("support/reuse_isolates.ts", import.meta.url)}`;

function testFilesIn(path: string): string[] {
  if (statSync(path).isFile()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" });
  return names.filter((name) => /_test\.tsx?$/.test(name)).sort().map((name) => join(path, name));
}

const paths = Deno.args.filter((arg, at) => existsSync(arg) && Deno.args[at - 1] !== "--filter");
const flags = Deno.args.filter((arg) => !paths.includes(arg));
const files = (paths.length ? paths : ["tests"]).flatMap(testFilesIn)
  .sort((a, b) => rankOf(a) - rankOf(b));
const builds = Deno.makeTempDirSync({ prefix: "lambkin-builds-" });
const counts = { passed: 0, failed: 0, ignored: 0 };
const failedFiles: string[] = [];

/** Prints a file's output in one piece when it ends. */
async function runFile(file: string): Promise<void> {
  const isPlain = OF_STOPPING.test(file);
  const v8 = !isPlain && { DENO_V8_FLAGS: "--liftoff-only" };
  const env = { ...Deno.env.toObject(), ...v8, NO_COLOR: "1", LAMBKIN_TEST_BUILDS: builds };
  const args = ["test", "-A", "--no-check", ...isPlain ? [] : [REUSE], file, ...flags];
  const child = spawn(Deno.execPath(), args, { env, stdio: ["ignore", "pipe", "inherit"] });
  const [output, status] = await Promise.all([text(child.stdout), new Promise((end) => child.on("close", end))]);
  const summary = output.match(/^(ok|FAILED) \| .*/gm)?.at(-1) ?? "";
  const count = (word: string) => Number(new RegExp(`(\\d+) ${word}`).exec(summary)?.[1] ?? 0);
  counts.passed += count("passed");
  counts.failed += count("failed") || Number(status !== 0);
  counts.ignored += count("ignored");
  if (status !== 0) failedFiles.push(file);
  console.log(output.trimEnd(), "\n");
}

const queue = files.values();
await Promise.all(Array.from({ length: JOBS }, async () => {
  for (const file of queue) await runFile(file);
}));
Deno.removeSync(builds, { recursive: true });

for (const file of failedFiles) console.log(`FAILED ${file}`);
console.log(`${counts.passed} passed, ${counts.failed} failed${counts.ignored ? `, ${counts.ignored} skipped` : ""}`);
Deno.exit(counts.failed || !files.length ? 1 : 0);
