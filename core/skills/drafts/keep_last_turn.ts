/** Keeps a session's last answered turn as a skill: finds its draft, runs the turn that rewrites it, and saves. */
import type { Draft } from "../../../memory/drafts.ts";
import { LambkinError } from "../../../memory/errors.ts";
import { describe } from "../../../memory/skills/doc_and_params.ts";
import { signature } from "../../../memory/skills/signature.ts";
import { type Skill, skillKey } from "../../../memory/skills/skill_file.ts";
import type { Event } from "../../../memory/transcript/events.ts";
import { KEYWORDS, reservedNames } from "../code/built_ins.ts";
import type { KeepOptions, Kept, SkillContext } from "../context.ts";
import { saveVersion } from "../save/new_version.ts";
import { Saver } from "../save/saver.ts";
import { Keeping } from "./keep.ts";
import { makeDraft } from "./make_draft.ts";
import { recordingOf } from "./recording.ts";

interface KeepingOptions extends KeepOptions {
  /** Runs the turn, with its calls under the watch of `keeping`. */
  rehearse(keeping: Keeping): Promise<void>;
}

/** Code may have an effect that its recorded input did not call for, such as an alert. */
const MAY_HAVE_EFFECTS = /\b(fs\.(write|append|patch|move|copy|remove)|exec|mcp|page)\b[.(]|\bmethod\b/;

function lastAnsweredTurn(path: Event[]): Event[] | undefined {
  for (let end = path.length - 1; end >= 0; end--) {
    const stop = path[end];
    if (stop.type !== "stop" || stop.reason !== "answered") continue;
    const start = path.findLastIndex((event, at) => at < end && event.type === "prompt");
    const prompt = path[start];
    if (prompt?.type === "prompt" && !/^(keep|repair)$/.test(prompt.source)) return path.slice(start, end + 1);
  }
}

async function requireName({ owner, library }: SkillContext, name: string): Promise<void> {
  if (owner.options.learn === false || owner.options.save === false) {
    throw new LambkinError("usage", "This agent saves no skills, so it cannot keep one.");
  }
  if (owner.turn) throw new LambkinError("usage", "A turn is in progress. Keep it once it is answered.");
  skillKey({ name, kind: "function" });
  if (KEYWORDS.has(name) || reservedNames(owner).has(name)) {
    throw new LambkinError("name_taken", `${name} is a built-in's name. Choose another.`);
  }
  await library.requireUnpinned(name);
}

/** A skill with effects will make them unwatched, so the user sees its code first. */
async function requireApproval(context: SkillContext, skill: Skill, draft: Draft, signal: AbortSignal): Promise<void> {
  const { user } = context.owner.options;
  const { name, code } = skill;
  const effects = [...new Set(draft.effects.map(({ summary }) => summary))].slice(0, 5).join("; ");
  const such = effects && `, such as: ${effects}`;
  const question = `${code}\nA run of ${name} can have effects${such}.`;
  if (user) {
    const answer = await user.ask(`${question} Keep it?`, { choices: ["yes", "no"], signal });
    if (/^y(es)?$/i.test(answer.trim())) return;
    throw new LambkinError("denied", `${name} was not kept.`);
  }
  const how = await setAside(context, skill, "it has effects, and nobody was there to approve it");
  throw new LambkinError(
    "not_approved",
    `${question}\nNobody is here to approve that, so it is not in use yet. ${how}`,
  );
}

/** Stores a skill as a version that is not in use, and says how to overrule that. */
async function setAside({ library, owner }: SkillContext, skill: Skill, why: string): Promise<string> {
  const number = await library.refuse(skill, why);
  const how = owner.platform.commandLine ? `\`lambkin skills accept ${skill.name}\`` : `Restoring version ${number}`;
  return `${how} keeps it as it is.`;
}

export async function keepLastTurn(
  context: SkillContext,
  name: string,
  options: KeepingOptions,
): Promise<Kept> {
  const { owner: { session }, drafts, library } = context;
  await requireName(context, name);
  await session.loadUntil(lastAnsweredTurn);
  const turn = lastAnsweredTurn(session.path);
  const stored = turn && await drafts.read({ session: session.name, id: turn[0].id });
  const draft = stored ?? (turn &&
    await makeDraft(turn, {
      session: session.name,
      path: session.path,
      sessionCode: context.sessionCode(),
      profiles: [],
      named: [],
    }));
  if (!turn || !draft) {
    const why = turn ? "its last answer took no code" : "it has no answered turn";
    throw new LambkinError(
      "nothing_to_keep",
      `There is nothing to keep in the session ${session.name}: ${why}. Ask for the job first.`,
    );
  }
  const recording = {
    ...await drafts.recording(draft),
    ...await recordingOf(session, { after: turn[0].id, through: turn.at(-1)!.id }),
  };
  const answer = turn.findLast((event) => event.type === "stop")!.text;
  const keeping = new Keeping(
    name,
    draft,
    answer,
    recording,
    () => new Saver(context).toSkill(name),
  );
  const from = session.lastId;
  await options.rehearse(keeping);
  const { skill, args, reasons } = await keeping.judge(session.since(from));
  if (!skill || reasons.length) {
    const how = skill ? ` ${await setAside(context, skill, reasons.join(" "))}` : "";
    throw new LambkinError("not_kept", `${name} was not kept. ${reasons.join(" ")}${how}`);
  }
  if ((draft.effects.length || MAY_HAVE_EFFECTS.test(skill.code)) && !options.approved) {
    await requireApproval(context, skill, draft, options.signal ?? new AbortController().signal);
  }
  // With the same code as before, there is no new version to test, but its expectations are new.
  if (!await saveVersion(context, skill)) await library.expect(name, skill.expects!);
  if (stored) await drafts.update({ ...stored, suggested: true });
  const effects = draft.effects.map(({ summary }) => summary);
  const inputs = args ?? draft.inputs.map(({ name }) => name);
  return {
    name,
    signature: signature(name, describe(skill).params),
    code: skill.code,
    args: inputs,
    grants: skill.grants,
    effects,
  };
}
