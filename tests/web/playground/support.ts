/** The production build, served from a sub-path, and the moves that a user makes in it. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { browserTest, builtPlayground, button, IN_FIREFOX, serveFiles } from "../../support/browser.ts";
import { serveModel } from "../../support/model_server.ts";

export { builtPlayground as build, button };

/** A test in an open playground. It fails if the page throws, breaks its CSP or asks anything of another machine. */
export function playgroundTest(name, test, { before, ...options } = {}) {
  browserTest(name, async (page) => {
    const files = {}, faults = [], context = page.context();
    await using site = serveFiles(await builtPlayground(), { path: "/some/where/", files });
    context.on("weberror", (error) => faults.push(error.error().stack));
    context.on("console", (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
    await watchForOtherMachines(context, (url) => faults.push(`A request for ${url}`));
    await before?.(page, site);
    await open(page, site.url);
    await test(page, { ...site, files });
    assert.deepEqual(faults, []);
  }, { locale: "en-GB", serviceWorkers: "block", ...options });
}

/** Routing slows every request. Chromium does without, since it is started so that no other host resolves. */
function watchForOtherMachines(context, report) {
  const refuse = (route) => (report(route.request().url()), route.abort());
  if (IN_FIREFOX) return context.route(({ hostname }) => hostname !== "127.0.0.1", refuse);
  context.on(
    "requestfailed",
    (request) => /NAME_NOT_RESOLVED/.test(request.failure().errorText) && report(request.url()),
  );
}

export async function open(page, url) {
  await page.goto(url);
  await box(page).waitFor();
}

export const box = (page) => page.getByRole("textbox", { name: "Message" });
export const see = (scope, text) => scope.getByText(text).first().waitFor();
export const log = (page) => page.getByRole("log");

export async function panel(page, name) {
  const tab = button(page.getByRole("navigation"), name), opened = page.getByRole("complementary", { name });
  // A second click would close it, and a panel that is open is not drawn while the session changes.
  if (await tab.getAttribute("aria-pressed") !== "true") await tab.click();
  await opened.waitFor();
  return opened;
}

export async function confirm(scope, label, of = "") {
  await button(scope, `${label} ${of}`.trim()).first().click();
  await button(scope, /^Really/).click();
}

/** Fills in the dialog for a server, and leaves it open. */
export async function describeServer(page, baseUrl, key = "") {
  await page.getByTitle("Model", { exact: true }).click();
  await page.getByRole("radio", { name: /Your server/ }).check();
  await page.getByRole("combobox", { name: "Server" }).selectOption("custom");
  await page.getByRole("textbox", { name: "Model", exact: true }).fill("scripted");
  await page.getByLabel("Base URL").fill(baseUrl);
  await page.getByLabel("API key").fill(key);
}

/** The page is inert until its dialog has closed, and typing would go nowhere. */
export const dialogClosed = (page) => page.locator("dialog").waitFor({ state: "detached" });

export async function confirmModel(page) {
  await button(page, "Use this model").click();
  await dialogClosed(page);
}

/** Serves a scripted model, and chooses it. */
export async function useModel(page, script, key) {
  const model = serveModel(script);
  await describeServer(page, model.baseUrl, key);
  await confirmModel(page);
  return model;
}

/** Runs the bundled example to its end. Its own button speaks of an .xlsx too, so the whole name is waited for. */
export async function runExample(page, scope = page, press = (control) => control.click()) {
  await press(button(scope, /Where did the money go/));
  await button(log(page), /statement-2026-09\.xlsx/).waitFor();
  await page.locator(".chart svg").waitFor();
}

export async function say(page, text) {
  await box(page).fill(text);
  await box(page).press("Enter");
}

/** Types into the console, without waiting for the result. */
export async function enter(page, code) {
  const input = (await panel(page, "Heap")).getByRole("textbox", { name: "Console" });
  // The console takes nothing until its last eval has been saved.
  await page.locator(".console [type=submit]:not([aria-disabled=true])").waitFor();
  await input.fill(code);
  await input.press("Enter");
}

export async function evaluate(page, code) {
  await enter(page, code);
  await page.waitForFunction(() => document.querySelector(".console textarea").value === "");
  return await page.locator(".console .output").textContent();
}

export async function drop(target, name, text) {
  const dataTransfer = await target.page().evaluateHandle(([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
  }, [name, text]);
  await target.dispatchEvent("drop", { dataTransfer });
}

/** Through the browser's own clipboard, into a box that takes text. */
export async function paste(target, text) {
  await target.fill(text);
  for (const key of "axv") await target.press(`ControlOrMeta+${key}`);
}

export async function downloaded(control) {
  const [download] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return { name: download.suggestedFilename(), bytes: await Deno.readFile(await download.path()) };
}

export async function pick(control, name, text) {
  const file = { name, mimeType: "application/octet-stream", buffer: Buffer.from(text) };
  // Firefox's driver misses a file chooser now and then.
  if (IN_FIREFOX) return await control.locator("+ input").setInputFiles(file);
  const [chooser] = await Promise.all([control.page().waitForEvent("filechooser"), control.click()]);
  await chooser.setFiles(file);
}

/** A statement with semicolons, day-first dates and decimal commas, in which row n spends n and a half. */
export function bankExport(rows) {
  const lines = Array.from({ length: rows }, (_, i) => `${i % 28 + 1}.03.2026;Shop ${i % 7};-${i + 1},50`);
  return ["Date;Payee;Amount", ...lines].join("\r\n");
}
