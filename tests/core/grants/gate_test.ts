import assert from "node:assert/strict";
import { commandPrefix, covers, flagOf, widen } from "../../../core/grants/access.ts";
import { listGrants, revokeGrant } from "../../../core/grants/lasting.ts";
import { hostCovers, hostOf, normalHost } from "../../../core/grants/hosts.ts";
import { errorOf, ramAgent, tempFolder, until, valueOf } from "../../support/agent.ts";
import { eventsOf, scriptedUser, serve } from "../../support/world.ts";

const ok = () => new Response("ok");

Deno.test("a host grant covers what it names and no more", () => {
  for (
    const [granted, url, expected] of [
      ["Example.com", "https://example.com./x", true],
      ["example.com", "http://example.com:8080", true],
      ["example.com:80", "http://example.com", true],
      ["example.com:80", "https://example.com", false],
      ["https://example.com/", "http://example.com", false],
      ["example.com", "https://api.example.com", false],
      ["example.com", "https://example.com.test", false],
      ["example.com", "https://example.com@other.test", false],
      ["*.example.com", "https://a.b.example.com", true],
      ["*.example.com", "https://badexample.com", false],
      ["[::1]", "http://[::1]:81", true],
      ["[::1]:80", "http://[::1]:81", false],
      ["bücher.example", "https://xn--bcher-kva.example", true],
    ]
  ) assert.equal(hostCovers(normalHost(granted), hostOf(new URL(url))), expected, `${granted} ${url}`);
  for (const wrong of ["example.com/api", "a b", "*", "a@b", ""]) {
    assert.throws(() => normalHost(wrong), /is not a host/);
  }
});

Deno.test("an approval covers no call of a higher risk, while a flag covers any", () => {
  const access = { kind: "mcp", resource: "files" };
  assert.ok(covers({ ...access, risk: "write" }, access, "read"));
  assert.ok(!covers({ ...access, risk: "write" }, access, "dangerous"));
  assert.ok(!covers({ ...access, risk: "read" }, access, "write"));
  assert.ok(covers(access, access, "dangerous"));
  assert.ok(!covers({ kind: "run", resource: "*", risk: "dangerous" }, { kind: "run", resource: "sh" }, "dangerous"));
  assert.ok(!covers({ kind: "net", resource: "a" }, { kind: "page", resource: "a:443" }, "write"));
  assert.equal(flagOf({ kind: "read", resource: "/my files/it's" }), `--allow-read='/my files/it'\\''s'`);
});

Deno.test("with nobody to ask, a refusal names the flag, and get allows no other method", async () => {
  await using server = serve(ok);
  await using agent = await ramAgent();
  const { code, message } = await errorOf(agent, `fetch("${server.url}")`);
  assert.equal(code, "not_granted");
  assert.ok(message.includes(`--allow-get=${server.host}`), message);
  agent.runtime.gate.grant({ kind: "get", resource: server.host });
  assert.equal(await valueOf(agent, `(await fetch("${server.url}", { method: "HEAD" })).status`), 200);
  assert.deepEqual(eventsOf(agent, "grant").map(({ decision }) => decision), ["session"]);
  for (const init of ['{ method: "delete" }', '{ headers: { "X-HTTP-Method-Override": "DELETE" } }']) {
    assert.match((await errorOf(agent, `fetch("${server.url}", ${init})`)).message, /--allow-net=127/);
  }
  assert.equal(server.requests.length, 1);
});

Deno.test("once, session, always and no last as long as they say, and each is in the transcript", async () => {
  await using server = serve(ok);
  const get = `(await fetch("${server.url}")).status`, user = scriptedUser("once", "no", "session", "always", "no");
  const first = await ramAgent({ user });
  await valueOf(first, get);
  assert.equal((await errorOf(first, get)).code, "denied");
  await valueOf(first, `${get}; ${get}`);
  await first.close();

  await using agent = await ramAgent({ user, store: first.store });
  await valueOf(agent, get);
  assert.deepEqual(eventsOf(agent, "grant").map(({ decision }) => decision), ["once", "no", "session", "always"]);
  await using other = await ramAgent({ store: first.store, session: "other" });
  await valueOf(other, get);
  const [grant] = await listGrants(first.store);
  assert.ok(await revokeGrant(first.store, grant));
  assert.equal((await errorOf(other, get)).code, "not_granted");
  assert.equal(server.requests.length, 5);
});

Deno.test("concurrent calls ask once, and the question shows each of them", async () => {
  await using server = serve(ok);
  const posts = (n) =>
    `(await Promise.allSettled(Array.from({ length: ${n} }, (_, i) => fetch("${server.url}/" + i, { method: "POST", body: "order " + i }))))
      .filter(({ value }) => value).length`;
  const user = scriptedUser("once", "no", "session");
  await using agent = await ramAgent({ user });
  assert.equal(await valueOf(agent, posts(3)), 3);
  const [{ summary, preview, risk }] = user.asked;
  assert.deepEqual([summary, risk], [`POST ${server.url}/0 (and 2 more)`, "write"]);
  for (const i of [0, 1, 2]) assert.match(preview, new RegExp(`POST ${server.url}/${i}\n.*\n\norder ${i}`));
  assert.equal(await valueOf(agent, posts(100)), 0);
  assert.equal(await valueOf(agent, posts(100)), 100);
  assert.equal(user.asked.length, 3);
});

Deno.test("waiting on the user is free, and a cancelled eval withdraws its question", async () => {
  await using server = serve(ok);
  let withdrawn = false;
  const slow = () => new Promise((resolve) => setTimeout(resolve, 2500, "once"));
  const never = ({ signal }) =>
    new Promise((_, reject) => signal.onabort = () => (withdrawn = true, reject(signal.reason)));
  const user = scriptedUser(slow, never, "once");
  await using agent = await ramAgent({ user, limits: { waitSeconds: 2 } });
  await valueOf(agent, `fetch("${server.url}")`);
  const waiting = errorOf(agent, `fetch("${server.url}")`);
  await until(() => user.asked.length === 2);
  agent.runtime.cancel();
  assert.equal((await waiting).code, "cancelled");
  assert.ok(withdrawn);
  await valueOf(agent, `fetch("${server.url}")`);
  assert.equal(server.requests.length, 2);
});

Deno.test("a read-only agent reads, and changes nothing even when granted", async () => {
  using folder = tempFolder();
  await using agent = await ramAgent({ readOnly: true, grants: { read: true, write: true, run: true } });
  assert.deepEqual(await valueOf(agent, `fs.list("${folder.path}")`), []);
  for (const code of [`fs.write("${folder.path}/a", "x")`, 'exec("true")']) {
    assert.equal((await errorOf(agent, code)).code, "read_only");
  }
});

Deno.test("grants of the wrong shape are refused at the start", async () => {
  await assert.rejects(ramAgent({ grants: { read: "/data" } }), /needs a list/);
  await assert.rejects(ramAgent({ grants: { net: ["example.com/api"] } }), /without a path/);
});

const writes = (folder, count) => `Array.from({ length: ${count} }, (_, i) => () => fs.write("${folder}/" + i, "x"))`;

Deno.test("fifty writes into one folder ask once, and the folder's grant opens nothing beside it", async () => {
  using folder = tempFolder();
  const out = `${folder.path}/out`;
  const user = scriptedUser({ decision: "session", wider: true }, "no");
  await using agent = await ramAgent({ user });
  await valueOf(agent, `for (const write of ${writes(out, 50)}) await write()`);
  assert.deepEqual(user.asked.map(({ access, wider }) => [access, wider]), [
    [[{ kind: "write", resource: `${out}/0` }], [{ kind: "write", resource: out }]],
  ]);
  assert.equal([...Deno.readDirSync(out)].length, 50);
  assert.deepEqual(eventsOf(agent, "grant")[0].access, user.asked[0].wider);
  for (const code of [`fs.write("${folder.path}/beside", "x")`, `fs.read("${out}/0")`]) {
    assert.equal((await errorOf(agent, code)).code, "denied");
  }
});

Deno.test("writes that come together in a folder are one question, and a plain yes grants just those files", async () => {
  using folder = tempFolder();
  const user = scriptedUser("session", "no");
  await using agent = await ramAgent({ user });
  await valueOf(agent, `await Promise.all(${writes(folder.path, 50)}.map((write) => write()))`);
  assert.deepEqual(user.asked.map(({ access, wider }) => [access.length, wider.length]), [[50, 1]]);
  await valueOf(agent, `fs.write("${folder.path}/49", "y")`);
  assert.equal((await errorOf(agent, `fs.write("${folder.path}/50", "y")`)).code, "denied");
});

Deno.test("an approval of a command covers those that start the same, and no others", () => {
  const run = (line) => ({ kind: "run", resource: "git", only: commandPrefix(line.split(" ").filter(Boolean)) });
  for (
    const [approved, later, expected] of [
      ["status", "status --short", true],
      ["status -s", "status", true],
      ["log -3", "log main", true],
      ["status", "checkout -- .", false],
      ["status", "-c core.pager=sh status", false],
      ["status", "", false],
      ["stash list", "stash drop", false],
      ["stash list", "stash", false],
      ["-C a status", "-C a status -s", true],
      ["-C a status", "-C a clean", false],
      ["", "", true],
      ["", "status", false],
    ]
  ) assert.equal(covers(run(approved), run(later), "dangerous"), expected, `${approved} | ${later}`);
  assert.ok(!covers(run("status"), { kind: "run", resource: "git" }, "dangerous"));
  assert.ok(covers({ kind: "run", resource: "git" }, run("status"), "dangerous"));
  for (const resource of ["/a", "C:/a", "."]) assert.equal(widen({ kind: "write", resource }).resource, resource);
});

Deno.test("a command that is always allowed is kept where format 1 does not take it for its program", async () => {
  const user = scriptedUser({ decision: "always" }, "no", { decision: "session", wider: true }, "no");
  await using agent = await ramAgent({ user });
  await valueOf(agent, 'await exec("echo", ["status"]); await exec("echo", ["status", "-s"])');
  const file = JSON.parse(new TextDecoder().decode(await agent.store.read("grants.json")));
  assert.deepEqual([file.format, file.grants, file.grants2[0].only], [1, [], ["status"]]);
  assert.equal((await errorOf(agent, 'exec("echo", ["checkout"])')).code, "denied");
  await valueOf(agent, 'await exec("echo", ["checkout"]); await exec("echo", ["clean"])');
  assert.ok(await agent.runtime.gate.revoke({ kind: "run", resource: "echo" }));
  assert.deepEqual(await agent.runtime.gate.list(), []);
});

Deno.test("a bare decision of a program's own user grants the whole program", async () => {
  const user = scriptedUser("session");
  await using agent = await ramAgent({ user });
  await valueOf(agent, 'await exec("echo", ["status"]); await exec("echo", ["checkout"])');
  assert.equal(user.asked.length, 1);
});

Deno.test("a refusal carries the user's reason, also to a second try, and any odd answer is a no", async () => {
  const user = scriptedUser({ decision: "no", wider: true, reason: "use the staging branch" }, null, { wider: true });
  await using agent = await ramAgent({ user });
  const { code, message } = await errorOf(agent, 'await exec("echo").catch(() => {}); await exec("echo")');
  assert.deepEqual([code, user.asked.length], ["denied", 1]);
  assert.match(message, /said no to run echo\. Their reason: use the staging branch/);
  for (const _ of [1, 2]) assert.match((await errorOf(agent, 'exec("echo")')).message, /Do not try another way/);
});
