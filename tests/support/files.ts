import { strToU8, zipSync } from "fflate";
import { agentOf } from "../../core/agent.ts";
import { fsCapabilities } from "../../core/capabilities/fs/capabilities.ts";
import { encodeText } from "../../core/capabilities/fs/encoding.ts";
import { storeFiles } from "../../core/capabilities/fs/store_files.ts";
import { Runtime } from "../../core/runtime.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { joinBytes } from "../../memory/store.ts";
import { diskFiles } from "../../repl/host/files.ts";
import { subprocesses } from "../../repl/host/isolate.ts";
import { errorOf, tempFolder, valueOf } from "./basics.ts";
import { notesOf } from "./world.ts";

/** Runs a test over both sides of the file seam. In the snippets, `D` is the folder with its slash. */
export function onBoth(name, test, options = () => ({ grants: { read: true, write: true } })) {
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
        notes: () => notesOf(agent),
        value: (code) => valueOf(agent, code),
        error: (code) => errorOf(agent, code),
        put: (path, text, encoding = "utf-8", bom = false) =>
          files.write(prefix + path, typeof text === "string" ? encodeText(text, { encoding, bom }) : text),
        get: async (path) => joinBytes(await Array.fromAsync(files.chunks(prefix + path))),
      });
    });
  }
}

/** A PDF whose pages have these content streams, in which /F is Helvetica. */
export function pdfOf(...pages) {
  const font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, i) => `${3 + 2 * i} 0 R`).join(" ")}]>>`,
    ...pages.flatMap((content, i) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]${font}/Contents ${4 + 2 * i} 0 R>>`,
      `<</Length ${content.length}>>stream\n${content}\nendstream`,
    ]),
  ];
  let text = "%PDF-1.4\n", index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, i) => {
    index += `${String(text.length).padStart(10, "0")} 00000 n \n`;
    text += `${i + 1} 0 obj\n${object}\nendobj\n`;
  });
  return strToU8(`${text}${index}trailer<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${text.length}\n%%EOF`);
}

export const pdfText = (x, y, text) => `BT /F 10 Tf ${x} ${y} Td (${text}) Tj ET `;

export const zipOf = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, data]) => [name, data.buffer ? data : strToU8(data)])));

export const wordParagraph = (text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;

export function docxOf(body, parts = {}) {
  const namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
  return zipOf({
    "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
    "word/document.xml": `<w:document ${namespace}><w:body>${body}</w:body></w:document>`,
    ...parts,
  });
}
