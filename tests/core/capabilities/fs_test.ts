import assert from "node:assert/strict";
import * as fc from "fast-check";
import { agentOf } from "../../../core/agent.ts";
import { fsCapabilities } from "../../../core/capabilities/fs/capabilities.ts";
import { lineBlocks } from "../../../core/capabilities/fs/line_blocks.ts";
import { storeFiles } from "../../../core/capabilities/fs/store_files.ts";
import { encodeText } from "../../../core/capabilities/fs/encoding.ts";
import { Runtime } from "../../../core/runtime.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import { diskFiles } from "../../../repl/host/files.ts";
import { subprocesses } from "../../../repl/host/isolate.ts";
import { errorOf, tempFolder, valueOf } from "../../support/agent.ts";
import { scriptedAgent } from "../../support/scripted_agent.ts";
import { notesOf, scriptedUser } from "../../support/world.ts";

/** Runs a test over both sides of the file seam. In the snippets, `D` is the folder with its slash. */
function onBoth(name, test, options = () => ({ grants: { read: true, write: true } })) {
  for (const side of ["disk", "store"]) {
    Deno.test(`${name} (${side})`, async () => {
      using folder = tempFolder();
      const store = ramStore(), prefix = side === "disk" ? `${folder.path}/` : "";
      const files = side === "disk" ? diskFiles(`${prefix}home`) : storeFiles(store, "files");
      const runtime = await Runtime.open(
        { store, isolates: subprocesses, capabilities: fsCapabilities(files) },
        options(),
      );
      await using agent = { ...agentOf(runtime), runtime };
      await valueOf(agent, `var D = ${JSON.stringify(prefix)}`);
      await test({
        agent,
        value: (code) => valueOf(agent, code),
        error: (code) => errorOf(agent, code),
        put: (path, text, encoding = "utf-8", bom = false) =>
          files.write(prefix + path, encodeText(text, { encoding, bom })),
        get: async (path) => (await Array.fromAsync(files.chunks(prefix + path)))[0],
      });
    });
  }
}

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
      await put("log", `für${end}`, encoding, bom);
      await value(`fs.append(D + "log", "5 €\\nöl\\r\\n", "utf8")`);
      assert.deepEqual(await get("log"), encodeText(["für", "5 €", "öl", ""].join(end), { encoding, bom }));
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
