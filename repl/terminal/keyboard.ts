/** Turns what a terminal sends into keys. */

/** A named key such as `enter`, `ctrl-a` or `alt-left`; or `text`, typed or pasted. */
export type Key = { name: string; text?: undefined } | { name: "text"; text: string };

const ESC = "\x1b";
const PASTE = `${ESC}[200~`;
const PASTE_END = `${ESC}[201~`;
const CONTROLS: Record<string, string> = {
  "\r": "enter",
  "\n": "enter",
  "\t": "tab",
  "\b": "backspace",
  "\x7f": "backspace",
  [ESC]: "escape",
};
const FINALS: Record<string, string> = { A: "up", B: "down", C: "right", D: "left", H: "home", F: "end" };
const NUMBERS: Record<string, string> = { 1: "home", 3: "delete", 4: "end", 7: "home", 8: "end", 13: "enter" };

function keyName(character: string): string {
  if (character in CONTROLS) return CONTROLS[character];
  // Ctrl-A sends 1, Ctrl-B 2, and so on.
  return character < " " ? `ctrl-${String.fromCharCode(character.charCodeAt(0) + 96)}` : character;
}

/** The first key of the input and its length, unless it has not all arrived. Every modifier counts as `alt`. */
function firstKey(input: string): [Key, number] | undefined {
  if (!input) return;
  if (input.startsWith(PASTE)) {
    const end = input.indexOf(PASTE_END);
    if (end < 0) return;
    return [{ name: "text", text: input.slice(PASTE.length, end).replace(/\r\n?/g, "\n") }, end + PASTE_END.length];
  }
  const [text] = /^\P{Cc}+/u.exec(input) ?? [];
  if (text) return [{ name: "text", text }, text.length];
  if (input[0] !== ESC || input.length === 1) return [{ name: keyName(input[0]) }, input.startsWith("\r\n") ? 2 : 1];
  const [sequence, numbers, final] = /^[[O]([0-?]*)[ -/]*([@-~]|$)/.exec(input.slice(1)) ?? [];
  if (!sequence) return [{ name: `alt-${keyName(input[1])}` }, 2];
  if (!final) return;
  const [first, modifier = "1", third] = numbers.split(";");
  const name = FINALS[final] ?? NUMBERS[third ?? first] ?? "unknown";
  return [{ name: modifier === "1" ? name : `alt-${name}` }, sequence.length + 1];
}

/** Reads only when asked, so that a program later in the pipeline keeps the keyboard meanwhile. */
export async function* readKeys(input: Pick<Deno.FsFile, "read">): AsyncGenerator<Key, void> {
  const decoder = new TextDecoder();
  const buffer = new Uint8Array(65536);
  let pending = "";
  while (true) {
    const found = firstKey(pending);
    if (found) {
      const [key, length] = found;
      pending = pending.slice(length);
      yield key;
      continue;
    }
    const length = await input.read(buffer).catch(() => null);
    if (!length) return;
    pending += decoder.decode(buffer.subarray(0, length), { stream: true });
  }
}
