import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { decodeText, detectEncoding, encodeText, encodingWarning } from "../../../core/capabilities/fs/encoding.ts";

const TEXT = "Müller;12 €\r\nStraße;“7”\r\n";
const WINDOWS = Buffer.from("M\xfcller;12 \x80\r\nStra\xdfe;\x937\x94\r\n", "latin1");

Deno.test("each encoding is recognised, and written back byte for byte", () => {
  const files: [Buffer, string, boolean][] = [
    [Buffer.from(TEXT), "utf-8", false],
    [Buffer.from("\ufeff" + TEXT), "utf-8", true],
    [Buffer.from(TEXT, "utf16le"), "utf-16le", false],
    [Buffer.from("\ufeff" + TEXT, "utf16le"), "utf-16le", true],
    [Buffer.from(TEXT, "utf16le").swap16(), "utf-16be", false],
    [Buffer.from("\ufeff" + TEXT, "utf16le").swap16(), "utf-16be", true],
    [WINDOWS, "windows-1252", false],
  ];
  for (const [bytes, encoding, bom] of files) {
    assert.deepEqual(decodeText(bytes), { text: TEXT, encoding, bom });
    assert.equal(detectEncoding(bytes), encoding);
    assert.deepEqual(encodeText(TEXT, { encoding, bom }), new Uint8Array(bytes));
  }
});

Deno.test("one accent is enough, in a tiny file or far down a long one", () => {
  for (const word of ["café", "£5", "Søren Åberg", "Hélène", "20°C"]) {
    for (const text of [word, `${"2026-03-04,Rent,4.50\r\n".repeat(20_000)}${word}\r\n`]) {
      for (const form of ["utf8", "latin1"]) assert.ok(decodeText(Buffer.from(text, form)).text === text, word + form);
    }
  }
  for (const text of ["BMI,größe\n", "a\x1fb\x1ec"]) assert.equal(decodeText(Buffer.from(text)).text, text);
});

Deno.test("text that its encoding cannot hold gets a warning", () => {
  assert.equal(encodingWarning(decodeText(WINDOWS)), undefined);
  assert.match(encodingWarning(decodeText(WINDOWS, "utf-8")), /not valid utf-8/);
});

Deno.test("UTF-8 that already holds a replacement character stays UTF-8", () => {
  assert.deepEqual(decodeText(Buffer.from("M\ufffdller")), { text: "M\ufffdller", encoding: "utf-8", bom: false });
});

Deno.test("a binary file is an error that says how to read it, but a log with colours and a stray zero is text", () => {
  for (const binary of ["\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "\0\x01\x02\x03", "%PDF-1.7\n"]) {
    assert.throws(() => decodeText(Buffer.from(binary, "latin1")), {
      code: "binary_file",
      message: /fs\.(bytes|read)|look/,
    });
  }
  const log = "\x1b[31mthe disk is full\x1b[0m\n\0started again\n";
  assert.equal(decodeText(Buffer.from(log)).text, log);
  assert.equal(decodeText(new Uint8Array()).text, "");
});

Deno.test("a named encoding is used, and what it cannot hold is refused", () => {
  assert.equal(decodeText(Uint8Array.of(0xc4, 0xe0), "cp1251").text, "Да");
  assert.throws(() => decodeText(WINDOWS, "ansi"), { code: "bad_encoding", message: /windows-1252/ });
  assert.throws(() => encodeText("→", { encoding: "windows-1252", bom: false }), /"→" cannot be saved/);
});
