/** Runs `deno test` with the given arguments, and ends with a plain count. */
const child = new Deno.Command(Deno.execPath(), {
  args: ["test", "-A", "--no-check", ...Deno.args.length ? Deno.args : ["tests"]],
  env: { NO_COLOR: "1" },
  stdin: "null",
  stdout: "piped",
}).spawn();

let output = "";
for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
  output += text;
  await Deno.stdout.write(new TextEncoder().encode(text));
}
const { code } = await child.status;
const summary = output.match(/^(ok|FAILED) \| .*/gm)?.at(-1) ?? "";
const count = (word: string) => Number(new RegExp(`(\\d+) ${word}`).exec(summary)?.[1] ?? 0);
const skipped = count("ignored") ? `, ${count("ignored")} skipped` : "";
console.log(`${count("passed")} passed, ${count("failed") || Number(code !== 0)} failed${skipped}`);
Deno.exit(code);
