#!/usr/bin/env node
/** The `lambkin` command as npm installs it. Node starts it, and it hands over to Deno. */
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import process from "node:process";
import { isatty } from "node:tty";
import { fileURLToPath } from "node:url";

/** The Deno that npm installed beside this package, or else the one on PATH. */
function findDeno() {
  if (process.versions.deno) return process.execPath;
  const { platform, arch } = process;
  const build = `@deno/${platform}-${arch}${platform === "linux" ? "-glibc" : ""}`;
  try {
    const besideDeno = createRequire(createRequire(import.meta.url).resolve("deno/package.json"));
    return besideDeno.resolve(`${build}/deno${platform === "win32" ? ".exe" : ""}`);
  } catch {
    return "deno";
  }
}

const main = fileURLToPath(new URL("../dist/deno/main.js", import.meta.url));
const flags = ["--allow-all", "--no-config", "--no-lock", "--node-modules-dir=manual"];
const child = spawn(findDeno(), ["run", ...flags, main, ...process.argv.slice(2)], { stdio: "inherit" });

// A terminal sends Ctrl-C to both processes, and a second one would mean "quit".
process.on("SIGINT", () => [0, 1, 2].some((stream) => isatty(stream)) || child.kill("SIGINT"));
for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
child.on("error", ({ code }) => {
  console.error(`Lambkin runs on Deno, which did not start (${code}). Install it: npm install -g deno`);
  process.exit(1);
});
