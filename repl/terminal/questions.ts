/** What the agent asks of the user at a terminal. */
import type { Approval, Decision } from "../../core/capability.ts";
import { count } from "../../core/text.ts";
import { failureOf } from "../../memory/errors.ts";
import type { Terminal } from "./terminal.ts";
import { bold, dim, green, hang, red, safe, wrap, yellow } from "./text.ts";

const PREVIEW_ROWS = 20;
const DECISIONS: [RegExp, Decision][] = [
  [/^(y|yes|o|once)$/, "once"],
  [/^(s|session)$/, "session"],
  [/^(a|always)$/, "always"],
  [/^(n|no|)$/, "no"],
];

export function approve(terminal: Terminal, approval: Approval, signal: AbortSignal): Promise<Decision> {
  return terminal.converse(async () => {
    const { screen } = terminal, { name, summary, risk, access, preview } = approval;
    const room = screen.size.columns - 5, isDiff = /^@@ /m.test(preview ?? "");
    const rows = !preview ? [] : safe(preview).trimEnd().split("\n").flatMap((line) => {
      const tint = isDiff && line[0] === "+" ? green : isDiff && line[0] === "-" ? red : String;
      return wrap(line, room).map((row) => dim("  │ ") + tint(row));
    });
    const flags = safe(access.map(({ kind, resource }) => `--allow-${kind}=${resource}`).join(" "));
    const note = (text: string) => screen.print(dim(hang("  ", wrap(text, room, { words: true }))));
    let hidden = Math.max(0, rows.length - PREVIEW_ROWS);

    const warning = risk === "dangerous" ? red(" (dangerous)") : "";
    screen.print(hang(yellow("? "), wrap(`Allow ${safe(name)}${warning}: ${bold(safe(summary))}`, room)));
    if (rows.length) screen.print(rows.slice(0, PREVIEW_ROWS).join("\n"));
    if (hidden) note(`… and ${count(hidden, "more line")}; m shows them`);
    if (flags) note(`Session and always grant ${flags}`);
    while (true) {
      const choices = `[${bold("y")}]es, once  [${bold("s")}]ession  [${bold("a")}]lways  [${bold("N")}]o: `;
      const typed = await terminal.readLine(room > 45 ? `  ${choices}` : "  y/s/a/N: ", { signal })
        .catch((error) => failureOf(error).code === "no_answer" ? "no" : Promise.reject(error));
      const answer = typed.trim().toLowerCase(), decision = DECISIONS.find(([form]) => form.test(answer))?.[1];
      if (decision) return decision;
      if (answer !== "m" || !hidden) note("Answer y (once), s (this session), a (always) or n (no), then Enter.");
      else screen.print(rows.slice(PREVIEW_ROWS).join("\n")), hidden = 0;
    }
  }, signal);
}

/** A choice can be given by its text or its number. Any other answer goes back as it was typed. */
export function ask(terminal: Terminal, question: string, choices: string[], signal: AbortSignal): Promise<string> {
  return terminal.converse(async () => {
    const { screen } = terminal, lines = (text: string) => wrap(safe(text), screen.size.columns - 7, { words: true });
    // Choices that are numbers themselves would be confused with their places.
    const numbered = !choices.some((choice) => /^\d+$/.test(choice.trim()));
    screen.print(hang(yellow("? "), lines(question).map(bold)));
    choices.forEach((choice, index) => screen.print(hang(numbered ? `  ${index + 1}. ` : "  - ", lines(choice))));
    let answer;
    do answer = (await terminal.readLine("  Answer: ", { signal })).trim(); while (!answer && choices.length);
    const named = choices.find((choice) => choice.toLowerCase() === answer.toLowerCase());
    return named ?? (numbered && /^\d+$/.test(answer) ? choices[Number(answer) - 1] : undefined) ?? answer;
  }, signal);
}
