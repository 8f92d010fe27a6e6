import assert from "node:assert/strict";
import { tempFolder } from "../support/basics.ts";
import { lambkin } from "../support/cli.ts";
import { FAR_OFF, homeWith } from "../support/jobs.ts";

const HOURS = `[0, 6].map((month) => new Date(Date.UTC(2027, month, 1, 12)).getHours())`;

Deno.test("a TZ that is a file, a rule or empty gives the right hours, in a session that opens again", async () => {
  using folder = tempFolder();
  Deno.mkdirSync(`${folder.path}/zoneinfo/Europe`, { recursive: true });
  Deno.writeTextFileSync(`${folder.path}/zoneinfo/Europe/Berlin`, "");
  Deno.symlinkSync(`${folder.path}/zoneinfo/Europe/Berlin`, `${folder.path}/localtime`);
  const home = `${folder.path}/home`;
  await lambkin(["eval", "const seen = []"], { home });
  for (const TZ of [`:${folder.path}/localtime`, "JST-9", "GMT+3", ""]) {
    await lambkin(["eval", `seen.push(${HOURS})`], { home, env: { TZ } });
  }
  const { stdout, stderr } = await lambkin(["eval", "seen"], { home, env: { TZ: "America/Lima" } });
  assert.deepEqual([stdout, stderr], ["[[13,14],[21,21],[9,9],[12,12]]\n", ""]);
});

Deno.test("a session and a job that were stored with no time zone open", async () => {
  using home = homeWith({ one: "function one() { return 1 }" });
  const options = { home: home.path, env: { TZ: "UTC" } };
  await lambkin(["eval", `const hours = ${HOURS}`], options);
  await home.schedule(["add", "j", FAR_OFF, "one"], options);
  for (const name of ["sessions/main/transcript.jsonl", "schedules/j/job.json"]) {
    const text = Deno.readTextFileSync(`${home.path}/${name}`), without = text.replace(/"zone": ?"UTC",/, "");
    assert.notEqual(without, text);
    Deno.writeTextFileSync(`${home.path}/${name}`, without);
  }
  const { stdout, stderr } = await lambkin(["eval", "hours"], { home: home.path, env: { TZ: "Asia/Tokyo" } });
  assert.deepEqual([stdout, stderr], ["[12,12]\n", ""]);
  assert.equal((await home.schedule(["run", "j"])).stdout, "1\n");
});
