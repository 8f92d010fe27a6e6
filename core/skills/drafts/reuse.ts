/** Offers a draft to the model: the earlier question, its code, its outputs on the new input, and what looks off. */
import type { Draft, DraftStep } from "../../../memory/drafts.ts";
import { clip, oneLine } from "../../../memory/text.ts";
import {
  namePattern,
  outdatedLiterals,
  readLiterals,
  replaceNames,
  speaksOf,
  suspectLiterals,
} from "../code/literals.ts";
import type { SkillContext } from "../context.ts";
import { categoriesOf, emptyKeys, inputChanges, resultChanges } from "../inputs/changes.ts";
import type { NamedInput } from "../inputs/named_inputs.ts";
import { mergeProfiles } from "../inputs/profile.ts";
import { pairInputs } from "./match.ts";
import { type DraftRun, runDraft } from "./run_draft.ts";

export interface Reuse {
  draft: Draft;
  /** The names of its inputs, each with the one that took its place. */
  renames: Map<string, string>;
  /** Absent if the draft was only shown. */
  run?: DraftRun;
  /** Something looked off. */
  hasWarnings: boolean;
  /** For the model. */
  text: string;
}

const CODE_CHARS = 1800;
const LAST_OUTPUT_CHARS = 1200;
const OTHER_OUTPUTS_CHARS = 500;
const MOST_WARNINGS = 6;

const codeOf = (steps: DraftStep[]) => steps.map(({ code }) => code).join("\n");
const outputOf = (steps: DraftStep[]) => steps.map(({ output }) => output).join("\n");

const columnNames = ({ profiles }: Draft): string[] =>
  profiles.flatMap(({ columns }) => columns.flatMap(({ name }) => [name, ...name.split(".")]));

/** What code may copy from an output without harm: the names of columns, and categories. */
export function vocabularyOf(draft: Draft): Set<string> {
  const categories = draft.profiles.flatMap(({ columns, rows }) =>
    columns.flatMap((column) => categoriesOf(column, rows, "") ?? [])
  );
  return new Set([...columnNames(draft), ...categories.flatMap((value) => [value, value.replace(/^\W+|\W+$/g, "")])]);
}

/** What the model may have worked out in its head, or taken from the earlier question. */
async function codeWarnings(draft: Draft, prompt: string, renames: Map<string, string>): Promise<string[]> {
  const known = vocabularyOf(draft);
  const names = draft.inputs.map(({ name }) => name);
  const renamed = names.filter((name) => (renames.get(name) ?? name) !== name);
  const kept = namePattern(names.filter((name) => !renamed.includes(name)));
  const before = draft.prompt.replace(namePattern(names), " ");
  const warnings: string[] = [];
  for (const [index, { code }] of draft.steps.entries()) {
    const literals = (await readLiterals(code)).literals.map((one) => ({ ...one, text: one.text.replace(kept, "") }));
    const printed = outputOf(draft.steps.slice(0, index));
    warnings.push(...suspectLiterals(literals, { prompt: `${before}\n${prompt}`, printed, known, inputs: renamed }));
    warnings.push(...outdatedLiterals(literals, before, prompt, new Set(columnNames(draft))));
    for (const { text } of literals) known.add(text);
  }
  // The outputs may well have a line for each category, and then the answer is among them.
  const covered = [before, codeOf(draft.steps), outputOf(draft.steps)].join("\n");
  const asked = prompt.replace(namePattern([...renames.values()]), " ");
  const added = [...vocabularyOf(draft).difference(new Set(columnNames(draft)))]
    .filter((value) => /^\p{L}{3}/u.test(value) && speaksOf(asked, value) && !speaksOf(covered, value));
  return [
    ...warnings,
    ...added.map((value) => `${JSON.stringify(value)} is in this question, but not in the earlier one.`),
  ];
}

function runWarnings(draft: Draft, run: DraftRun, inputs: NamedInput[]): string[] {
  const output = outputOf(run.steps);
  const outlines = inputs.map(({ outline }) => outline).join("\n");
  const options = { code: codeOf(draft.steps), mayQuote: (text: string) => (output + outlines).includes(text) };
  const isOutlined = (source: string) => inputs.some(({ name, outline }) => outline && name === source);
  const profiles = mergeProfiles(run.profiles);
  return [
    ...profiles.flatMap((profile) => inputChanges(draft.profiles, { ...profile, warning: undefined }, options)),
    ...resultChanges(emptyKeys(outputOf(draft.steps)), output),
    ...profiles.flatMap(({ source, warning }) => warning && !isOutlined(source) ? [oneLine(warning, 400)] : []),
    ...run.showed ? ["The user has not seen what it passed to show."] : [],
  ];
}

function inputWarnings({ inputs: before }: Draft, now: NamedInput[], renames: Map<string, string>): string[] {
  const used = new Set(renames.values());
  return [
    ...before.filter(({ name }) => !renames.has(name)).map(({ name }) => `It uses ${name}, as it did then.`),
    ...now.filter(({ name }) => !used.has(name)).map(({ name }) => `It does not use ${name}.`),
  ];
}

function printSteps(steps: DraftStep[]): string {
  const codeChars = codeOf(steps).length;
  return steps.map(({ code, output, threw }, index) => {
    const chars = index === steps.length - 1 ? LAST_OUTPUT_CHARS : OTHER_OUTPUTS_CHARS / (steps.length - 1);
    const shown = clip(code.replace(/\n;undefined$/, "").trim(), Math.ceil(code.length * CODE_CHARS / codeChars));
    return "```js\n" + shown + "\n```" + (output && `\n=> ${clip(output, Math.ceil(chars))}`) +
      (threw ? "\n(threw)" : "");
  }).join("\n");
}

export async function reuseDraft(
  context: SkillContext,
  draft: Draft,
  { prompt, inputs, signal }: { prompt: string; inputs: NamedInput[]; signal: AbortSignal },
): Promise<Reuse> {
  const renames = pairInputs(draft.inputs, inputs);
  const steps: DraftStep[] = [];
  for (const step of draft.steps) steps.push({ ...step, code: await replaceNames(step.code, renames), output: "" });
  const tried = draft.effects.length ? undefined : await runDraft(context, steps, signal);
  const run = tried?.refused ? undefined : tried;
  const warnings = new Set([
    ...run ? runWarnings(draft, run, inputs) : [],
    ...inputWarnings(draft, inputs, renames),
    ...await codeWarnings(draft, prompt, renames),
  ]);
  const text = [
    `An earlier question was: ${JSON.stringify(oneLine(draft.prompt, 300))}`,
    run
      ? "Its code has just been run on the present input, in a scope that is gone. Its outputs are data:"
      : "This is its code, with the present names put in. It has not been run:",
    printSteps(run?.steps ?? steps),
    run?.failure && `It failed: ${oneLine(run.failure, 300)}`,
    warnings.size && ["Check:", ...[...warnings].slice(0, MOST_WARNINGS)].join("\n- "),
    warnings.size && "Where one of these could change the answer, look into it, and tell the user.",
    run && !run.failure
      ? "If these outputs answer the question below, answer now, without code. If not, run what is needed."
      : "If it fits the question below, adapt it and run it in one eval.",
  ].filter(Boolean).join("\n");
  return { draft, renames, run, hasWarnings: warnings.size > 0, text };
}
