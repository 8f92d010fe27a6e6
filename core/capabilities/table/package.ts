/** A workbook is a zip archive of XML parts, which point to one another by relationships. */
import { type UnzipFileInfo, unzipSync } from "fflate";
import { MB } from "../../limits.ts";
import { damaged, MAX_FILE_BYTES } from "./grid.ts";
import { TableError } from "./report.ts";
import { attribute, scanXml } from "./xml.ts";

export interface Relationship {
  id: string;
  /** The last word of its URL, such as "worksheet". */
  type: string;
  path: string;
}

/** Unpacks parts on demand, each into no more room than it declares. */
export class Package {
  #unpacked = 0;

  constructor(private readonly zip: Uint8Array) {}

  unpack(wanted: (path: string) => boolean): Record<string, Uint8Array> {
    const filter = ({ name, originalSize }: UnzipFileInfo) =>
      wanted(name.replaceAll("\\", "/")) && (this.#unpacked += originalSize) <= MAX_FILE_BYTES;
    let parts;
    try {
      parts = unzipSync(this.zip, { filter });
    } catch {
      damaged("workbook");
    }
    if (this.#unpacked <= MAX_FILE_BYTES) return parts;
    const what = `The workbook unpacks to over ${MAX_FILE_BYTES / MB} MB`;
    throw new TableError("too_large", { what, remedy: "save the sheet that you need as CSV" });
  }

  bytes(path: string): Uint8Array | undefined {
    return Object.values(this.unpack((name) => name.toLowerCase() === path.toLowerCase()))[0];
  }

  xml(path: string | undefined): string | undefined {
    const content = path === undefined ? undefined : this.bytes(path);
    if (!content) return;
    const xml = new TextDecoder({ 0xff: "utf-16le", 0xfe: "utf-16be" }[content[0]]).decode(content);
    // A part that declared too small a size was cut there, and lacks its closing tag.
    const root = /<([\w:-]+)[^<>]*?(\/?)>/.exec(xml.slice(0, 10_000));
    return root && (root[2] || xml.includes(`</${root[1]}`, xml.length - 1000)) ? xml : damaged("workbook");
  }

  /** Those of a part, or of the package itself if the path is empty. */
  relationships(path: string): Relationship[] {
    const found: Relationship[] = [];
    const [id, type, target] = ["Id", "Type", "Target"].map(attribute);
    scanXml(this.xml(relationshipsPath(path)) ?? "", (tag, attributes) => {
      if (tag !== "Relationship") return;
      const names = (target(attributes) ?? "").replaceAll("\\", "/").split("/");
      const folders = names[0] === "" ? [] : path.split("/").slice(0, -1);
      for (const name of names) {
        if (name === "..") folders.pop();
        else if (name && name !== ".") folders.push(name);
      }
      found.push({ id: id(attributes) ?? "", type: type(attributes)?.split("/").pop() ?? "", path: folders.join("/") });
    });
    return found;
  }
}

export function relationshipsPath(path: string): string {
  return path.replace(/[^/]*$/, "_rels/$&.rels");
}
