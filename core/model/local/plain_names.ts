/**
 * A small model names a table after its file, and so writes `FROM sales-2026-09.csv`, which it cannot mend. It is shown
 * such a file as sales.csv, and the real name is put back into what it writes.
 */
import type { Message } from "../model.ts";
import { inputsOf } from "./first_look.ts";

const AWKWARD_TABLE = /[-(][^/]*(\.([ct]sv|xls[xm]?|ods|parquet|jsonl?|ndjson))$/i;

export interface PlainNames {
  areInUse: boolean;
  hide(text: string): string;
  restore(text: string): string;
}

export function plainNames(messages: Message[]): PlainNames {
  const everything = JSON.stringify(messages);
  const files = messages.flatMap((message) =>
    message.role === "user" && message.ownChars ? inputsOf(message.text.slice(-message.ownChars), message.tables) : []
  );
  const tables = [...new Set(files)].flatMap((file) => {
    const extension = !file.includes("://") && AWKWARD_TABLE.exec(file)?.[1];
    if (!extension) return [];
    const stem = file.slice(file.lastIndexOf("/") + 1, -extension.length);
    return { file, extension, stem, word: /[a-z]{2,}/i.exec(stem)?.[0] ?? "data" };
  });
  const plain = new Map<string, string>();
  for (const { file, extension, stem, word } of tables) {
    const isShared = everything.includes(word + extension) || tables.filter((one) => one.word === word).length > 1;
    // The rest of the name is what tells September from October.
    const base = isShared ? [word, ...stem.replace(word, " ").match(/[\p{L}\d]+/gu) ?? []].join("_") : word;
    let name = base + extension;
    for (let n = 2; everything.includes(name) || [...plain.values()].includes(name); n++) {
      name = `${base}_${n}${extension}`;
    }
    plain.set(file, name);
  }
  const real = new Map([...plain].map(([file, name]) => [name, file]));
  return { areInUse: plain.size > 0, hide: replacing(plain), restore: replacing(real) };
}

/** Only whole names are replaced. */
function replacing(names: Map<string, string>): (text: string) => string {
  const pattern = new RegExp(`(?<![\\w/-])(${[...names.keys()].map(RegExp.escape).join("|")})(?!\\w)`, "g");
  return (text) => names.size ? text.replace(pattern, (name) => names.get(name)!) : text;
}
