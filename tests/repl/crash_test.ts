import assert from "node:assert/strict";
import { openAgent } from "../../repl/mod.ts";
import { errorOf, tempFolder, until, valueOf } from "../support/agent.ts";
import { DENO_ARGS, environment, lambkin, spawnLambkin } from "../support/cli.ts";
import { killRounds } from "../support/kill_rounds.ts";
import { serveModel } from "../support/model_server.ts";

function processes() {
  const { stdout } = new Deno.Command("ps", { args: ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="] }).outputSync();
  return new TextDecoder().decode(stdout).trim().split("\n").map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => state[0] !== "Z")
    .map(([pid, parent, , ...args]) => ({ pid: Number(pid), parent: Number(parent), args: args.join(" ") }));
}
const childrenOf = (pid) => processes().filter(({ parent, args }) => parent === pid && !args.startsWith("ps "));
const allGone = (children) => until(() => !processes().some(({ pid }) => children.some((child) => child.pid === pid)));

function serve(handler) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handler);
  const host = `127.0.0.1:${server.addr.port}`;
  return { url: `http://${host}/orders`, grant: `--allow-net=${host}`, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test("a POST's reply and a function over it come back after a restart, with no grant and no request", async () => {
  using home = tempFolder();
  let posts = 0;
  await using shop = serve(() => Response.json({ id: ++posts * 7 }));
  const code = `const order = await (await fetch("${shop.url}", { method: "POST" })).json(); const id = () => order.id`;
  assert.equal((await lambkin(["eval", code, shop.grant], { home: home.path })).code, 0);
  await Deno.remove(`${home.path}/cache`, { recursive: true }).catch(() => {});
  assert.equal((await lambkin(["eval", "id()"], { home: home.path })).stdout, "7\n");
  assert.equal(posts, 1);
});

Deno.test("after SIGKILL in mid-call, user and model hear that it may have happened, and it is not repeated", async () => {
  using home = tempFolder();
  let posts = 0;
  const release = Promise.withResolvers();
  await using shop = serve(() => (posts++, release.promise));
  await using server = await serveModel([{ code: `await fetch("${shop.url}", { method: "POST" })` }, "I will check."]);
  const flags = ["--model=scripted", `--base-url=${server.baseUrl}`, shop.grant];
  await using first = spawnLambkin(["Order it", ...flags], { home: home.path });
  await until(() => posts);
  first.kill();
  await first.done;
  release.resolve(new Response());

  const second = await lambkin(["Did it work?", ...flags], { home: home.path });
  assert.equal(second.stdout, "I will check.\n");
  assert.match(second.stderr, /may have happened.*POST/);
  assert.match(server.requests[1].messages.find(({ role }) => role === "tool").content, /may have happened.*POST/);
  assert.equal(posts, 1);
});

Deno.test("SIGKILL at random moments loses nothing and repeats nothing", async () => {
  const { acknowledged, cutShort: _, ...faults } = await killRounds(6, { seed: 7, withinMs: 300 });
  assert.ok(acknowledged > 0);
  assert.deepEqual(faults, { lost: [], repeated: [], untold: [], failures: [] });
});

Deno.test("an isolate that is stuck in a native call does not outlive a killed parent", async () => {
  using home = tempFolder();
  const code = "console.log('ready'); await help(); Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)";
  await using run = spawnLambkin(["eval", code, "--json"], { home: home.path });
  await until(() => run.stdout.includes('"return"'));
  const children = childrenOf(run.pid);
  const isolate = children.find(({ args }) => args.includes("--v8-flags"));
  assert.doesNotMatch(isolate.args, /--allow|\s-A\b/);
  run.kill();
  await allGone(children);
});

Deno.test("a runaway leaves no process, and an isolate that dies costs at most the eval that it ran", async () => {
  using home = tempFolder();
  const isolate = () => childrenOf(Deno.pid).find(({ args }) => args.includes("--v8-flags"));
  const functions = { die: () => Deno.kill(isolate().pid, "SIGKILL") };
  await using agent = await openAgent({ home: home.path, functions, limits: { timeoutSeconds: 1 } });
  await valueOf(agent, "let n = 1");
  let children = childrenOf(Deno.pid);
  assert.equal((await errorOf(agent, "n++; Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)")).code, "timeout");
  await allGone(children);
  assert.equal((await errorOf(agent, "n++; await die()")).code, "crashed");
  assert.equal(await valueOf(agent, "n"), 1);

  children = childrenOf(Deno.pid);
  functions.die();
  await allGone(children);
  assert.equal(await valueOf(agent, "n"), 1, "one that dies while idle costs nothing");
  children = childrenOf(Deno.pid);
  await agent.close();
  await allGone(children);
});

Deno.test("a program that forgets to close its agent still ends", async () => {
  using home = tempFolder();
  const script = `${home.path}/forgetful.ts`, mod = import.meta.resolve("../../repl/mod.ts");
  await Deno.writeTextFile(
    script,
    `console.log((await (await (await import("${mod}")).openAgent()).eval("6 * 7")).value)`,
  );
  const args = [...DENO_ARGS.slice(0, -1), script];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, env: environment({ home: home.path }) }).output();
  assert.equal(new TextDecoder().decode(stdout), "42\n");
});

Deno.test("on a full disk an effect does not run, the error says why, and the session is whole", async () => {
  using home = tempFolder();
  let posts = 0;
  await using shop = serve(() => Response.json(++posts));
  await lambkin(["eval", "let kept = 1"], { home: home.path });
  const log = `${home.path}/sessions/main/transcript.jsonl`, before = await Deno.readTextFile(log);

  // A limit on file size makes the kernel refuse a write halfway, as a full disk does.
  const code = `kept = 2; await fetch("${shop.url}", { method: "POST" }) // ${"x".repeat(100_000)}`;
  const full = await new Deno.Command("bash", {
    args: ["-c", `trap '' XFSZ; ulimit -f 64; exec "$@"`, "-", Deno.execPath(), ...DENO_ARGS, "eval", code, shop.grant],
    env: environment({ home: home.path }),
  }).output();
  assert.equal(full.code, 1);
  assert.match(new TextDecoder().decode(full.stderr), /Cannot write .*transcript\.jsonl.*Free some space/);
  assert.deepEqual([posts, await Deno.readTextFile(log)], [0, before]);
  assert.equal((await lambkin(["eval", "kept"], { home: home.path })).stdout, "1\n");
});
