/** `deno task build [playground] [embed] [package] [--out DIR]`. With no target, it builds all three into dist/. */
import { cp, rm } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "./bundle.ts";
import { BUDGET, buildEmbed } from "./embed.ts";
import { buildDeno, buildProxy, buildTypes, pack } from "./package.ts";
import { buildPlayground } from "./playground.ts";

const TARGETS = ["playground", "embed", "package"];
const USAGE = `Usage: deno task build ${TARGETS.map((target) => `[${target}]`).join(" ")} [--out DIR]`;

const { values, positionals } = await Promise
  .try(() => parseArgs({ options: { out: { type: "string" } }, allowPositionals: true })).catch(() => fail(USAGE));
const dist = resolve(values.out ?? join(ROOT, "dist"));
const targets = positionals.length ? positionals : TARGETS;
const report = (path: string, words: string) => console.log(`${relative(".", path).padEnd(24)} ${words}`);
const kB = (bytes: number) => `${(bytes / 1000).toFixed(bytes < 1e4 ? 2 : 0)} kB`;

function fail(message: string): never {
  console.error(message);
  Deno.exit(1);
}

if (!targets.every((target) => TARGETS.includes(target))) fail(USAGE);

if (targets.includes("playground") || targets.includes("package")) {
  await buildPlayground(join(dist, "playground"));
  report(join(dist, "playground"), "the playground, for any file server");
}

if (targets.includes("embed") || targets.includes("package")) {
  const sizes = await buildEmbed(join(dist, "embed"));
  const [before, inUse] = (["beforeUse", "inUse"] as const).map((name) => `${kB(sizes[name])} of ${kB(BUDGET[name])}`);
  report(join(dist, "embed"), `gzipped: ${before} before first use; ${inUse} in use, WASM included`);
  if (sizes.beforeUse > BUDGET.beforeUse || sizes.inUse > BUDGET.inUse) {
    fail("The element is over its size budget. Load what is new with `await import()`, when it is first needed.");
  }
  await rm(join(dist, "examples"), { recursive: true, force: true });
  await cp(join(ROOT, "web/examples"), join(dist, "examples"), { recursive: true });
  report(join(dist, "examples"), "docs/, shop/ and headless/: serve the folder above");
  await buildProxy(dist);
  report(join(dist, "proxy.js"), "the proxy");
}

if (targets.includes("package")) {
  await buildDeno(dist);
  await buildTypes(join(dist, "types"));
  report(await pack(dist), "the npm package");
}
