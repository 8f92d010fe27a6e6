import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Progress } from "../../../core/model/model.ts";
import { useLoad } from "../../ui/hooks.ts";
import { Confirm, size, useTask } from "../controls.tsx";

/** The download of the keyless model. Nothing is asked of the hub before the click. */
export function TabModel({ onUse }: { onUse(): Promise<void> }): VNode {
  const task = useTask([]);
  const [progress, setProgress] = useState<Progress>();
  const { value, error } = useLoad(async () => {
    const tab = await import("../../host/local/tab_model.ts");
    return { tab, obstacle: tab.tabModelObstacle(), kept: await tab.cachedTabModel() };
  }, [task.running]);
  if (!value || value.obstacle) return <p class="note">{value?.obstacle ?? error}</p>;
  const { tab, kept } = value;
  const status = task.running && progress?.type === "status" && progress;
  const download = (signal: AbortSignal) => tab.downloadTabModel({ signal, onProgress: setProgress });
  const next = { label: kept ? "Use this model" : "Download", start: () => task.start(kept ? onUse : download) };

  return (
    <div class="stack">
      <p>
        A small open model that runs on this device, so nothing you type is sent anywhere. It is slow, manages short
        tasks only and makes mistakes: read the code that it runs.
      </p>
      <p class="note">
        {kept
          ? `${kept.name} is kept in this browser (${size(kept.bytes)}).`
          : "One download of up to 2 GB from huggingface.co, which this browser then keeps."}
      </p>
      {status && (
        <label class="field">
          <small>{status.text}{status.total && `: ${size(status.done ?? 0)} of ${size(status.total)}`}</small>
          <progress value={status.done} max={status.total} />
        </label>
      )}
      {task.report}
      <div class="row end">
        {kept && <Confirm label="Remove the download" onConfirm={() => task.start(tab.removeTabModel)} />}
        <button type="button" class={task.running ? "" : "primary"} onClick={task.running ? task.stop : next.start}>
          {task.running ? "Stop" : next.label}
        </button>
      </div>
    </div>
  );
}
