/** What the agent asks of the user at a terminal. */
import type { Approval, Decision } from "../../core/capability.ts";
import { count } from "../../memory/text.ts";
import { failureOf } from "../../memory/errors.ts";
import type { Terminal } from "./terminal.ts";
import { bold, cells, dim, green, hang, red, safe, wrap, yellow } from "./text.ts";

const PREVIEW_ROWS = 20, MARGIN = 5;
const CHOICES = `  [${bold("y")}]es, once  [${bold("s")}]ession  [${bold("a")}]lways  [${bold("N")}]o: `;
const DECISIONS: [RegExp, Decision][] = [
  [/^(y|yes|o|once)$/, "once"],
  [/^(s|session)$/, "session"],
  [/^(a|always)$/, "always"],
  [/^(n|no|)$/, "no"],
];

export function approve(terminal: Terminal, approval: Approval, signal: AbortSignal): Promise<Decision> {
  return terminal.converse(async () => {
    const { screen } = terminal, { name, summary, risk, access, preview } = approval;
    const room = screen.size.columns - MARGIN, rows = preview ? previewRows(preview, room) : [];
    const hidden = rows.splice(PREVIEW_ROWS), warning = risk === "dangerous" ? red(" (dangerous)") : "";
    const note = (text: string) => screen.print(dim(hang("  ", wrap(text, room, { words: true }))));

    screen.print(hang(yellow("? "), wrap(`Allow ${safe(name)}${warning}: ${bold(safe(summary))}`, room)));
    if (rows.length) screen.print(rows.join("\n"));
    if (hidden.length) note(`… and ${count(hidden.length, "more line")}; m shows them`);
    const flags = access.map(({ kind, resource }) => `--allow-${kind}=${resource}`).join(" ");
    if (flags) note(`Session and always grant ${safe(flags)}`);
    while (true) {
      const typed = await terminal.readLine(room > cells(CHOICES) ? CHOICES : "  y/s/a/N: ", { signal })
        .catch((error) => failureOf(error).code === "no_answer" ? "no" : Promise.reject(error));
      const answer = typed.trim().toLowerCase(), decision = DECISIONS.find(([form]) => form.test(answer))?.[1];
      if (decision) return decision;
      if (answer === "m" && hidden.length) screen.print(hidden.splice(0).join("\n"));
      else note("Answer y (once), s (this session), a (always) or n (no), then Enter.");
    }
  }, signal);
}

function previewRows(preview: string, room: number): string[] {
  const tints: Record<string, typeof red> = /^@@ /m.test(preview) ? { "+": green, "-": red } : {};
  return safe(preview).trimEnd().split("\n").flatMap((line) =>
    wrap(line, room).map((row) => dim("  │ ") + (tints[line[0]]?.(row) ?? row))
  );
}

/** A choice can be given by its text or its number. Any other answer goes back as it was typed. */
export function ask(terminal: Terminal, question: string, choices: string[], signal: AbortSignal): Promise<string> {
  return terminal.converse(async () => {
    const { screen } = terminal, lines = (text: string) => wrap(safe(text), screen.size.columns - 7, { words: true });
    // Choices that are numbers themselves would be confused with their places.
    const numbered = !choices.some((choice) => /^\d+$/.test(choice.trim()));
    screen.print(hang(yellow("? "), lines(question).map(bold)));
    choices.forEach((choice, index) => screen.print(hang(numbered ? `  ${index + 1}. ` : "  - ", lines(choice))));
    while (true) {
      const answer = (await terminal.readLine("  Answer: ", { signal })).trim();
      const named = choices.find((choice) => choice.toLowerCase() === answer.toLowerCase());
      const placed = numbered && /^\d+$/.test(answer) ? choices[Number(answer) - 1] : undefined;
      if (answer || !choices.length) return named ?? placed ?? answer;
    }
  }, signal);
}
