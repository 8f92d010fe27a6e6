/** The page that published skills run on. It is one HTML file, so that it also opens from a disk. */
import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { FILE_LIST, SKILLS_TAG } from "../../core/skills/publish.ts";
import { sideFile } from "../../core/skills/side_file.ts";
import { SIDE_FILE_URL } from "../publish/from_disk.ts";
import { bundle } from "./bundle.ts";
import { slimming } from "./slim.ts";

/** A larger asset becomes a side file, which loads when it is first used. */
const INLINE_BYTES = 1_500_000;

function scriptUrl(source: string | Uint8Array): string {
  return `data:text/javascript;base64,${Buffer.from(source).toString("base64")}`;
}

/** Writes the folder publish/ into the built playground. */
export async function buildPublish(playground: string): Promise<void> {
  const output = await bundle({
    plugins: slimming(),
    worker: { format: "iife", rolldownOptions: { output: { codeSplitting: false, strict: true } } },
    build: {
      write: false,
      assetsDir: "",
      assetsInlineLimit: INLINE_BYTES,
      modulePreload: false,
      license: { fileName: "licenses.txt" },
      rolldownOptions: { input: "web/publish/main.tsx", output: { codeSplitting: false } },
    },
  });
  let code = output.find((file) => file.type === "chunk")!.code;
  const files: Record<string, string | Uint8Array> = {};
  for (const { fileName: name, source } of output.filter((file) => file.type === "asset")) {
    if (name === "licenses.txt") files[name] = source;
    else if (name.endsWith(".js")) code = code.replaceAll(name, scriptUrl(source));
    else {
      files[`${name}.js`] = sideFile(Buffer.from(source));
      code = code.replaceAll(name, SIDE_FILE_URL + name);
    }
  }
  files["index.html"] = page(code);
  files[FILE_LIST] = JSON.stringify(Object.keys(files));
  await mkdir(join(playground, "publish"), { recursive: true });
  for (const [name, data] of Object.entries(files)) await writeFile(join(playground, "publish", name), data);
}

function page(code: string): string {
  // These would end the script, or begin a comment, for the HTML parser. They stand only in strings and expressions.
  const script = code.replace(/<(?=\/?script|!--)/gi, "\\x3c").replace(/\r\n?/g, "\n").replaceAll("\0", "\\x00");
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${createHash("sha256").update(script).digest("base64")}' 'self' 'wasm-unsafe-eval'`,
    "worker-src blob:",
    "connect-src blob: data:",
    "img-src blob: data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>Loading</title>
${SKILLS_TAG}</script>
<body class="lambkin">
<p>Loading. This page needs JavaScript, and a browser from late 2025 or after.</p>
<script type="module">${script}</script>
`;
}
