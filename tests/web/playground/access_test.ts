import assert from "node:assert/strict";
import axe from "axe-core";
import { serveModel } from "../../support/model_server.ts";
import {
  bankExport,
  button,
  dialogClosed,
  drop,
  log,
  panel,
  playgroundTest,
  runExample,
  say,
  see,
  useModel,
} from "./support.ts";

const SCRIPT = [
  { code: `// Saves\nconst n = Math.abs(1); await fs.write("a.txt", "one"); nope()` },
  "# Done\n\n- [a link](https://example.com)\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n```js\nlet a = 'b'\n```",
];

async function check(page, view) {
  for (const colorScheme of page.viewportSize().width > 480 ? ["dark", "light"] : ["light"]) {
    await page.emulateMedia({ colorScheme });
    assert.deepEqual(await faultsOf(page), [], `${view}, ${colorScheme}`);
  }
}

function faultsOf(page) {
  return page.evaluate(async () => {
    // The dark scheme changes only colours, and the light one is held to every rule that can be serious.
    const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const runOnly = globalThis.axe._audit.rules.filter(({ impact, enabled, tags }) =>
      enabled && /serious|critical/.test(impact) && !tags.some((tag) => /experimental|deprecated/.test(tag)) &&
      (!isDark || tags.includes("cat.color"))
    ).map(({ id }) => id);
    if (!runOnly.includes("color-contrast")) return ["axe lists its rules in another way"];
    const { violations } = await globalThis.axe.run({ runOnly, resultTypes: ["violations"] });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const wide = [...document.querySelectorAll("html, aside, dialog, .conversation")]
      .filter((box) => box.scrollWidth > box.clientWidth).map((box) => `${box.localName} scrolls sideways`);
    const small = [...document.querySelectorAll("button")]
      .filter(({ offsetHeight }) => innerWidth < 480 && offsetHeight && offsetHeight < 44).map((one) => one.outerHTML);
    return [...wide, ...small, ...serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))];
  });
}

for (const width of [1280, 340]) {
  playgroundTest(`axe finds nothing serious and nothing overflows: ${width} px`, async (page) => {
    await page.evaluate(axe.source);
    await check(page, "welcome");
    await runExample(page);
    await drop(page.locator("main"), "a-rather-long-name-for-an-export-from-a-bank.csv", bankExport(50));
    await see(page, "50 rows, read in this tab");
    await page.getByText("Change how it is read").click();
    await check(page, "example and file");
    await button(page, "Choose a model").click();
    await page.getByRole("dialog").waitFor();
    await check(page, "dialog");
    await page.keyboard.press("Escape");
    await using _model = await useModel(page, SCRIPT);
    await say(page, "Go");
    await see(page, "Allow this?");
    await check(page, "approval");
    await button(page, "Allow once").click();
    await see(page, "2 model calls");
    await page.locator(".eval summary").last().click();
    await check(page, "answer");
    for (const name of ["Files", "Heap", "Facts", "Privacy", "Sessions", "Skills"]) {
      const opened = await panel(page, name);
      await opened.locator(".list, .empty").first().waitFor();
      if (name === "Skills") await button(opened, /spendingReport/).click().then(() => see(opened, "Version 1"));
      await check(page, name);
    }
  }, { viewport: { width, height: 800 } });
}

playgroundTest("the example, a model, an approval and a panel can all be worked from the keyboard", async (page) => {
  await using model = serveModel([{ code: `await fs.write("a.txt", "one")` }, "Written"]);
  const { keyboard } = page;
  async function reach(control) {
    await control.waitFor();
    const found = await control.elementHandle();
    for (let presses = 0; !await found.evaluate((element) => element === document.activeElement); presses++) {
      assert.ok(presses < 80, `Tab never reaches ${control}`);
      await keyboard.press("Tab");
    }
  }
  const press = (control) => reach(control).then(() => keyboard.press("Enter"));

  await runExample(page, page, press);
  await press(button(page, "Spent"));
  await page.locator("th[aria-sort]").waitFor();
  await press(button(page, "Run"));
  await button(log(page), /2026-09 \(2\).xlsx/).waitFor();

  await press(button(page, "Choose a model"));
  await page.getByRole("dialog").waitFor();
  await keyboard.press("ArrowRight");
  await reach(page.getByLabel("Base URL"));
  await keyboard.type(`${model.baseUrl}\n`);
  await dialogClosed(page);
  await reach(page.getByRole("textbox", { name: "Message" }));
  await keyboard.type("Write it\n");
  await see(page, "Allow this?");
  await keyboard.press("Tab");
  await press(button(page, "Allow once"));
  await see(log(page), "Written");
  await page.locator(".composer textarea:focus").waitFor();

  await press(button(page.getByRole("navigation"), "Heap"));
  await reach(page.getByRole("textbox", { name: "Console" }));
  await keyboard.type("6 * 7\n");
  await see(page.locator(".console"), "42");
  await keyboard.press("Escape");
  await page.getByRole("complementary").waitFor({ state: "detached" });
  await page.locator("nav button:focus", { hasText: "Heap" }).waitFor();

  await press(button(page, "Switch between light and dark"));
  await page.reload();
  await page.locator("html[data-theme=dark]").waitFor();
});
