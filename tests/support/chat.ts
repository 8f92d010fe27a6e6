/** `lambkin telegram` in a process of its own, with a stand-in for Telegram and a scripted model. */
import assert from "node:assert/strict";
import { tempFolder, until } from "./basics.ts";
import { spawnLambkin } from "./cli.ts";
import { homeWith } from "./jobs.ts";
import { serveModel } from "./model_server.ts";
import { serveTelegram, TOKEN } from "./telegram.ts";

/** `script` takes the model's next steps. On leaving, it checks that the bot broke none of the API's rules. */
export function chatWorld(skills) {
  const home = homeWith(skills);
  const folder = tempFolder();
  const telegram = serveTelegram();
  const script = [];
  const model = serveModel(() => script.shift());
  const where = {
    home: home.path,
    cwd: folder.path,
    env: { LAMBKIN_MODEL: "scripted", LAMBKIN_BASE_URL: model.baseUrl },
  };
  const world = {
    ...{ home, folder, telegram, script, model, where },
    bot: undefined,
    start: (...flags) => world.bot = spawnLambkin(["telegram", ...flags], where),
    /** Starts it for the first time, and gives the pairing code. */
    async setUp(...flags) {
      const bot = world.start("--api-url", telegram.url, ...flags);
      await bot.write(TOKEN + "\n");
      await bot.end();
      return (await until(() => /send (\w+) to @stand_in_bot/.exec(bot.stderr)))[1];
    },
    async pair(...flags) {
      assert.match(await world.ask(`/start ${await world.setUp(...flags)}`), /^Paired/);
    },
    async ask(text, fields) {
      telegram.write(text, fields);
      return (await telegram.next()).text;
    },
    /** A reply that is being sent during a kill may come twice, so this waits until none is. */
    async kill() {
      await until(() => !JSON.parse(Deno.readTextFileSync(`${home.path}/telegram/state.json`)).outbox.length);
      await world.bot[Symbol.asyncDispose]();
    },
    async [Symbol.asyncDispose]() {
      for (const part of [world.bot, telegram, model]) await part?.[Symbol.asyncDispose]();
      home[Symbol.dispose]();
      folder[Symbol.dispose]();
      assert.deepEqual(telegram.refused, []);
    },
  };
  return world;
}
