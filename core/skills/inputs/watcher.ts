/** Stands between the sandbox and its host functions, for the evals whose reads are profiled, checked or rehearsed. */
import type { InputProfile } from "../../../memory/input_profile.ts";
import { type Action, type Call, type Capability, lazy, perEval } from "../../capability.ts";

export interface Watch {
  /** Plans a call in place of its capability. `plan` gives what would be done otherwise. */
  plan?(capability: Capability, args: unknown[], plan: () => Promise<Action>): Promise<Action>;
  /** Is given what a call has read, before the sandbox does. What it throws is thrown there. */
  read?(profiles: InputProfile[], call: Call): void;
}

const READERS = /^(fs\.(table|read|lines)|fetch|web\.rows|sql)$/;

const loadObserver = lazy(() => import("./observe.ts"));

/** Puts the capabilities under watch. `watchesOfEval` is asked once in each eval that makes a call. */
export function watchCapabilities(capabilities: Map<string, Capability>, watchesOfEval: () => Promise<Watch[]>): void {
  const table = capabilities.get("fs.table");
  const watchesOf = perEval(watchesOfEval);

  async function plan(capability: Capability, args: unknown[], call: Call): Promise<Action> {
    const { name } = capability;
    const watches = await watchesOf(call);
    let warning: string | undefined;
    const note: Call["note"] = (text, options) => {
      if (!options?.routine && !options?.to) warning = text;
      call.note(text, options);
    };
    const isObserved = READERS.test(name) && watches.some(({ read }) => read);
    const action = await watches.reduce(
      (inner, watch) => () => watch.plan ? watch.plan(capability, args, inner) : inner(),
      async () => await capability.plan(args, isObserved ? { ...call, note } : call),
    )();
    if (!isObserved || (action.risk ?? capability.risk) !== "read") return action;
    async function run(): Promise<unknown> {
      const value = await action.run();
      const { observe } = await loadObserver();
      const observed = await observe({ name, args, value, access: action.access ?? [], warning }, call, table).catch(
        () => [],
      );
      const profiles = call.secrets.scrubValue(observed) as InputProfile[];
      for (const watch of watches) watch.read?.(profiles, call);
      return value;
    }
    return { ...action, run };
  }

  for (const capability of capabilities.values()) {
    capabilities.set(capability.name, { ...capability, plan: (args, call) => plan(capability, args, call) });
  }
}
