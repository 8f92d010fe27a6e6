import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { decodeText, detectEncoding, encodeText } from "../../../core/capabilities/fs/encoding.ts";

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

Deno.test("a sample cut inside a character is still UTF-8, while a whole file ending in é is not", () => {
  assert.equal(detectEncoding(Buffer.from("price €").subarray(0, -1)), "utf-8");
  assert.equal(decodeText(Buffer.from("café", "latin1")).text, "café");
});

Deno.test("a file joined from UTF-8 and Windows-1252 parts reads right on every line", () => {
  assert.equal(decodeText(Buffer.concat([Buffer.from(TEXT), WINDOWS])).text, TEXT + TEXT);
});

Deno.test("UTF-8 that already holds a replacement character stays UTF-8", () => {
  assert.deepEqual(decodeText(Buffer.from("M\ufffdller")), { text: "M\ufffdller", encoding: "utf-8", bom: false });
});

Deno.test("a binary file is an error that names fs.bytes, but a log with colours and a stray zero is text", () => {
  for (const binary of ["\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01", "\0\x01\x02\x03", "%PDF-1.7\n"]) {
    assert.throws(() => decodeText(Buffer.from(binary, "latin1")), { code: "binary_file", message: /fs\.bytes/ });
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
