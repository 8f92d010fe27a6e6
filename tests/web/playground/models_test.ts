import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { HUB, TAB_MODELS } from "../../../core/model/local/catalog.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { readSettings } from "../../../web/playground/models/choice.ts";
import { serveFiles, stored } from "../../support/browser.ts";
import { serveHub } from "../../support/hub_server.ts";
import { serveModel } from "../../support/model_server.ts";
import {
  box,
  build,
  button,
  confirm,
  confirmModel,
  describeServer,
  dialogClosed,
  log,
  panel,
  playgroundTest,
  say,
  see,
  useModel,
} from "./support.ts";

const CORS = { "access-control-allow-origin": "*", "access-control-allow-headers": "authorization, content-type" };
const OK = { choices: [{ message: { role: "assistant", content: "Baa" }, finish_reason: "stop" }] };

Deno.test("settings of format 1 are read", async () => {
  const store = ramStore();
  await store.write(
    "playground.json",
    await Deno.readFile(new URL("../../fixtures/playground/settings-1.json", import.meta.url)),
  );
  assert.deepEqual(await readSettings(store), {
    choice: { provider: "groq", model: "some-model", key: "kept-key-123", keepKey: true },
    review: true,
  });
});

playgroundTest("a message with no model opens the choice of one, and is not lost", async (page) => {
  await say(page, "Hello there");
  await page.getByRole("dialog", { name: "Choose a model" }).waitFor();
  await page.getByRole("radio", { name: /In this tab/ }).check();
  await button(page, "Download").waitFor();
  await page.keyboard.press("Escape");
  await dialogClosed(page);
  assert.equal(await box(page).inputValue(), "Hello there");
  await button(page, "Nothing sent").waitFor();
});

playgroundTest("the dialog opens again when it is asked for the moment it has closed", async (page) => {
  await button(page, "Choose a model").click();
  await page.getByRole("dialog").evaluate((dialog) => {
    dialog.close();
    document.querySelector(".composer .model").click();
  });
  await page.getByLabel("API key").fill("made-up-key");
  await confirmModel(page);
});

playgroundTest("the model for the tab is downloaded on a click, kept, and removed", async (page) => {
  const { name, repo, file } = TAB_MODELS[0];
  await using hub = serveHub({ [repo]: { [file]: new Uint8Array(5000) } });
  await page.route(`${HUB}/**`, async (route) => {
    await route.fulfill({ response: await route.fetch({ url: route.request().url().replace(HUB, hub.url) }) });
  });
  await button(page, "Choose a model").click();
  await page.getByRole("radio", { name: /In this tab/ }).check();
  await button(page, "Download").click();
  await confirmModel(page);
  await page.reload();
  await button(page, "In this tab").click();
  await see(page, `${name} is kept in this browser (5 kB)`);
  assert.deepEqual(hub.downloads, [file]);
  await confirm(page, "Remove the download");
  await button(page, "Download").waitFor();
});

playgroundTest("the connection test tells success from CORS and from a server that is down", async (page) => {
  await using model = serveModel(["OK"]);
  const withoutCors = serveFiles(await build());
  await describeServer(page, model.baseUrl);
  await button(page, "Test connection").click();
  await see(page, "Connected. scripted answered.");

  await page.getByRole("combobox", { name: "Server" }).selectOption("ollama");
  await page.getByLabel("Base URL").fill(`${withoutCors.url}v1`);
  // Interception would answer the preflight itself.
  await page.context().unrouteAll();
  await button(page, "Test connection").click();
  await see(page.getByRole("alert"), /CORS.*OLLAMA_ORIGINS/);
  await withoutCors.close();
  await button(page, "Test connection").click();
  await see(page.getByRole("alert"), /Cannot reach.*local network/);
});

playgroundTest("a preset's key goes to that provider only, and is stored only on request", async (page) => {
  const keys = [];
  await page.route("https://api.groq.com/**", (route) => {
    keys.push(route.request().headers().authorization);
    return route.fulfill({ json: OK, headers: CORS });
  });
  await button(page, "Choose a model").click();
  await page.getByLabel("API key").fill("meant-for-another");
  await page.getByRole("combobox", { name: "Provider" }).selectOption("groq");
  assert.equal(await page.getByLabel("API key").inputValue(), "");
  await page.getByLabel("API key").fill("made-up-key");
  await confirmModel(page);
  await say(page, "Hello");
  await see(log(page), "1 model call");
  assert.deepEqual(keys, ["Bearer made-up-key"]);
  assert.doesNotMatch(await stored(page), /made-up-key/);

  await page.reload();
  await button(page, "Enter your key again").click();
  await page.getByLabel("API key").fill("made-up-key");
  await page.getByLabel("Keep the key").check();
  await confirmModel(page);
  assert.match(await stored(page), /made-up-key/);
  await page.reload();
  await page.getByTitle("Model", { exact: true }).click();
  await button(page, "Forget the current model and its key").click();
  await dialogClosed(page);
  assert.doesNotMatch(await stored(page), /made-up-key/);
});

playgroundTest("signing in to OpenRouter trades a code and its verifier for a key", async (page, site) => {
  let challenge, exchange, key;
  await page.route("https://openrouter.ai/**", (route) => {
    const request = route.request(), { pathname, searchParams } = new URL(request.url());
    if (pathname === "/auth") {
      challenge = searchParams.get("code_challenge");
      const body = `<a href="${searchParams.get("callback_url")}?code=made-up-code">Authorise</a>`;
      return route.fulfill({ contentType: "text/html", body });
    }
    if (pathname.endsWith("/keys")) exchange = request.postDataJSON();
    else key = request.headers().authorization;
    return route.fulfill({ json: key ? OK : { key: "signed-in-key" }, headers: CORS });
  });
  await button(page, "Choose a model").click();
  await button(page, "Sign in with OpenRouter").click();
  await page.getByRole("link", { name: "Authorise" }).click();
  await see(page, "Signed in to OpenRouter.");
  assert.equal(exchange.code, "made-up-code");
  assert.equal(createHash("sha256").update(exchange.code_verifier).digest("base64url"), challenge);
  await say(page, "Hello");
  await see(log(page), "1 model call");
  assert.deepEqual([key, page.url()], ["Bearer signed-in-key", site.url]);
  assert.doesNotMatch(await stored(page), /signed-in-key|verifier/);
});

playgroundTest("with review on, nothing goes unseen, and what is shown is what the server got", async (page) => {
  await using model = await useModel(page, [{ code: `await llm("a nested " + "question")` }], "made-up-key");
  const privacy = await panel(page, "Privacy"), review = page.getByRole("region", { name: "Review before sending" });
  await privacy.getByLabel("Review before sending").check();
  await say(page, "My private words");
  await see(review, "My private words");
  assert.equal(model.requests.length, 0);
  await button(review, "Send it").click();
  await see(review, "a nested question");
  await button(review, "Don't send").click();
  await see(page, "Not sent.");
  assert.equal(model.requests.length, 1);

  await button(page, "1 sent").waitFor();
  await privacy.locator("li summary").click();
  await privacy.getByLabel("Show the exact body").check();
  assert.equal(await privacy.locator("pre").textContent(), JSON.stringify(model.requests[0]));
  assert.doesNotMatch(await page.content(), /made-up-key/);
});
