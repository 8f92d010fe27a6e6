/** Makes an effect or a file's change durable before it is made, wherever it must outlast a crash. */
import type { CallEntry, ChangeEntry } from "../memory/transcript/events.ts";
import type { ScratchStore } from "../memory/transcript/scratch.ts";
import type { Session } from "../memory/transcript/session.ts";

export class EffectLog {
  /** A sub-agent's transcript is thrown away, so it has the log of its `parent`, where its effects are recorded too. */
  constructor(
    private readonly session: Session,
    private readonly scratch?: ScratchStore,
    private readonly parent?: EffectLog,
  ) {}

  async logEffect(entry: CallEntry): Promise<void> {
    const { idempotent, summary, body, access } = entry;
    if (!idempotent) await this.scratch?.persist();
    await this.session.save(entry);
    for (let above = this.parent; above && !idempotent; above = above.parent) {
      await above.session.save({ type: "delegated", summary, body, access });
    }
  }

  async logChange(change: ChangeEntry, replaced: Uint8Array | undefined, signal: AbortSignal): Promise<void> {
    if (this.parent) return await this.parent.logChange(change, replaced, signal);
    if (replaced) await this.session.blobs.write("blobs", replaced);
    // A change that was logged behind its eval's outcome would be lost to `undo` by a resume.
    signal.throwIfAborted();
    await this.session.save(change);
  }
}
