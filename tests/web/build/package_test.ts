/** Every way of installing, by the manual's own commands, in a copy of the source. Only the registry is reached. */
import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { build, createServer } from "vite";
import { browserTest, buildFolder, builtPackage, serveFiles } from "../../support/browser.ts";
import { examplesIn, exampleUnder } from "../../support/manual.ts";
import { serveModel } from "../../support/model_server.ts";

const ROOT = resolve(import.meta.dirname, "../../..");
const SOURCE = ["core", "memory", "repl", "web", "docs", "deno.json", "deno.lock", "package.json", "LICENSE"];
/** The unpacked package of commit 6b65595. */
const RELEASED_BYTES = 7_873_183;
const scratch = Deno.realPathSync(buildFolder()), dist = join(await builtPackage(), "dist");
const PATH = [join(scratch, "global/bin"), dirname(Deno.execPath()), Deno.env.get("PATH")].join(delimiter);

async function sh(script, cwd, env = {}) {
  const { code, stdout, stderr } = await new Deno.Command("sh", {
    args: ["-ec", script],
    cwd,
    env: {
      PATH,
      NO_COLOR: "1",
      LAMBKIN_HOME: join(cwd, "home"),
      DENO_INSTALL_ROOT: join(scratch, "global"),
      npm_config_cache: join(scratch, "npm"),
      npm_config_audit: "false",
      npm_config_update_notifier: "false",
      ...env,
    },
  }).output();
  const text = new TextDecoder().decode(stdout).trim();
  assert.equal(code, 0, `${script}\n${text}\n${new TextDecoder().decode(stderr)}`);
  return text;
}

function folder(name, files = { "package.json": '{"type": "module"}' }) {
  const path = join(scratch, name);
  Deno.mkdirSync(path, { recursive: true });
  for (const [file, text] of Object.entries(files)) Deno.writeTextFileSync(join(path, file), text);
  return path;
}

function clone(name) {
  for (const part of SOURCE) cpSync(join(ROOT, part), join(scratch, name, part), { recursive: true });
  return join(scratch, name);
}

async function follow(heading, source, cwd) {
  const printed = await sh(exampleUnder("install.md", heading, "sh").replaceAll("/path/to/lambkin", source), cwd);
  assert.equal(printed.split("\n").at(-1), "42");
}

/** A model reads a table and leaves a skill, which a second process then runs without it. */
async function mainJob(lambkin, cwd, env) {
  const code = `/** Adds up a file's amounts. */
    async function total(file) { return (await fs.table(file)).reduce((sum, row) => sum + row.amount, 0) }
    await total("a.csv")`;
  await using model = serveModel(({ messages }) =>
    messages.at(-1).role === "tool" ? `It is ${messages.at(-1).content.split("\n")[0]}.` : { code }
  );
  Deno.writeTextFileSync(join(cwd, "a.csv"), "item,amount\ntea,2\nbread,3\n");
  Deno.writeTextFileSync(join(cwd, "b.csv"), "item,amount\ntea,20\nbread,30\n");
  assert.equal(await sh(`${lambkin} --allow-read=. --base-url ${model.baseUrl} "Add up a.csv"`, cwd, env), "It is 5.");
  assert.equal(await sh(`${lambkin} run total b.csv --allow-read=.`, cwd, env), "50");
}

let installing;
const installed = () =>
  installing ??= (async () => {
    const report = Deno.readTextFileSync(join(dist, "../report.txt")), app = folder("app");
    await follow("With npm, from a tarball", dirname(dist), app);
    return { report, app };
  })();

const test = (name, fn) => Deno.test({ name, fn, sanitizeOps: false, sanitizeResources: false });

test("the build prints both sizes, and its tarball runs the main job on a machine with only Node", async () => {
  const { report, app } = await installed();
  assert.match(report, /[\d.]+ kB of 6.00 kB before first use; \d+ kB of 450 kB in use/);
  const bin = folder("only-node", {});
  Deno.symlinkSync(await sh("node -p process.execPath", app), join(bin, "node"));
  await mainJob(`PATH=${bin} node_modules/.bin/lambkin`, app);
  assert.equal(await sh("node_modules/.bin/lambkin eval 'throw 1' || echo status $?", app), "status 1");
  const others = [...Deno.readDirSync(join(app, "node_modules"))].map(({ name }) => name).filter((n) => n[0] !== ".");
  assert.deepEqual(others.sort(), ["@deno", "deno", "lambkin"]);
  assert.equal(await sh(`node_modules/.bin/lambkin eval 'sql("SELECT 7 / 2 AS a")'`, app), '[{"a":3.5}]');
});

const filesIn = (path) =>
  readdirSync(path, { recursive: true }).filter((name) => Deno.statSync(join(path, name)).isFile);

test("the installed package is at most 25 MB larger than version 0.1.0, and holds PDFium once", async () => {
  const path = join((await installed()).app, "node_modules/lambkin"), names = filesIn(path);
  const bytes = names.reduce((sum, name) => sum + Deno.statSync(join(path, name)).size, 0);
  assert.ok(bytes <= RELEASED_BYTES + 25e6, `It takes ${bytes} bytes.`);
  assert.equal(names.filter((name) => name.includes("pdfium.wasm")).length, 1);
});

test("the installed command serves every file of the static playground, byte for byte", async () => {
  const { app } = await installed();
  await using server = new Deno.Command(join(app, "node_modules/.bin/lambkin"), {
    args: ["playground", "--port", "0"],
    env: { LAMBKIN_HOME: join(app, "home") },
    stderr: "piped",
  }).spawn();
  let said = "";
  for await (const text of server.stderr.pipeThrough(new TextDecoderStream()).values({ preventCancel: true })) {
    if (/:\d+\//.test(said += text)) break;
  }
  const [url] = /http:\S+/.exec(said), names = filesIn(join(dist, "playground"));
  assert.ok(names.some((name) => /^publish.pdfium/.test(name)));
  for (const name of names) {
    const served = Buffer.from(await (await fetch(url + name)).arrayBuffer());
    assert.ok(served.equals(Deno.readFileSync(join(dist, "playground", name))), name);
  }
});

test("in Node, the library says at its import that it needs Deno, and the remedy works", async () => {
  const { app } = await installed();
  const said = await sh(`node -e 'import("lambkin")' 2>&1`, app);
  assert.match(said, /needs Deno/);
  const program = 'import { openAgent } from "lambkin"; console.log((await (await openAgent()).eval("6 * 7")).value)';
  Deno.writeTextFileSync(join(app, "program.js"), program);
  assert.match(await sh("node program.js 2>&1 || echo failed", app), /Error: Lambkin needs Deno[^]*failed$/);
  assert.equal(await sh(/npx .*/.exec(said)[0].replace("FILE", "program.js"), app), "42");
});

test("a git URL installs a package that runs the main job", async () => {
  const source = clone("repository"), app = folder("from-git");
  const author = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
  await sh(`git init -q && git add -A && git ${author} commit -qm source`, source);
  await follow("With npm, from git", source, app);
  await mainJob("node_modules/.bin/lambkin", app);
  assert.ok(Deno.statSync(join(app, "node_modules/lambkin/dist/types/browser.d.ts")).isFile);
});

test("a fresh clone fetches a library when it is first used, and finds that library's files", async () => {
  const source = clone("light");
  const fetched = () => [...Deno.readDirSync(join(source, "node_modules/.deno"))].map(({ name }) => name).join(" ");
  const lambkin = "deno run -qA repl/main.ts";
  await mainJob(lambkin, source);
  assert.doesNotMatch(fetched(), /vite|playwright|typescript|modelcontextprotocol|pdfium|sqlite|resvg|xlsx/);
  const code = `await fs.write("c.png", { type: "bar", data: [{ x: "a", y: 1 }], x: "x", y: "y" });
    await sql("SELECT 7 / 2 AS a")`;
  assert.equal(await sh(`${lambkin} --allow-write=. eval '${code}'`, source), '[{"a":3.5}]');
});

test("deno install -g from a fresh clone runs the main job, and the clone installs no second Deno", async () => {
  const source = clone("clone"), elsewhere = folder("elsewhere", {});
  await follow("With Deno", source, elsewhere);
  await mainJob("lambkin", elsewhere);
  assert.equal(await sh(`deno task -q start eval "6 * 7"`, source), "42");
  assert.ok(![...Deno.readDirSync(join(source, "node_modules/.deno"))].some(({ name }) => /^@?deno[@+]/.test(name)));
});

test("the manual's library examples print what they say, in Deno, from the package", async () => {
  const { app } = await installed();
  await using model = serveModel(["6765"]);
  for (const { code } of examplesIn("library.md", "js")) {
    Deno.writeTextFileSync(join(app, "example.js"), code.replace("http://localhost:11434/v1", model.baseUrl));
    const said = [...code.matchAll(/console\.log.*; \/\/ (.*)/g)].map(([, line]) => line).join("\n");
    assert.equal(await sh("deno run -A example.js", app, { LAMBKIN_HOME: join(app, "examples") }), said || "6765");
  }
});

test("the package's types accept right use and refuse wrong use, for Deno and for bundlers", async () => {
  const { app } = await installed();
  Deno.writeTextFileSync(
    join(app, "typed.ts"),
    `import { type AgentEvent, openAgent } from "lambkin";
    import "lambkin/element";
    import { createProxy } from "lambkin/proxy";
    const agent = await openAgent({ grants: { get: ["example.com"] }, functions: { twice: (n: number) => n * 2 } });
    agent.events.subscribe((event: AgentEvent) => event.type === "outcome" && event.status);
    const result = await agent.run("Hello");
    export const answer: string = result.ok ? result.value : result.error.code;
    document.createElement("lambkin-agent").suggestions = ["Hello"];
    // @ts-expect-error a limit is a number
    await openAgent({ limits: { maxSteps: "many" } });
    // @ts-expect-error settings are missing
    createProxy({ model: "one" });`,
  );
  const tsc = "--noEmit --strict --target esnext --module preserve --types '' typed.ts";
  await sh(`deno run -A --config ${ROOT}/deno.json npm:typescript/tsc ${tsc}`, app);
  Deno.writeTextFileSync(join(app, "in_deno.ts"), `/// <reference lib="dom" />\nimport "./typed.ts";`);
  await sh("deno check in_deno.ts", app);
});

test("every export of the package has a doc comment", async () => {
  await installed();
  const texts = [...Deno.readDirSync(join(dist, "types"))].map(({ name }) => ({
    name,
    text: Deno.readTextFileSync(join(dist, "types", name)),
  }));
  const names = texts.filter(({ name }) => !name.includes("-")).flatMap(({ text }) => [
    ...[...text.matchAll(/^export (?:declare )?(?:function|class|const|interface|type) (\w+)/gm)].map(([, name]) =>
      name
    ),
    ...[...text.matchAll(/^export (?:type )?\{(.*)\}/gm)].flatMap(([, list]) =>
      list.split(",").map((item) => /(?:type )?(\w+)/.exec(item)[1])
    ),
  ]);
  assert.ok(names.includes("openAgent") && names.includes("Agent"));
  const all = texts.map(({ text }) => text).join("\n");
  const bare = names.filter((name) => !new RegExp(`\\*/\\n(export |declare )*\\w+ ${name}\\b`).test(all));
  assert.deepEqual([...new Set(bare)], []);
});

test("the executable's entry runs the main job, and as an isolate gives up every permission", async () => {
  await installed();
  const states = `["read", "write", "net", "env", "sys", "run", "ffi", "import"]
    .map((name) => Deno.permissions.querySync({ name }).state)`;
  const cwd = folder("standalone", { "watch.js": `onunload = () => console.log(...new Set(${states}));` });
  const entry = join(dist, "deno/standalone.js");
  await mainJob(`deno run -A --no-config ${entry}`, cwd);
  assert.equal(
    await sh(`deno run -A --no-config --preload ./watch.js ${entry} --lambkin-isolate </dev/null`, cwd),
    "prompt",
  );
});

async function viteApp(model) {
  const { app: root } = await installed();
  const page = '<!doctype html><script type="module" src="/main.js"></script><output></output><lambkin-agent>';
  Deno.writeTextFileSync(join(root, "index.html"), page.replace("agent>", `agent endpoint="${model.baseUrl}">`));
  Deno.writeTextFileSync(
    join(root, "main.js"),
    `import { openAgent } from "lambkin";
    import "lambkin/element";
    const agent = await openAgent({ save: false, grants: { get: [location.host] }, functions: { twice: (n) => n * 2 } });
    const { value, error } = await agent.eval(\`[await twice(21), (await fetch("\${location.href}")).status]\`);
    const answer = await document.querySelector("lambkin-agent").ask("Add");
    document.querySelector("output").value = JSON.stringify([value ?? error, answer]);`,
  );
  return { root, configFile: false, logLevel: "error" };
}

const adding = ({ messages }) => messages.at(-1).role === "tool" ? messages.at(-1).content : { code: "1 + 2" };
const shown = async (page) => JSON.parse(await page.locator("output:not(:empty)").textContent());

browserTest("a Vite app that imports the package works when it is built", async (page) => {
  await using model = serveModel(adding);
  const config = await viteApp(model);
  await build(config);
  await using server = serveFiles(join(config.root, "dist"));
  await page.goto(server.url);
  assert.deepEqual(await shown(page), [[42, 200], { ok: true, value: "3" }]);
});

browserTest("a Vite app that imports the package works on the dev server", async (page) => {
  await using model = serveModel(adding);
  const server = await createServer({ ...await viteApp(model), server: { host: "127.0.0.1", port: 0, watch: null } });
  try {
    await page.goto((await server.listen()).resolvedUrls.local[0]);
    assert.deepEqual(await shown(page), [[42, 200], { ok: true, value: "3" }]);
  } finally {
    await page.close();
    await server.close();
  }
});
