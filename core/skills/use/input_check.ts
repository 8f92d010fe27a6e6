/** Holds one run of a kept skill to what its input and its result were like when it was kept. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Expectations, InputProfile } from "../../../memory/input_profile.ts";
import type { Action, Call, Capability } from "../../capability.ts";
import { emptyKeys, expectedOf, inputChanges, resultChanges } from "../inputs/changes.ts";
import { mergeProfiles } from "../inputs/profile.ts";
import type { Watch } from "../inputs/watcher.ts";

/** On a change, the run fails, or goes on with a note for the model, or goes on because the user has accepted it. */
export type CheckMode = "fail" | "note" | "accept";

const MOST_CHANGES = 8;

export class InputCheck implements Watch {
  readonly #changes = new Set<string>();
  #profiles: InputProfile[] = [];

  constructor(
    private readonly skill: { name: string; code: string; expects: Expectations },
    private readonly mode: CheckMode,
  ) {}

  /** Code that has caught the failure must not go on to its effects. */
  plan(_capability: Capability, _args: unknown[], plan: () => Promise<Action>): Promise<Action> {
    const failure = this.failure();
    return failure ? Promise.reject(failure) : plan();
  }

  read(profiles: InputProfile[], call: Call): void {
    const { name, code, expects } = this.skill;
    this.#profiles = mergeProfiles([...this.#profiles, ...profiles]);
    const options = { code, mayQuote: () => this.mode === "fail" };
    const changes = profiles.flatMap((profile) => inputChanges(expects.inputs, profile, options));
    for (const change of changes) this.#changes.add(change);
    if (changes.length && this.mode === "note") call.note(`${name} was made for other input. ${changes.join(" ")}`);
    const failure = this.failure();
    if (failure) throw failure;
  }

  /** `input_changed`, if the input has changed, or the printed result shows that it has. */
  failure(output = "", effects: string[] = []): LambkinError | undefined {
    const { name, expects } = this.skill;
    const changes = [...this.#changes, ...resultChanges(expects.empty, output)].slice(0, MOST_CHANGES);
    if (this.mode !== "fail" || !changes.length) return undefined;
    const done = effects.length ? [`This had already happened: ${effects.slice(0, 5).join("; ")}.`] : [];
    const lines = [`${name} stopped, since its input is unlike the one that it was kept for.`, ...changes, ...done];
    return new LambkinError("input_changed", lines.join("\n"), { remedy: { kind: "input", skill: name, changes } });
  }

  /** The expectations that both the earlier input and this one meet. */
  widened(output: string): Expectations {
    const { code, expects: { inputs, empty } } = this.skill;
    const stillEmpty = emptyKeys(output);
    return {
      inputs: expectedOf([...inputs, ...this.#profiles], code),
      empty: empty.filter((key) => stillEmpty.includes(key) || !output.includes(key)),
    };
  }
}
