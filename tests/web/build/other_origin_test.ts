import assert from "node:assert/strict";
import { browserTest, button, serveFiles } from "../../support/browser.ts";
import { built, serveSite } from "../../support/embed.ts";
import { examplesIn } from "../../support/manual.ts";

const POLICY = examplesIn("embedding.md", "csp").find(({ code }) => code.includes("cdn.example.com")).code.trim();

browserTest("a skill's form runs sql when the element comes from another origin, under Trusted Types", async (page) => {
  await using host = serveFiles((await built()).folder, { headers: { "access-control-allow-origin": "*" } });
  const text = `export default async function sum(file) {
    return (await sql("SELECT sum(n) AS n FROM t", { t: file }))[0].n;
  }`;
  const skills = { type: "lambkin-skills", format: 1, skills: [{ name: "sum", kind: "function", text }] };
  const policy = POLICY.replaceAll("https://cdn.example.com", host.url);
  await using site = await serveSite('<lambkin-agent skills="skills.json"></lambkin-agent>', {
    headers: { "content-security-policy": `${policy}; require-trusted-types-for 'script'; trusted-types lambkin` },
    script: `${host.url}embed/lambkin.js`,
    files: { "skills.json": JSON.stringify(skills) },
  });
  await page.goto(site.url);
  await button(page, "Sum").click();
  const csv = { name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("n\n2\n3\n") };
  await page.locator("input[type=file]").first().setInputFiles(csv);
  await page.getByText("a.csv").first().waitFor({ state: "attached" });
  await button(page, "Run").click();
  assert.equal(await page.locator(".value, [part=error]").innerText(), "5");
});
