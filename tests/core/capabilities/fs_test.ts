import { gzipSync } from "node:zlib";
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { lineBlocks } from "../../../core/capabilities/fs/line_blocks.ts";
import { encodeText } from "../../../core/capabilities/fs/encoding.ts";
import { planLines } from "../../../core/capabilities/fs/lines.ts";
import { storeFiles } from "../../../core/capabilities/fs/store_files.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { tempFolder, valueOf } from "../../support/agent.ts";
import { onBoth } from "../../support/files.ts";
import { scriptedAgent } from "../../support/scripted_agent.ts";
import { notesOf, scriptedUser } from "../../support/world.ts";

onBoth("text reads the same in every encoding, whole or by lines", async ({ value, put }) => {
  for (const [encoding, bom] of [["utf-8"], ["utf-8", true], ["utf-16le", true], ["utf-16be"], ["windows-1252"]]) {
    await put("a.txt", "Müller €\r\n\r\nlast line", encoding, bom);
    assert.deepEqual(
      await value(`var seen = []; for await (const line of fs.lines(D + "a.txt")) seen.push(line);
        [await fs.read(D + "a.txt", "utf8"), await fs.lines(D + "a.txt"), seen]`),
      ["Müller €\r\n\r\nlast line", ["Müller €", "", "last line"], ["Müller €", "", "last line"]],
    );
  }
  await put("empty", "");
  assert.deepEqual(await value(`[await fs.read(D + "empty"), await fs.lines(D + "empty")]`), ["", []]);
  await put("ru", "Привет\n", "windows-1251");
  assert.deepEqual(await value(`fs.lines(D + "ru", { encoding: "windows-1251" })`), ["Привет"]);
});

Deno.test("lines are the same wherever the pieces of a file end", async () => {
  const lines = fc.array(fc.stringMatching(/^[a-zé ਊ]{0,9}$/), { maxLength: 9 });
  const form = fc.tuple(fc.constantFrom("\n", "\r\n", "\r"), fc.constantFrom("utf-8", "utf-16le", "utf-16be"));
  await fc.assert(
    fc.asyncProperty(lines, form, fc.integer({ min: 1, max: 9 }), async (lines, [end, encoding], size) => {
      const bytes = encodeText(["head", ...lines].join(end) + end, { encoding, bom: true }), seen = [];
      const pieces = Array.from(
        { length: Math.ceil(bytes.length / size) },
        (_, i) => bytes.subarray(i * size, (i + 1) * size),
      );
      const blocks = lineBlocks(ReadableStream.from(pieces), undefined);
      for (let step; !step?.done;) seen.push(...(step = await blocks.next()).value.text?.split("\n") ?? []);
      assert.deepEqual(seen, ["head", ...lines]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

onBoth("a long file asks once, and its iterator's results stay apart", async ({ agent, value, error, put }) => {
  await put("log", `${"x".repeat(999)}\n`.repeat(5000) + "Müller", "windows-1252");
  assert.deepEqual(await value(`var n = 0, last; for await (last of fs.lines(D + "log")) n++; [n, last]`), [
    5001,
    "Müller",
  ]);
  assert.equal(agent.runtime.options.user.asked.length, 1);
  await put("ab", "a\nb\n");
  assert.deepEqual(
    await value(
      `var it = fs.lines(D + "ab")[Symbol.asyncIterator](); [await it.next(), await it.next(), await it.next()]`,
    ),
    [{ value: "a", done: false }, { value: "b", done: false }, { done: true }],
  );
  assert.match((await error(`for (const line of fs.lines(D + "ab"));`)).message, /for await/);
}, () => ({ user: scriptedUser("once") }));

onBoth("rows come back from every format that they are written in", async ({ agent, value, put }) => {
  const rows = [{ name: "=1+1", zip: "02134", sum: -1234.5 }, { name: "Zoë", zip: "10115", sum: null }];
  for (const extension of ["csv", "tsv", "json", "jsonl", "xlsx"]) {
    const path = `D + "out/rows.${extension}"`;
    assert.deepEqual(
      await value(`await fs.write(${path}, ${JSON.stringify(rows)}); fs.table(${path})`),
      rows,
      extension,
    );
  }
  await put("odd.csv", '__proto__;"a""b"\nx;1.234,50\n');
  assert.deepEqual(await value(`Object.entries((await fs.table(D + "odd.csv"))[0])`), [["__proto__", "x"], [
    'a"b',
    1234.5,
  ]]);
  assert.match(notesOf(agent), /odd.csv: semicolons.*1 row\. Columns: __proto__ \(text\), a"b \(number\)/);
});

onBoth("bytes, blobs and promises are written as what they hold", async ({ value }) => {
  for (const data of ["new Uint8Array([0, 255])", "new Blob([new Uint8Array([0, 255])])", 'fs.bytes(D + "b")']) {
    assert.deepEqual(await value(`await fs.write(D + "b", ${data}); fs.bytes(D + "b")`), [0, 255]);
  }
  assert.deepEqual(await value(`[await fs.remove(D + "b"), await fs.remove(D + "b")]`), [true, false]);
});

onBoth("a patch needs one match, and keeps the encoding and the line ends", async ({ value, error, put, get }) => {
  await put("a", "für\r\nx = 1\r\nx = 2\r\n", "utf-16le", true);
  assert.match((await error(`fs.patch(D + "a", "x =", "y")`)).message, /more than once .*lines 2, 3/);
  assert.equal((await error(`fs.patch(D + "a", "z", "y")`)).code, "no_match");
  assert.equal((await value(`fs.patch(D + "a", "1\\nx", "$&\\ny\\nz")`)).line, 2);
  await value(`Promise.all([fs.patch(D + "a", "für", "öl"), fs.patch(D + "a", "2", "3")])`);
  assert.deepEqual(await get("a"), encodeText("öl\r\nx = $&\r\ny\r\nz = 3\r\n", { encoding: "utf-16le", bom: true }));
});

onBoth("appended text takes the file's encoding and line ends", async ({ value, error, put, get }) => {
  for (const [encoding, bom] of [["utf-8"], ["utf-8", true], ["utf-16le", true], ["utf-16be"], ["windows-1252"]]) {
    for (const end of ["\n", "\r\n", "\r"]) {
      await put("log", `für uns${end}`, encoding, bom);
      await value(`fs.append(D + "log", "5 €\\nöl\\r\\n", "utf8")`);
      assert.deepEqual(await get("log"), encodeText(["für uns", "5 €", "öl", ""].join(end), { encoding, bom }));
    }
  }
  assert.equal((await error(`fs.append(D + "log", "→")`)).code, "bad_encoding");
});

onBoth("every usual way to ask for appending works, in the order of the calls", async ({ value }) => {
  await value(`var log = D + "new/log";
    fs.append(log, "1"); fs.write(log, "2", { flag: "a" }); fs.write(log, "3", { append: true, encoding: "utf-8" });
    fs.write(log, "4", "a"); fs.append(log, Uint8Array.of(53))`);
  assert.equal(await value("fs.read(log)"), "12345");
  assert.equal(await value(`await fs.write(log, "6", { flag: "w" }); fs.read(log)`), "6");
});

onBoth("an approval shows the path and the diff", async ({ agent, error, put, get }) => {
  await put("a.txt", "one\ntwo\n");
  await error(`fs.write(D + "a.txt", "one\\n2\\n")`);
  assert.equal((await error(`fs.patch(D + "a.txt", "one", "1")`)).code, "denied");
  assert.equal((await error(`fs.patch(D + "a.txt", "absent", "1")`)).code, "denied");
  assert.equal((await error(`fs.append(D + "a.txt", "three\\n")`)).code, "denied");
  const [write, patch, , append] = agent.runtime.options.user.asked;
  assert.match(write.summary, /^write .*a.txt$/);
  assert.equal(write.preview, "6 bytes, replacing 8 bytes\n@@ -1,2 +1,2 @@\n one\n-two\n+2");
  assert.match(patch.preview, /-one\n\+1/);
  assert.deepEqual([append.access, append.preview], [write.access, "+three\n"]);
  assert.equal((await get("a.txt")).length, 8);
}, () => ({ user: scriptedUser("no") }));

onBoth("globs match as in a shell", async ({ value, put }) => {
  for (const path of ["a.csv", "b (1).txt", ".env", "d/c.csv", "d/e/f.csv", "d/.g/h.csv", "a".repeat(60)]) {
    await put(path, "x");
  }
  for (
    const [glob, expected] of [
      ["*.*", ["a.csv", "b (1).txt"]],
      [".*", [".env"]],
      ["**/*.csv", ["a.csv", "d/c.csv", "d/e/f.csv"]],
      ["d", ["d/c.csv", "d/e/"]],
      ["d/**", ["d/c.csv", "d/e/", "d/e/f.csv"]],
      ["*/", ["d/"]],
      ["{a,d/c}.csv", ["a.csv", "d/c.csv"]],
      ["[!a]*(?).t[w-y]t", ["b (1).txt"]],
      ["none/*", []],
      ["*a".repeat(25) + "b", []],
    ]
  ) assert.deepEqual(await value(`(await fs.list(D + "${glob}")).map((path) => path.slice(D.length))`), expected, glob);
});

onBoth("a wrong call says what to do, and changes nothing", async ({ value, error, put }) => {
  await put("d/a.txt", "x".repeat(3000));
  for (
    const [code, message] of [
      ['fs.read(D + "d/b.txt")', /There is no file .*fs.list\(".*d"\)/],
      ['fs.read(D + "d/A.txt")', /Did you mean ".*d\/a.txt"/],
      ['fs.read(D + "d")', /is a folder/],
      ['fs.read(D + "d/a.txt")', /past the limit of 0.002 MB.*fs.lines/],
      ["fs.read(Promise.resolve())", /`await` missing/],
      ['fs.read("https://example.com")', /Use fetch/],
      ['fs.read("-")', /Nothing was piped/],
      ['fs.write(D + "d", "x")', /is a folder/],
      ['fs.write(D + "d/a.txt/b", "x")', /Cannot write/],
      ['fs.write(D + "d/a.txt")', /needs data/],
      ['fs.write(D + "d/a.txt", "x", { mode: "a" })', /options of fs.write are .*append/],
      ['fs.write(D + "d/a.txt", "x", { flag: "wx" })', /no flag "wx".*fs.append\(path, text\)/],
      ['fs.append(D + "d/a.txt", [{ a: 1 }])', /Only text or bytes/],
      ['fs.append(D + "d", "x")', /is a folder/],
      ['fs.write(D + "a.xlsx", "a,b")', /from rows/],
      ['fs.write(D + "r.pdf", "hi")', /would not be a .pdf file.*\.html/],
      ['fs.append(D + "c.PNG", "<svg/>")', /takes what show.chart does/],
      ['fs.write(D + "c.png", [{ a: 1 }])', /A chart is an object/],
      ['fs.remove(D + "d")', /Cannot remove/],
    ]
  ) assert.match((await error(code)).message, message, code);
  assert.equal((await value('fs.list(D + "**")')).length, 2);
}, () => ({ grants: { read: true, write: true }, limits: { resultMb: 0.002 } }));

Deno.test("a model that reads a table as text is told of fs.table, and a user is not", async () => {
  using folder = tempFolder();
  for (const name of ["a.csv", "a.txt"]) Deno.writeTextFileSync(`${folder.path}/${name}`, "x;y\n1,5;2\n");
  const calls = ["lines", "read"].map((verb) => `await fs.${verb}("${folder.path}/a.csv")`);
  const script = [...calls, `await fs.read("${folder.path}/a.txt")`].map((code) => ({ code }));
  await using agent = await scriptedAgent([...script, "Done."], { grants: { read: true } });
  await agent.run("Go");
  await valueOf(agent, calls[0]);
  const told = agent.eventsOf("outcome").map(({ notes }) => /await fs\.table\(".*a\.csv"\)/.test(notes));
  assert.deepEqual(told, [true, true, false, false]);
});

onBoth(
  "text that is written back keeps its form, and a named encoding overrules",
  async ({ value, notes, put, get }) => {
    for (const [encoding, bom] of [["utf-8", true], ["utf-16le", true], ["windows-1252", false]]) {
      await put("a", "Müller;5 €\r\n", encoding, bom);
      const before = await get("a");
      await value(`fs.write(D + "a", await fs.read(D + "a"))`);
      assert.deepEqual(await get("a"), before);
    }
    assert.equal(await value(`fs.read(D + "a", { encoding: "utf-8" })`), "M\ufffdller;5 \ufffd\r\n");
    assert.match(notes(), /not valid utf-8/);
    await value(`fs.write(D + "a", "→")`);
    assert.match(notes(), /was windows-1252.*now UTF-8/);
    await put("a", "für", "windows-1252");
    await value(`fs.write(D + "a", "für", { encoding: "utf-8" })`);
    assert.equal((await get("a")).length, 4);
  },
);

onBoth("a loop over lines goes on with no host state, unless the file is another", async ({ value, error, put }) => {
  const text = Array.from({ length: 2500 }, (_, i) => `${i} ${"é".repeat(450)}\r\n`).join("");
  const saved = encodeText(text, { encoding: "utf-16le", bom: true });
  const start = `var it = fs.lines(D + "log")[Symbol.asyncIterator](); await it.next(); 0`;
  const rest = `var n = 1; for await (const line of { [Symbol.asyncIterator]: () => it }) {
    if (line !== n++ + " " + "é".repeat(450)) throw line; } n`;
  for (const data of [saved, gzipSync(text)]) {
    await put("log", data);
    await value(start);
    assert.equal(await value(rest), 2500);
  }
  await value(start);
  await put("log", text.replace("0", "1"));
  assert.match((await error(rest)).message, /has changed since/);
});

Deno.test("a cursor passes the gate, and starts nowhere but at a line", async () => {
  const files = storeFiles(ramStore(), "files");
  await files.write("log", new TextEncoder().encode("one\ntwo\nthree"));
  const plan = (cursor) =>
    planLines(files, ["log", undefined, cursor], {
      evaluation: {},
      limits: { resultMb: 1 },
      signal: new AbortController().signal,
      secrets: { scrub: String },
    });
  const { next } = await plan().run();
  assert.deepEqual(plan(next).access, [{ kind: "read", resource: "log" }]);
  assert.equal((await plan({ ...next, offset: 4 }).run()).text, "two");
  await assert.rejects(plan({ ...next, offset: 5 }).run(), { code: "file_failed" });
});

onBoth("files and folders are moved and copied, and nothing is replaced unasked", async ({ value, error, put }) => {
  await put("d/a", "one");
  await put("d/e/b", "two!");
  const all = () => value(`(await fs.list(D + "**")).filter((p) => !p.endsWith("/")).map((p) => p.slice(D.length))`);
  assert.equal((await value(`fs.copy(D + "d", D + "x/y")`)).files, 2);
  await value(`await fs.move(D + "d/e", D + "f"); await fs.move(D + "d/a", D + "f/")`);
  for (
    const [code, message] of [
      ['fs.move(D + "f/a", D + "f/b")', /exists.*overwrite: true/],
      ['fs.copy(D + "f/a", D + "x", { overwrite: true })', /exists.*x\/" to put/],
      ['fs.move(D + "f", D + "f/g")', /into itself/],
      ['fs.copy(D + "none", D + "g")', /There is no file/],
    ]
  ) assert.match((await error(code)).message, message, code);
  assert.deepEqual(await all(), ["f/a", "f/b", "x/y/a", "x/y/e/b"]);
  await value(`fs.move(D + "f/b", D + "f/a", { overwrite: true })`);
  const [file, folder, none] = await value(`Promise.all(["f/a", "f", "f/b"].map((name) => fs.stat(D + name)))`);
  assert.deepEqual([file.type, file.size, folder.type, none], ["file", 4, "folder", null]);
  assert.ok(Math.abs(Date.parse(file.modified) - Date.now()) < 3_600_000);
});

onBoth(
  "a search gives lines with their context, and leaves out what git would",
  async ({ value, error, notes, put }) => {
    for (const path of ["a.log", "keep.log", "build/x", "src/gen.ts", "src/b.log", ".git/x", ".github/ci"]) {
      await put(
        path,
        "hit",
      );
    }
    await put(".gitignore", "*.log\r\n!keep.log\r\n/build/\r\n");
    await put("src/.gitignore", "gen.*");
    await put("src/a.ts", "one\r\na HIT(\r\nthree\r\n");
    await put("src/old.txt", "hit Müller", "windows-1252");
    await put("src/wide.txt", "hit Müller", "utf-16le", true);
    await put("bin", "hit\0");
    const paths = (args) => value(`(await fs.search(${args})).map(({ path }) => path.slice(D.length))`);
    assert.deepEqual(await paths('/hit/i, D + "."'), [
      ".github/ci",
      "keep.log",
      "src/a.ts",
      "src/old.txt",
      "src/wide.txt",
    ]);
    assert.deepEqual(await paths('"^hit", D + "src"'), ["src/old.txt", "src/wide.txt"]);
    assert.deepEqual(await paths('"Müller$", { path: D + ".", glob: ["*.{txt,md}", "!wide*"] }'), ["src/old.txt"]);
    assert.deepEqual(await paths('"hit", { path: D + "src", glob: "src/*.ts" }'), []);
    assert.match(notes(), /No file below \S*src fits the glob/);
    assert.deepEqual(await paths('"hit", D + "build"'), ["build/x"]);
    assert.deepEqual(await paths('"hit", { path: D + ".", all: true, limit: 2 }'), [".github/ci", "a.log"]);
    assert.match(notes(), /first 2 matches, and there are more/);
    const [{ path: _, ...match }] = await value(
      'fs.search("hit(", { path: D + "src/a.ts", literal: true, ignoreCase: true, context: 2 })',
    );
    assert.deepEqual(match, { line: 2, text: "a HIT(", before: ["one"], after: ["three"] });
    assert.match((await error('fs.search("hit(", D + ".")')).message, /literal: true/);
  },
);
