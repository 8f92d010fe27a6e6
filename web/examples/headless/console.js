import { openAgent } from "../../embed/lambkin.js";

const form = document.querySelector("form");
const output = document.querySelector("pre");

try {
  const agent = await openAgent({ home: "headless-example", functions: { pageTitle: () => document.title } });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const result = await agent.eval(form.elements.code.value);
    output.textContent = result.ok ? JSON.stringify(result.value) : result.error.message;
  });
  form.querySelector("button").disabled = false;
} catch (error) {
  output.textContent = error.message;
}
