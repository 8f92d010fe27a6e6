import type { VNode } from "preact";
import { unwrap } from "../../memory/errors.ts";
import { useWatch } from "../ui/hooks.ts";
import { callSkill } from "./call_skill.ts";
import { Action } from "./controls.tsx";
import type { PanelProps } from "./playground.ts";

/** The ways on from a skill's call that has just failed, or whose input is not what the skill was kept for. */
export function FailedCall({ playground, runtime }: PanelProps): VNode | null {
  const { failedCall: failed, model } = playground;
  useWatch(runtime.session);
  if (failed?.lastId !== runtime.session.lastId) return null;
  const { name, args, error: { remedy } } = failed;

  async function repair(): Promise<void> {
    const { repairSkill } = await import("../../core/skills/use/repair.ts");
    if (playground.requireModel()) unwrap(await repairSkill(runtime, failed!));
  }

  const adapt = <Action onPress={() => playground.attempt(repair)}>Have the model adapt it</Action>;
  if (remedy?.kind !== "input") return model.settings.choice ? <div class="row">{adapt}</div> : null;
  return (
    <section class="question" aria-label="Changed input">
      <strong>Run {name} on this input anyway?</strong>
      <small>Its result may be wrong. Such input would count as usual from then on.</small>
      <div class="row">
        <Action onPress={() => callSkill({ playground, runtime }, name, args, { acceptInput: true })}>
          Run anyway
        </Action>
        {adapt}
      </div>
    </section>
  );
}
