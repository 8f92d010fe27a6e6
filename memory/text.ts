/** Cuts text to about `chars`, keeping its start and its end, and never half of a surrogate pair. */
export function clip(text: string, chars: number): string {
  if (text.length <= chars) return text;
  const head = text.slice(0, Math.ceil(chars * 0.7));
  const tail = text.slice(text.length - Math.floor(chars * 0.3));
  return `${head}… ${text.length - chars} characters left out …${tail}`.toWellFormed();
}

/** The start of a text, on one line. */
export function oneLine(text: string, chars: number): string {
  const line = text.slice(0, chars * 4).replace(/\s+/g, " ").trim();
  return line.length > chars || text.length > chars * 4 ? line.slice(0, chars - 1).toWellFormed() + "…" : line;
}

export function count(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** Names the first few, and counts the rest. */
export function listSome(names: string[], most: number): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}

/** What names a session in a command that is printed for the user, with a space before it. `main` needs nothing. */
export function sessionFlag(name: string): string {
  return name === "main" ? "" : ` --session ${name.includes(" ") ? `"${name}"` : name}`;
}
