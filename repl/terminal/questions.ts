/** What the agent asks of the user at a terminal. */
import type { Access, Approval, Verdict } from "../../core/capability.ts";
import { describeResource } from "../../core/grants/access.ts";
import { failureOf } from "../../memory/errors.ts";
import { count } from "../../memory/text.ts";
import type { Terminal } from "./terminal.ts";
import { bold, cells, dim, green, hang, red, safe, wrap, yellow } from "./text.ts";

const PREVIEW_ROWS = 20;
const MARGIN = 5;
const LISTED_GRANTS = 3;
const WIDER = "(f|folder|w|whole)";
const VERDICTS: [RegExp, Verdict][] = [
  [/^(y|yes|o|once)$/i, "once"],
  [/^(s|session)$/i, { decision: "session" }],
  [/^(a|always)$/i, { decision: "always" }],
  [new RegExp(`^((s|session) ?)?${WIDER}$`, "i"), { decision: "session", wider: true }],
  [new RegExp(`^(a|always) ?${WIDER}$`, "i"), { decision: "always", wider: true }],
  [/^(n|no|)$/i, "no"],
];

export function approve(terminal: Terminal, approval: Approval, signal: AbortSignal): Promise<Verdict> {
  return terminal.converse(async () => {
    const { screen } = terminal;
    const { name, summary, risk, access, preview } = approval;
    const room = screen.size.columns - MARGIN;
    const rows = preview ? previewRows(preview, room) : [];
    const hidden = rows.splice(PREVIEW_ROWS);
    const warning = risk === "dangerous" ? red(" (dangerous)") : "";
    const wider = widerChoice(approval);
    const note = (text: string) => screen.print(dim(hang("  ", wrap(safe(text), room, { words: true }))));

    screen.print(hang(yellow("? "), wrap(`Allow ${safe(name)}${warning}: ${bold(safe(summary))}`, room)));
    if (rows.length) screen.print(rows.join("\n"));
    if (hidden.length) note(`… and ${count(hidden.length, "more line")}; m shows them`);
    if (access.length) note(`Session and always grant ${grantsText(access)}`);
    if (wider) note(`${wider.word[0]} grants ${wider.grants} for the session, a${wider.word[0]} always`);
    note('"no, REASON" tells the model why');
    const prompt = choicesPrompt(["yes, once", "session", ...wider ? [wider.word] : [], "always", "No"], room);
    while (true) {
      const typed = await terminal.readLine(prompt, { signal })
        .catch((error) => failureOf(error).code === "no_answer" ? "no" : Promise.reject(error));
      const answer = typed.trim();
      const verdict = verdictOf(answer);
      if (verdict && (wider || typeof verdict === "string" || !verdict.wider)) return verdict;
      if (/^m$/i.test(answer) && hidden.length) screen.print(hidden.splice(0).join("\n"));
      else note("Answer y (once), s (this session), a (always) or n (no), then Enter.");
    }
  }, signal);
}

function verdictOf(answer: string): Verdict | undefined {
  const reason = /^no?[\s,.:;]+(\S.*)/is.exec(answer)?.[1];
  return reason ? { decision: "no", reason } : VERDICTS.find(([form]) => form.test(answer))?.[1];
}

/** The answer that takes the wider grant, and what that is. */
function widerChoice({ wider, access, risk }: Approval): { word: string; grants: string } | undefined {
  if (!wider) return;
  const capped = wider[0].kind === "mcp" && risk !== "dangerous" ? " (its tools that are no riskier)" : "";
  return { word: access.some(({ only }) => only) ? "whole" : "folder", grants: grantsText(wider) + capped };
}

function grantsText(access: Access[]): string {
  const listed = access.slice(0, LISTED_GRANTS)
    .map((one) => one.only ? `only ${describeResource(one)}` : `--allow-${one.kind}=${one.resource}`);
  const more = access.length - listed.length;
  return listed.join(" ") + (more ? ` and ${more} more` : "");
}

/** Each choice is given by its first letter. */
function choicesPrompt(choices: string[], room: number): string {
  const long = `  ${choices.map((choice) => `[${bold(choice[0])}]${choice.slice(1)}`).join("  ")}: `;
  return room > cells(long) ? long : `  ${choices.map((choice) => choice[0]).join("/")}: `;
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
    const { screen } = terminal;
    const lines = (text: string) => wrap(safe(text), screen.size.columns - 7, { words: true });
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
