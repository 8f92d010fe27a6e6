/** What drafts add to one turn: an earlier one before its first request, and its own at its end. */
import type { Draft } from "../../../memory/drafts.ts";
import type { InputProfile } from "../../../memory/input_profile.ts";
import { clip, paragraphs, sessionFlag } from "../../../memory/text.ts";
import type { Event, EventOf } from "../../../memory/transcript/events.ts";
import type { SkillContext } from "../context.ts";
import { holdsSecret } from "../detect_secrets.ts";
import { type NamedInput, namedInputs, type Question } from "../inputs/named_inputs.ts";
import { mergeProfiles } from "../inputs/profile.ts";
import type { Watch } from "../inputs/watcher.ts";
import { findDraft, isSameJob } from "./match.ts";
import type { Reuse } from "./reuse.ts";

const OUTLINE_CHARS = 1200;

export class TurnDrafts implements Watch {
  reuse: Reuse | undefined;
  #inputs: NamedInput[] = [];
  #profiles: InputProfile[] = [];

  constructor(private readonly context: SkillContext) {}

  /** Gives what the first request says of the prompt's tables and of an earlier draft. */
  async begin(question: Question): Promise<string> {
    const { owner, drafts } = this.context;
    const { prompt, signal } = question;
    const named = await namedInputs(owner, question);
    const describes = owner.options.describeTables ?? true;
    const inputs: NamedInput[] = this.#inputs = describes
      ? named
      : named.map(({ name, columns }) => ({ name, columns }));
    const draft = owner.depth ? undefined : await findDraft(drafts, prompt, inputs);
    if (draft) {
      const { reuseDraft } = await import("./reuse.ts");
      this.reuse = await reuseDraft(this.context, draft, { prompt, inputs, signal });
    }
    const tables = inputs.filter(({ outline }) => outline).map(({ name, outline }, _, all) =>
      `fs.table(${JSON.stringify(name)}): ${clip(outline!, OUTLINE_CHARS / all.length)}`
    );
    const redact = draft && await this.context.facts.redactor();
    return paragraphs(tables.join("\n"), redact ? redact(this.reuse!.text, draft.at) : this.reuse?.text);
  }

  /** The names of the tables that the first request describes. */
  get tables(): string[] | undefined {
    const names = this.#inputs.filter(({ outline }) => outline).map(({ name }) => name);
    return names.length ? names : undefined;
  }

  read(profiles: InputProfile[]): void {
    this.#profiles = mergeProfiles([...this.#profiles, ...profiles]);
  }

  /** Saves the draft of a turn that was answered. The second time that a job is asked for, suggests keeping it. */
  async end(turn: Event[]): Promise<void> {
    const { owner, drafts } = this.context;
    const { session, platform } = owner;
    if (turn[0]?.type !== "prompt") return;
    if (!this.reuse && !turn.some(({ type }) => type === "eval")) return;
    const { makeDraft, indexed } = await import("./make_draft.ts");
    const own = await makeDraft(turn, {
      session: session.name,
      path: session.path,
      sessionCode: this.context.sessionCode(),
      profiles: this.#profiles,
      named: this.#inputs,
    });
    // Code that read nothing can only have worked on the outputs of the earlier draft.
    const reused = own?.keys ? undefined : this.#reusedDraft(turn[0]);
    // What looked off would pass for usual if this run were offered in place of the earlier one.
    const draft = reused && !this.reuse!.hasWarnings ? indexed(reused) : reused ?? own;
    if (!draft || draft.steps.some(({ code }) => holdsSecret(owner, code))) return;
    const earlier = this.reuse && await drafts.read(this.reuse.draft);
    const isRepeat = earlier && (reused !== undefined || isSameJob(earlier, draft));
    await drafts.add({ ...draft, suggested: isRepeat || undefined }, reused && this.reuse!.run!.recording);
    if (!isRepeat || earlier.suggested || this.context.learned) return;
    await drafts.update({ ...earlier, suggested: true });
    const how = platform.commandLine
      ? `: /keep NAME in the REPL, or lambkin skills keep NAME${sessionFlag(session.name)}`
      : ".";
    const text = `You have asked for this before. Keep it as a skill, and it will run without a model${how}`;
    session.add({ type: "notice", to: "user", text });
  }

  /** The earlier draft as it ran for this turn, if it ran to its end. */
  #reusedDraft({ id, at, text }: EventOf<"prompt">): Draft | undefined {
    const { draft, renames, run } = this.reuse ?? {};
    if (!draft || !run || run.failure) return undefined;
    const inputs = draft.inputs.map((input) => {
      const name = renames!.get(input.name) ?? input.name;
      return { name, columns: this.#inputs.find((other) => other.name === name)?.columns ?? input.columns };
    });
    const { steps, access } = run;
    const session = this.context.owner.session.name;
    return {
      session,
      id,
      at,
      prompt: clip(text, 2000),
      inputs,
      steps,
      effects: [],
      access,
      profiles: mergeProfiles(run.profiles),
    };
  }
}
