/** `skills keep`, and the verbs for the drafts that it keeps. */
import { flagOf, parseAccess } from "../../core/grants/access.ts";
import { draftLabel, Drafts } from "../../memory/drafts.ts";
import { unwrap } from "../../memory/errors.ts";
import { count, oneLine } from "../../memory/text.ts";
import { readLaunch } from "../../memory/transcript/launch.ts";
import { shellWord } from "../host/programs.ts";
import { requireSaving } from "./checks.ts";
import { type Invocation, misuse, type Output, withVerb } from "./command.ts";
import { grantsWith, type Launch } from "./launch.ts";

const asWord = (value: unknown) => shellWord(typeof value === "string" ? value : JSON.stringify(value));

export async function keep([name]: string[], { open, options, platform, flags, signal }: Invocation): Promise<Output> {
  // The function may read its input in another way than the turn did, and then the recording cannot answer.
  const { session = "main" } = options;
  const launch = await readLaunch(platform.store, session) as Launch | undefined;
  const granted = launch?.cwd === Deno.cwd() && { grants: grantsWith(launch, options) };
  const runtime = await open({ session, warm: true, ...granted });
  const kept = unwrap(await runtime.keep(name, { signal, approved: flags.yes === true }));
  const call = [...[name, ...kept.args].map(asWord), ...kept.grants.map(parseAccess).map(flagOf)].join(" ");
  const run = `lambkin run ${call}`;
  const schedule = `lambkin schedule add ${name.replace(/[^\w-]/g, "") || "job"} '0 9 * * 1' ${call}`;
  const weekly = kept.args.includes("-") ? "" : `\nOr each Monday at 9:00:\n  ${schedule}`;
  const text = `Kept ${kept.signature}. It runs without a model:\n  ${run}${weekly}`;
  return { value: { ...kept, run, schedule }, text };
}

export async function drafts(words: string[], { platform, options }: Invocation): Promise<Output> {
  const all = new Drafts(platform.store);
  const [verb, ...labels] = withVerb(words);
  if (verb === "list" && !labels.length) return await list(all);
  if (verb !== "rm" || !labels.length) throw misuse("The forms are: skills drafts, and skills drafts rm ID…|all");
  requireSaving(options, "skills drafts rm");
  const removed = labels.join() === "all" ? (await all.list()).map(draftLabel) : labels;
  await all.remove(removed);
  return { value: { removed }, text: `Deleted ${count(removed.length, "draft")}.` };
}

async function list(all: Drafts): Promise<Output> {
  const value = (await all.list()).map((draft) => {
    const { session, at, prompt, inputs, steps, effects } = draft;
    return {
      id: draftLabel(draft),
      session,
      at,
      prompt,
      inputs: inputs.map(({ name }) => name),
      code: steps.map(({ code }) => code),
      effects: effects.map(({ summary }) => summary),
    };
  });
  const lines = value.map(({ id, at, prompt, effects }) => {
    const day = new Date(at).toLocaleDateString("sv");
    return `${shellWord(id)}  ${day}  ${oneLine(prompt, 80)}${effects.length ? "  [has effects]" : ""}`;
  });
  return { value, text: lines.join("\n") || "There are no drafts. Each answered turn that ran code leaves one." };
}
