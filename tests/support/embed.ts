/** The minified embed build, once for a run, and sites that use it. */
import { cpSync } from "node:fs";
import { join } from "node:path";
import { serveFiles, sharedBuild } from "./browser.ts";
import { serveModel } from "./model_server.ts";

/** A folder with embed/ and examples/, as in dist/. */
export async function built() {
  const folder = await sharedBuild("embed", async (folder) => {
    const { buildEmbed } = await import("../../web/build/embed.ts");
    const sizes = await buildEmbed(join(folder, "embed"));
    cpSync(new URL("../../web/examples", import.meta.url), join(folder, "examples"), { recursive: true });
    Deno.writeTextFileSync(join(folder, "sizes.json"), JSON.stringify(sizes));
  });
  return { folder, sizes: JSON.parse(Deno.readTextFileSync(join(folder, "sizes.json"))) };
}

export const INDEX = JSON.stringify([
  { url: "install.html", title: "Installing", content: "Unpack the archive and run the installer." },
  { url: "billing.html", title: "Billing", content: "Refunds are paid within ten days." },
]);

function html(body, script = "/embed/lambkin.js") {
  return `<!doctype html><html lang="en"><meta charset="utf-8"><title>A site</title>
    <script type="module" src="${script}"></script><main><h1>A site</h1>${body}</main>`;
}

/** Three pages that all hold `body`, and their index.json. */
export async function serveSite(body, { files, script, ...options } = {}) {
  const pages = ["index.html", "install.html", "billing.html"].map((name) => [name, html(body, script)]);
  const all = { ...Object.fromEntries(pages), "index.json": INDEX, ...files };
  return serveFiles((await built()).folder, { ...options, files: all });
}

export const element = (model, attributes = "") =>
  `<lambkin-agent content="index.json" endpoint="${model.baseUrl}" ${attributes}></lambkin-agent>`;

/** Opens a site whose pages hold `body` and an element that the parrot answers. */
export async function visitParrot(page, attributes, body = "") {
  const model = serveParrot(), site = await serveSite(body + element(model, attributes));
  await page.goto(site.url);
  return { ...site, model, [Symbol.asyncDispose]: () => Promise.all([site.close(), model[Symbol.asyncDispose]()]) };
}

/** A scripted model that evaluates a prompt which starts with "js:" and answers with the output, and echoes any other. */
export function serveParrot() {
  return serveModel(({ messages }) => {
    const { role, content } = messages.at(-1), prompt = content.split("\n\n").at(-1);
    if (role === "tool") return /^".*"$/.test(content) ? JSON.parse(content) : content;
    return prompt.startsWith("js:") ? { code: prompt.slice(3) } : `You said: ${prompt}`;
  });
}

export const ask = (page, prompt, nth = 0) =>
  page.locator("lambkin-agent").nth(nth).evaluate((element, prompt) => element.ask(prompt), prompt);

/** What the parrot answers when it has evaluated `code`. */
export const said = async (page, code, nth) => (await ask(page, `js:${code}`, nth)).value;

/** Collects the details of one of the element's events, on this page and the next ones. */
export async function listen(page, name) {
  const details = [], receiver = name.replace("-", "_");
  await page.exposeFunction(receiver, (detail) => details.push(detail));
  await page.addInitScript(`addEventListener("${name}", ({ detail }) => ${receiver}(detail))`);
  return details;
}
