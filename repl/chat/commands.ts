/** The chat's slash commands: its own, and one for each skill. */
import type { Library, SkillInfo } from "../../memory/skills/library.ts";
import { signature, splitHumps } from "../../memory/skills/signature.ts";
import type { Message } from "./chat.ts";
import { plain } from "./messages.ts";

const OWN = {
  stop: "stop what is running, and drop what is queued",
  undo: "take back the last step, with its changes to files",
  new: "start a new conversation",
  keep: "keep the last answer's work as a skill, under the name that follows",
  pending: "show the questions that wait, also those of jobs",
  resume: "go on with work that was stopped",
  help: "list the commands and skills",
};
const RESERVED = [...Object.keys(OWN), "start", "retry", "skip"];

/** A path such as /etc/hosts is no command. */
export function commandOf(text: string): { name: string; rest: string } | undefined {
  const [, name, rest = ""] = /^\/([\p{L}\p{N}_$]+)(?:@\w+)?(?:\s+(.*))?$/su.exec(text.trim()) ?? [];
  return name ? { name: RESERVED.find((own) => own === name.toLowerCase()) ?? name, rest } : undefined;
}

/** Quotes group words, also the curly ones that a phone types. */
export function wordsOf(text: string): string[] {
  return Array.from(text.matchAll(/["“„]([^"“”]*)["”“](?!\S)|\S+/g), ([word, quoted]) => quoted ?? word);
}

/** A menu takes only small letters. */
function commandFor({ name }: SkillInfo): string {
  const command = splitHumps(name, "_").toLowerCase();
  return RESERVED.includes(command) ? `${command}_skill` : command;
}

async function skillsOf(library: Library): Promise<SkillInfo[]> {
  return (await library.list()).filter(({ kind }) => kind === "function");
}

export async function findSkill(library: Library, command: string): Promise<SkillInfo | undefined> {
  const skills = await skillsOf(library);
  return skills.find(({ name }) => name === command) ?? skills.find((skill) => commandFor(skill) === command);
}

export async function commandsFor(library: Library): Promise<{ name: string; about: string }[]> {
  return [
    ...Object.entries(OWN).map(([name, about]) => ({ name, about })),
    ...(await skillsOf(library)).map((skill) => ({ name: commandFor(skill), about: skill.summary })),
  ];
}

/** With `kept`, it tells of that skill alone. */
export async function helpMessage(library: Library, kept?: string): Promise<Message> {
  const skills = (await skillsOf(library)).filter(({ name }) => !kept || name === kept)
    .map((skill) => `/${commandFor(skill)} runs ${signature(skill.name, skill.params.map(withoutDefault))}`);
  const lead = kept ? "Kept. It needs no model:" : "Send words, files or photos.";
  const commands = kept ? [] : Object.entries(OWN).map(([name, about]) => `/${name}: ${about}`);
  return { parts: [[lead], commands, skills].map((lines) => ({ text: lines.join("\n"), style: "own" })) };
}

/** A default value is a model's text, which has no place among commands that can be tapped. */
function withoutDefault(param: SkillInfo["params"][0]): SkillInfo["params"][0] {
  return { ...param, source: param.name, initial: undefined };
}

/** Shows the code of a skill with effects, with a button that accepts this very version. */
export async function offerSkill(library: Library, name: string): Promise<Message> {
  const { number, skill } = (await library.versions(name)).at(-1)!;
  const fits = new TextEncoder().encode(name).length <= 50;
  const how = fits ? "Keep it?" : `\`lambkin skills accept ${name}\` keeps it.`;
  return {
    parts: [{ text: skill.code, style: "code" }, { text: `A run of ${name} can have effects. ${how}` }],
    buttons: fits ? [{ label: "Keep it", data: `keep ${number} ${name}` }] : undefined,
  };
}

export async function acceptSkill(library: Library, name: string, number: number): Promise<Message> {
  const latest = (await library.versions(name)).at(-1)!;
  if (latest.number !== number || !latest.refused) return plain("That version is no longer waiting.");
  await library.revert(name, number);
  return await helpMessage(library, name);
}
