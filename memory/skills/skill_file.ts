/**
 * A skill as a file: `skills/NAME.js`, an ES module that ends in comment lines with its grants and examples, or
 * `skills/NAME.md`, a procedure in prose. See docs/memory.md.
 */
import { type Expectations, isExpectations } from "../input_profile.ts";
import { checkFormat, FORMAT } from "../json_file.ts";
import { type Failure, LambkinError } from "../errors.ts";
import { isRecord, type Json, parseJson } from "../json.ts";

export type SkillKind = "function" | "procedure";

export interface Skill {
  name: string;
  kind: SkillKind;
  /** The module without its closing comment lines, or the prose. */
  code: string;
  /** What it reached when it was saved, as `KIND=RESOURCE`. History, never authority. */
  grants: string[];
  examples: Example[];
  /** What its input and its result were like, if it is a kept job. */
  expects?: Expectations;
  /** The modules that its code imports. They are stored apart, so only a skill that is about to be saved has them. */
  imports?: Record<string, Json>;
  /** A procedure's other Markdown files, by path. They too are stored apart, and are read when they are asked for. */
  references?: Record<string, string>;
}

/** A call that returned, with what the host answered meanwhile. */
export interface Example {
  args: Json[];
  value?: Json;
  calls: RecordedCall[];
  /** The time at which its clock stands, if the call read the clock. */
  at?: number;
}

export interface RecordedCall {
  name: string;
  /** The fingerprint of its arguments. */
  hash: string;
  summary: string;
  /** It changed the world. */
  effect?: boolean;
  value?: Json;
  error?: Failure;
}

export const SKILL_CHARS = 1_000_000;
const CLOSING_LINE = /^\/\/ @(lambkin|grants|expects|example) (.*)\n/gm;

/** As text, since a literal with Unicode classes costs every start some milliseconds, used or not. */
const NAMES = {
  function: "^[\\p{ID_Start}_$][\\p{ID_Continue}$]{0,63}$",
  procedure: "^[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_-]{0,63}$",
};

export function canName(kind: SkillKind, name: string): boolean {
  // On Windows, a file with a device's name is that device.
  if (/^(con|prn|aux|nul|com\d|lpt\d)$/i.test(name)) return false;
  return /^[A-Za-z_]\w{0,63}$/.test(name) || new RegExp(NAMES[kind], "u").test(name);
}

export function skillKey({ name, kind }: Pick<Skill, "name" | "kind">): string {
  if (canName(kind, name)) return `skills/${name}.${kind === "function" ? "js" : "md"}`;
  const rule = kind === "function" ? "a JavaScript name" : "letters, digits and dashes";
  throw new LambkinError("usage", `${JSON.stringify(name)} cannot name a skill: use ${rule}, up to 64 characters.`);
}

export function printSkill({ kind, code, grants, expects, examples }: Skill): string {
  if (kind === "procedure") return code;
  // JavaScript ends a comment at these two characters, which JSON leaves as they are.
  const line = (tag: string, value: unknown) =>
    `// @${tag} ${JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;
  return `${code}\n${line("lambkin", FORMAT)}${line("grants", grants)}${expects ? line("expects", expects) : ""}` +
    examples.map((example) => line("example", example)).join("");
}

/** Text as every system's editor would have saved it. */
export const tidy = (text: string): string => text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n").trimEnd() + "\n";

const isCall = (call: unknown) => isRecord(call) && typeof call.name === "string" && typeof call.hash === "string";

function asExample(value: unknown): Example | undefined {
  if (!isRecord(value) || !Array.isArray(value.args)) return undefined;
  const calls = value.calls ?? [];
  return Array.isArray(calls) && calls.every(isCall) ? { ...value, args: value.args, calls } : undefined;
}

export interface ParsedSkill extends Skill {
  /** How many closing lines make no sense, and are left out. */
  unread: number;
}

export function parseSkill(name: string, kind: SkillKind, text: string): ParsedSkill {
  const skill: ParsedSkill = { name, kind, code: tidy(text), grants: [], examples: [], unread: 0 };
  const mark = kind === "function" ? [...skill.code.matchAll(/^\/\/ @lambkin (\d+) *$/gm)].at(-1) : undefined;
  if (!mark) return skill;
  checkFormat(Number(mark[1]), `The skill ${name}`);
  const closing = skill.code.slice(mark.index);
  for (const [, tag, json] of closing.matchAll(CLOSING_LINE)) {
    const value = parseJson(json);
    const example = asExample(value);
    if (tag === "grants" && Array.isArray(value)) skill.grants = value.map(String);
    else if (tag === "expects" && isExpectations(value)) skill.expects = value;
    else if (example) skill.examples.push(example);
    else if (tag !== "lambkin") skill.unread++;
  }
  return { ...skill, code: tidy(skill.code.slice(0, mark.index) + closing.replace(CLOSING_LINE, "")) };
}
