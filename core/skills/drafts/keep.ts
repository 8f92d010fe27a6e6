/**
 * Keeping: one turn in which the model rewrites a draft as a function. Its calls are rehearsed, which means that reads
 * are answered from the draft's recording and no effect is made. The function is saved if it gives the recorded result.
 */
import type { Draft, Recording } from "../../../memory/drafts.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import { fingerprint } from "../../../memory/hash.ts";
import type { InputProfile } from "../../../memory/input_profile.ts";
import { parseModule } from "../../../memory/skills/doc_and_params.ts";
import type { Skill } from "../../../memory/skills/skill_file.ts";
import { clip, paragraphs } from "../../../memory/text.ts";
import type { Event } from "../../../memory/transcript/events.ts";
import { recordsOf } from "../../../memory/transcript/records.ts";
import type { Action, Capability } from "../../capability.ts";
import { fromWire, toWire } from "../../sandbox/wire.ts";
import { literalsOf, namePattern, plainNumbers, readLiterals, suspectLiterals } from "../code/literals.ts";
import { emptyKeys, expectedOf, mentions } from "../inputs/changes.ts";
import { mergeProfiles } from "../inputs/profile.ts";
import type { Watch } from "../inputs/watcher.ts";
import { traceOf } from "../save/evidence.ts";
import { BOOKKEEPING, printedBy } from "./make_draft.ts";
import { vocabularyOf } from "./reuse.ts";

const MOST_FIGURES = 20;
const OUTPUT_CHARS = 1500;

const numbersIn = (text: string): string[] => plainNumbers(text).match(/(?<![\w.])-?\d+(\.\d+)?/g) ?? [];

/** The parts of a date or a time are not findings. */
const figuresIn = (text: string) => numbersIn(text.replace(/\d{4}-\d\d(-\d\d)?(T[\d:.]+)?|\d\d:\d\d(:\d\d)?/g, ""));

/** Whether one of the numbers is the figure, give or take rounding to two decimals or to the places of the figure. */
function hasFigure(numbers: string[], figure: string, { places = 2 } = {}): boolean {
  return numbers.some((number) => Math.abs(Number(number) - Number(figure)) <= 0.5001 * 10 ** -places);
}

/** What the draft printed last and the answer told the user. If the answer has none of it, all that it printed last. */
function findingsOf({ steps, prompt, effects }: Draft, answer: string): string[] {
  const outputs = steps.map(({ output }) => output).filter(Boolean).reverse();
  // Words may carry the sign, as in "fell by 1,250".
  const unsigned = (number: string) => number.replace("-", "");
  const given = numbersIn(prompt).map(unsigned);
  const told = numbersIn(answer).map(unsigned).filter((figure) => !given.includes(figure));
  const isTold = (number: string) =>
    told.some((figure) => hasFigure([unsigned(number)], figure, { places: figure.split(".")[1]?.length ?? 0 }));
  const reported = outputs.map((output) => figuresIn(output).filter(isTold)).find(({ length }) => length);
  const last = effects.length ? "" : outputs[0] ?? "";
  const texts = [...last.matchAll(/"([^"\\]{2,60})"(?!:)/g)].map(([, text]) => text);
  const names = [...texts, .../^[^\n"]{2,60}$/.test(last) && !/\d/.test(last) ? [last] : []]
    .filter((text) => answer.includes(text) && !prompt.includes(text));
  const figures = reported ?? (names.length ? [] : figuresIn(last));
  return [...new Set([...figures, ...names])].slice(0, MOST_FIGURES);
}

interface RehearsedEffect extends Pick<Draft["effects"][number], "name" | "access"> {
  hash: string;
  json: string;
}

const targetsOf = (effects: Pick<RehearsedEffect, "name" | "access">[]) =>
  new Set(effects.flatMap(({ name, access }) => access.length ? access.map(({ resource }) => resource) : [name]));

export interface Verdict {
  skill?: Skill;
  /** Those of its call, if they were small. */
  args?: unknown[];
  reasons: string[];
}

export class Keeping implements Watch {
  readonly #findings: string[];
  readonly #effects: RehearsedEffect[] = [];
  #profiles: InputProfile[] = [];

  /** `lift` gives the function as a skill, or throws why it cannot be one. */
  constructor(
    readonly name: string,
    readonly draft: Draft,
    answer: string,
    private readonly recording: Recording,
    private readonly lift: () => Promise<Skill>,
  ) {
    this.#findings = findingsOf(draft, answer);
  }

  get prompt(): string {
    const { name, draft: { prompt, inputs, steps, effects } } = this;
    const named = inputs.length ? `for ${inputs.map(({ name }) => name).join(", then ")}, and ` : "";
    return paragraphs(
      `Keep this job as a function named ${name}, which will run on other input without you: ${JSON.stringify(prompt)}`,
      steps.map(({ code, output }) => "```js\n" + code.trim() + "\n```\n=> " + clip(output, OUTPUT_CHARS)).join("\n"),
      [
        `In one eval, define \`async function ${name}\` with a /** doc comment */ that has @param types, and call it once on the same input.`,
        `- It has parameters ${named}for what else may change. Those others have defaults, if they can.`,
        this.draft.profiles.some(({ kind }) => kind === "table") &&
        "- If a note said that the user chose options for a table, it passes them: the next file comes without.",
        "- It does all that was asked, also what this input did not call for.",
        "- It computes all that you worked out yourself. No total, winner, year or page count is written in it.",
        "- It throws an Error that says what is wrong when a value is not as it expects, and does so before any effect.",
        `- It returns the answer${
          this.#findings.length ? `, which for this input has ${this.#findings.join(", ")}` : ""
        }.`,
        effects.length && "- It has the same effects. In this turn they are only rehearsed, so none is repeated.",
      ].filter(Boolean).join("\n"),
    );
  }

  async plan(capability: Capability, args: unknown[], plan: () => Promise<Action>): Promise<Action> {
    const { name } = capability;
    if (name === "agent") throw new LambkinError("refused", "A kept job runs without a model, so it has no agent().");
    const json = toWire(args)!;
    const hash = fingerprint(json);
    const recorded = this.recording[`${name} ${hash}`];
    const planned = await plan().catch((error) => recorded ? undefined : Promise.reject(error));
    const isEffect = planned !== undefined && (planned.risk ?? capability.risk) !== "read";
    if (!isEffect && (!recorded || BOOKKEEPING.test(name))) return planned!;
    if (isEffect && !BOOKKEEPING.test(name)) this.#effects.push({ name, hash, json, access: planned.access ?? [] });
    return {
      summary: `${isEffect ? "rehearse" : "as recorded"}: ${planned?.summary ?? name}`,
      risk: "read",
      run: () => recorded ? fromWire(recorded) : capability.skipped?.(args) ?? {},
    };
  }

  read(profiles: InputProfile[]): void {
    this.#profiles = mergeProfiles([...this.#profiles, ...profiles]);
  }

  /** The function as a skill, given the events of this turn, and all that stands in the way of saving it. */
  async judge(turn: Event[]): Promise<Verdict> {
    const { name, draft } = this;
    const record = recordsOf(turn).findLast((record) => traceOf(record, name)?.returned);
    if (!record) return { reasons: ["No call to it has returned in this turn, or it has no doc comment."] };
    let skill: Skill;
    try {
      skill = await this.lift();
    } catch (error) {
      return { reasons: [messageOf(error)] };
    }
    const [example] = traceOf(record, name)!.examples;
    const result = example ? JSON.stringify(example.value) ?? "" : printedBy(record.outcome!);
    const hashes = new Set([...record.calls.values()].map(({ hash }) => hash));
    const effects = this.#effects.filter(({ hash }) => hashes.has(hash));
    const reasons = [...this.#differences(result, effects), ...await this.#suspects(skill)];

    const examples = skill.examples.map((example) => ({
      ...example,
      calls: example.calls.map((call) => ({
        ...call,
        effect: effects.some(({ hash }) => hash === call.hash) || undefined,
      })),
    }));
    const grants = [...new Set(draft.access.map(({ kind, resource }) => `${kind}=${resource}`))];
    const inputs = expectedOf([...draft.profiles, ...this.#profiles], skill.code);
    const expects = { inputs, empty: emptyKeys(result) };
    return { skill: { ...skill, examples, grants, expects }, args: example?.args, reasons };
  }

  #differences(result: string, effects: RehearsedEffect[]): string[] {
    const produced = [result, ...effects.map(({ json }) => json)].join("\n").replaceAll("\\n", "\n");
    // In a list, a comma between digits parts two numbers.
    const numbers = [...numbersIn(produced), ...numbersIn(produced.replaceAll(",", " "))];
    const lacking = this.#findings.filter((one) =>
      /^-?[\d.]+$/.test(one) ? !hasFigure(numbers, one) : !produced.includes(one)
    );
    const [before, now] = [this.draft.effects, effects].map(targetsOf);
    const list = (targets: Set<string>) => [...targets].join(", ");
    return [
      lacking.length > 0 && `Its result lacks ${lacking.join(", ")}, which the recorded one has.`,
      !before.isSubsetOf(now) && `It leaves out the effect on ${list(before.difference(now))}.`,
      !now.isSubsetOf(before) && `It has an effect on ${list(now.difference(before))}, which the job had not.`,
    ].filter((reason) => reason !== false);
  }

  async #suspects({ code }: Skill): Promise<string[]> {
    const { prompt, steps } = this.draft;
    const inputs = this.draft.inputs.map(({ name }) => name);
    const known = vocabularyOf(this.draft);
    let printed = "";
    for (const step of steps) {
      for (const { text } of (await readLiterals(step.code)).literals) if (!mentions(printed, text)) known.add(text);
      printed += step.output + "\n";
    }
    const literals = literalsOf(parseModule(code).program);
    const fixed = inputs.filter((name) =>
      !name.includes("://") && literals.some(({ text, isDefault }) => !isDefault && namePattern([name]).test(text))
    );
    return [
      ...fixed.map((name) => `${name} is written in its code, and must be a parameter.`),
      ...suspectLiterals(literals, { prompt, printed, known, inputs }),
    ];
  }
}
