/**
 * `deno task test [PATH…] [FLAG…]` runs test files side by side, and ends with a plain count. Flags go to `deno test`.
 * A few neighbouring files share a process, and so its modules, its browser and its isolates.
 */
import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

/** Tests also wait, so one more than the cores keeps them all busy. */
const JOBS = Number(Deno.env.get("DENO_JOBS")) || availableParallelism() + 1;
/**
 * Kinds of file, in order, and how many of each share a process. The package is built first, and what needs no build
 * runs meanwhile. The shortest come last, so that no core waits long for the end.
 */
const KINDS: [RegExp, number][] = [
  [/package_test/, 1],
  [/tests.(core|memory|tasks)/, 20],
  [/tests.web.playground/, 5],
  [/tests.web|browser_test/, 10],
  [/./, 4],
];
/**
 * These test how sandboxes stop, so each has a new process with V8's defaults. Elsewhere processes are reused, and WASM
 * is not optimised: that takes half of a sandbox's CPU time, and most end before they gain from it. A larger
 * young generation saves a short process its collections.
 */
const OF_STOPPING = /limits_test|crash_test/;
const CHANGES_PROCESS = /Deno\.(chdir|env\.set)\(/;
/** `deno task` has installed every package, so no process has to check them again. */
const INSTALLED = ["--config=deno.json", "--node-modules-dir=manual", "--no-lock"];
const REUSE = `--preload=${new URL("support/reuse_isolates.ts", import.meta.url)}`;

function testFilesIn(path: string): string[] {
  if (statSync(path).isFile()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" });
  return names.filter((name) => /_test\.tsx?$/.test(name)).sort().map((name) => join(path, name));
}

function batchesOf(files: string[]): string[][] {
  const isAlone = (file: string) => OF_STOPPING.test(file) || CHANGES_PROCESS.test(readFileSync(file, "utf8"));
  const byKind = Map.groupBy(files, (file) => KINDS.find(([pattern]) => pattern.test(file)));
  return KINDS.flatMap((kind) => {
    const all = byKind.get(kind) ?? [], sharing = all.filter((file) => !isAlone(file));
    const size = Math.min(kind[1], Math.ceil(files.length / JOBS)), length = Math.ceil(sharing.length / size);
    const batches = Array.from({ length }, (_, n) => sharing.slice(n * size, (n + 1) * size));
    return [...all.filter(isAlone).map((file) => [file]), ...batches];
  });
}

const paths = Deno.args.filter((arg, at) => existsSync(arg) && Deno.args[at - 1] !== "--filter");
const flags = Deno.args.filter((arg) => !paths.includes(arg));
const files = (paths.length ? paths : ["tests"]).flatMap(testFilesIn);
const builds = Deno.makeTempDirSync({ prefix: "lambkin-builds-" });
const counts = { passed: 0, failed: 0, ignored: 0 };
const failedBatches: string[][] = [];

/** Prints a batch's output in one piece when it ends. */
async function runBatch(batch: string[], n: number): Promise<void> {
  const entry = join(builds, `batch_${n}.js`), isPlain = OF_STOPPING.test(batch[0]);
  writeFileSync(entry, batch.map((file) => `import ${JSON.stringify(pathToFileURL(file))};\n`).join(""));
  const v8 = !isPlain && { DENO_V8_FLAGS: "--liftoff-only,--min-semi-space-size=16" };
  const env = { ...Deno.env.toObject(), ...v8, NO_COLOR: "1", LAMBKIN_TEST_BUILDS: builds };
  const args = ["test", "-A", "--no-check", ...INSTALLED, ...isPlain ? [] : [REUSE], entry, ...flags];
  const child = spawn(Deno.execPath(), args, { env, stdio: ["ignore", "pipe", "inherit"] });
  const [output, status] = await Promise.all([text(child.stdout), new Promise((end) => child.on("close", end))]);
  const summary = output.match(/^(ok|FAILED) \| .*/gm)?.at(-1) ?? "";
  const count = (word: string) => Number(new RegExp(`(\\d+) ${word}`).exec(summary)?.[1] ?? 0);
  counts.passed += count("passed");
  counts.failed += count("failed") || Number(status !== 0);
  counts.ignored += count("ignored");
  if (status !== 0) failedBatches.push(batch);
  console.log(output.replace(/(?<=^running .* from ).*/m, () => batch.join(" ")).trimEnd(), "\n");
}

const queue = batchesOf(files).entries();
await Promise.all(Array.from({ length: JOBS }, async () => {
  for (const [n, batch] of queue) await runBatch(batch, n);
}));
Deno.removeSync(builds, { recursive: true });

for (const batch of failedBatches) console.log(`FAILED in ${batch.join(" ")}`);
console.log(`${counts.passed} passed, ${counts.failed} failed${counts.ignored ? `, ${counts.ignored} skipped` : ""}`);
Deno.exit(counts.failed || !files.length ? 1 : 0);
