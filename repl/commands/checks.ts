/** What several commands make sure of before they act. */
import type { RuntimeOptions } from "../../core/options.ts";
import type { Runtime } from "../../core/runtime.ts";
import { LambkinError } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import { transcriptKey } from "../../memory/transcript/format.ts";
import { type Invocation, misuse } from "./command.ts";

/** A mistyped name must not pass for an empty session. */
export async function requireSession(store: Store, name: string): Promise<void> {
  if ((await store.list(transcriptKey(name))).length) return;
  throw new LambkinError("not_found", `There is no session "${name}". \`lambkin sessions\` lists them.`);
}

export function requireSaving({ save }: RuntimeOptions, what: string): void {
  if (save === false) throw misuse(`${what} changes the home, which --no-save forbids.`);
}

/** Opens the session without its lock, so that it can be read while it is in use. */
export async function openToRead({ open, platform }: Invocation): Promise<Runtime> {
  const runtime = await open({ save: false });
  if (runtime.session.isEmpty) await requireSession(platform.store, runtime.session.name);
  return runtime;
}
