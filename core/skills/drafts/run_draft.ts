/** Runs a draft's steps in a sandbox of their own, where they can read what is granted and do nothing else. */
import type { DraftStep, Recording } from "../../../memory/drafts.ts";
import { LambkinError } from "../../../memory/errors.ts";
import type { InputProfile } from "../../../memory/input_profile.ts";
import { ramStore } from "../../../memory/ram_store.ts";
import type { Access, Action, Call, Capability, Intent } from "../../capability.ts";
import type { SkillContext } from "../context.ts";
import { isGranted } from "../inputs/named_inputs.ts";
import { type Watch, watchCapabilities } from "../inputs/watcher.ts";
import { BOOKKEEPING, printedBy } from "./make_draft.ts";
import { recordingOf } from "./recording.ts";

export interface DraftRun {
  /** Those that ran, with their new outputs. */
  steps: DraftStep[];
  /** Why the last of them failed. */
  failure?: string;
  /** It wanted something that a draft may not have, so its outputs mean nothing. */
  refused: boolean;
  /** It called `show`, which the user has not seen. */
  showed: boolean;
  profiles: InputProfile[];
  access: Access[];
  recording: Recording;
}

const SECONDS = 10;
/** These only read, but they take a person's time or a model's, or depend on the session. */
const NEEDS_SESSION = /^(ask|llm|agent|look|(job|page)\..*)$/;

function readOnly(capability: Capability, { owner }: SkillContext, run: DraftRun): Capability {
  const { name } = capability;
  function refuse(): never {
    run.refused = true;
    throw new LambkinError("refused", `A draft may not call ${name} here.`);
  }
  async function authorize({ risk = capability.risk, access = [] }: Intent): Promise<void> {
    if (risk !== "read" || !await isGranted(owner, access, risk)) refuse();
    run.access.push(...access);
  }
  async function plan(args: unknown[], call: Call): Promise<Action> {
    const shows = /^show\b/.test(name);
    if (shows || BOOKKEEPING.test(name)) return { summary: name, risk: "read", run: () => void (run.showed ||= shows) };
    if (NEEDS_SESSION.test(name)) refuse();
    const action = await capability.plan(args, {
      ...call,
      secrets: owner.secrets,
      authorize,
      isGranted: (access, risk) => isGranted(owner, [access], risk),
    });
    await authorize(action);
    // The owner's grants have been consulted, and this sandbox has none of its own.
    return { ...action, access: undefined, run: async () => owner.secrets.scrubValue(await action.run()) };
  }
  return { ...capability, plan };
}

export async function runDraft(context: SkillContext, steps: DraftStep[], outer: AbortSignal): Promise<DraftRun> {
  const { owner, library } = context;
  const run: DraftRun = { steps: [], refused: false, showed: false, profiles: [], access: [], recording: {} };
  const capabilities = [...owner.capabilities.values()].map((capability) => readOnly(capability, context, run));
  const limits = { ...owner.limits, timeoutSeconds: Math.min(owner.limits.timeoutSeconds, SECONDS) };
  const aside = await owner.openAside(
    { store: ramStore(library.store), capabilities },
    { learn: false, hooks: owner.options.hooks, limits },
  );
  try {
    // A runtime brings capabilities of its own, which would get round the owner's grants.
    aside.capabilities.clear();
    for (const capability of capabilities) aside.capabilities.set(capability.name, capability);
    const watch: Watch = { read: (profiles) => void run.profiles.push(...profiles) };
    watchCapabilities(aside.capabilities, () => Promise.resolve([watch]));
    const signal = AbortSignal.any([outer, AbortSignal.timeout(SECONDS * 1000)]);
    for (const step of steps) {
      const result = await aside.eval(step.code, { signal, json: false });
      outer.throwIfAborted();
      const outcome = aside.session.path.findLast((event) => event.type === "outcome");
      run.refused ||= signal.aborted || outcome?.status === "aborted" || !result.ok && result.error.code === "refused";
      run.steps.push({ ...step, output: result.ok ? printedBy(outcome!) : outcome?.logs ?? "" });
      if (!result.ok && !step.threw) run.failure = result.error.message;
      if (run.refused || run.failure) return run;
    }
    return { ...run, recording: await recordingOf(aside.session) };
  } finally {
    await aside.close();
  }
}
