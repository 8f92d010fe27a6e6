import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { ROOT } from "./support/cli.ts";

const read = (path) => Deno.readTextFileSync(join(ROOT, path));
const find = (pattern) => globSync(pattern, { cwd: ROOT });
const captures = (text, pattern) => Array.from(text.matchAll(pattern), (match) => match[1]);

Deno.test("imports go one way, and core and memory need no particular runtime", () => {
  const below = { memory: [], core: ["memory"], repl: ["core", "memory"], web: ["core", "memory"] };
  const files = find("{memory,core,repl,web}/**/*.{ts,tsx}");
  assert.ok(files.includes("core/loop.ts"));
  for (const file of files) {
    const [layer] = file.split("/"), text = read(file);
    for (const target of captures(text, /(?:from |import\()"(\.[^"]+\.tsx?)"/g)) {
      const [reached] = normalize(join(dirname(file), target)).split("/");
      assert.ok([layer, ...below[layer]].includes(reached), `${file} imports ${target}`);
    }
    if (layer === "core" || layer === "memory") {
      assert.doesNotMatch(text, /(from |import\()"node:|\bDeno\.[a-zA-Z]/, file);
    }
  }
});

Deno.test("no import leads round in a cycle, be it of types or by import(), and only front ends know the runtime", () => {
  const importsOf = (file) =>
    captures(read(file), /(?:from |import\(|import )"(\.[^"]+\.tsx?)"/g).map((target) =>
      normalize(join(dirname(file), target))
    );
  const done = new Set();
  function visit(file, way) {
    assert.ok(!way.includes(file), [...way.slice(way.indexOf(file)), file].join(" → "));
    if (!done.has(file)) importsOf(file).forEach((next) => visit(next, [...way, file]));
    done.add(file);
  }
  find("{memory,core,repl,web}/**/*.{ts,tsx}").forEach((file) => visit(file, []));
  const above = find("core/**/*.ts").filter((file) => importsOf(file).includes("core/runtime.ts"));
  assert.deepEqual(above.sort(), ["core/agent.ts", "core/demo/recording.ts", "core/public_types.ts"]);
});

Deno.test("the manual's links lead to files and headings that exist", () => {
  const anchorOf = (heading) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-");
  const pages = find("{README.md,docs/*.md}");
  assert.ok(pages.includes("docs/architecture.md"));
  for (const page of pages) {
    const prose = read(page).replace(/```[^]*?```|`[^`\n]*`/g, "");
    for (const link of captures(prose, /\]\((?!https?:)([^)]+)\)/g)) {
      const [file, anchor] = link.split("#"), target = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(join(ROOT, target)), `${page} links to ${link}`);
      const anchors = anchor ? captures(read(target), /^#+ (.*)/gm).map(anchorOf) : [undefined];
      assert.ok(anchors.includes(anchor), `${page} links to ${link}`);
    }
  }
});

Deno.test("source files that the manual or a comment names exist", () => {
  for (const file of find("{README.md,docs/*.md,{memory,core,repl,web}/**/*.{ts,tsx}}")) {
    for (const path of captures(read(file), /(?<![\w/.])((?:memory|core|repl|web|tests)\/[\w/]+\.tsx?)\b/g)) {
      assert.ok(existsSync(join(ROOT, path)), `${file} names ${path}`);
    }
  }
});
