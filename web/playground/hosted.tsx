import type { VNode } from "preact";
import { Action } from "./controls.tsx";
import { keepFiles, listFiles, readFile } from "./files.ts";
import type { PanelProps } from "./playground.ts";

/** The banner of a session that was opened from an address. */
export function Hosted({ playground, runtime }: PanelProps): VNode {
  /** Makes the session the user's own, with the files that it has. */
  async function keepCopy(): Promise<string | undefined> {
    const { store } = runtime;
    const data = await runtime.history.export();
    const uploads = await Promise.all((await listFiles(store)).map(async ({ path }) => {
      return { path, file: new Blob([await readFile(store, path)]) };
    }));
    const kept = await keepFiles(playground.storage.store, uploads);
    await playground.import("shared", data);
    const renamed = kept.filter((top) => !uploads.some(({ path }) => path.startsWith(top)));
    return renamed.length ? `You had files of the same names, so the copy's are ${renamed.join(", ")}.` : undefined;
  }

  return (
    <div class="banner">
      <p>
        This session comes from{" "}
        <strong>{playground.hostedAt}</strong>. It has no grants and none of your files, skills or secrets, and it is
        gone when you leave.
      </p>
      <Action onPress={() => playground.attempt(keepCopy)}>Keep a copy</Action>
    </div>
  );
}
