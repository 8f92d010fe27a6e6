import assert from "node:assert/strict";
import { tempFolder } from "../support/basics.ts";
import { lambkin } from "../support/cli.ts";

Deno.test("a port that is no port is wrong usage", async () => {
  using home = tempFolder();
  const { code, stderr } = await lambkin(["playground", "--port", "99999"], { home: home.path });
  assert.equal(code, 2);
  assert.match(stderr, /--port takes a number up to 65535/);
});
