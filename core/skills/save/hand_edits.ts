/** What a session may do to a skill whose file the user has edited. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Skill } from "../../../memory/skills/skill_file.ts";
import { BY_HAND } from "../../../memory/skills/versions.ts";
import type { SkillContext } from "../context.ts";

/**
 * Throws `not_saved` if the offered code is what the edit replaced. If other code is about to replace an edit, gives
 * the words that say so, to follow those that announce it; else "".
 */
export async function checkHandEdit(
  { library, owner: { platform } }: SkillContext,
  { name, code }: Skill,
): Promise<string> {
  const current = await library.read(name);
  if (!current || current.code === code) return "";
  const versions = (await library.versions(name)).filter(({ refused }) => !refused);
  const edit = versions.findLast(({ note, skill }) => note === BY_HAND && skill.code === current.code);
  if (!edit) return "";
  const revert = (to: number) =>
    platform.commandLine ? `\`lambkin skills revert ${name} ${to}\`` : `Restoring version ${to}`;
  const before = versions.findLast(({ note, number }) => note !== BY_HAND && number < edit.number);
  if (before?.skill.code !== code) return `. This replaced your hand edit. ${revert(edit.number)} brings that back.`;
  throw new LambkinError(
    "not_saved",
    `A hand edit replaced this very code, and the edit stays. ${revert(before.number)} undoes it.`,
  );
}
