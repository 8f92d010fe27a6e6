import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { unwrap } from "../../memory/errors.ts";
import { useLoad } from "../ui/hooks.ts";
import { preventingDefault } from "../ui/input.ts";
import { Dialog, Field } from "./controls.tsx";
import type { PanelProps } from "./playground.ts";

/** "Monthly spend" becomes `monthlySpend`, since a skill's name is that of a function. */
export function skillName(words: string): string {
  const parts = words.normalize("NFD").replace(/\p{M}/gu, "").match(/[A-Za-z\d]+/g) ?? [];
  const name = parts.map((part) => part[0].toUpperCase() + part.slice(1)).join("");
  return name.replace(/^\d/, "Job$&").replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (start) => start.toLowerCase());
}

/** Asks for a name, and has the model rewrite the last answered turn as a skill. */
export function KeepDialog({ playground, runtime, onClose }: PanelProps & { onClose(): void }): VNode {
  const [words, setWords] = useState("");
  const { value: skills } = useLoad(() => runtime.recall.library.list(), []);
  const name = skillName(words);
  const isTaken = skills?.some((skill) => skill.name === name);

  async function keep(): Promise<string | undefined> {
    onClose();
    if (!playground.requireModel()) return;
    unwrap(await runtime.keep(name, { signal: playground.closing.signal }));
    playground.set({ panel: "skills", skill: name });
    return `Kept as ${name}. It now runs without a model.`;
  }

  return (
    <Dialog title="Keep this job" onClose={onClose}>
      <form class="stack" onSubmit={preventingDefault(() => name && playground.attempt(keep))}>
        <p class="about">
          The model rewrites its steps as a skill, which must give the same result. From then on it runs on new files
          with no model.
        </p>
        <Field label="Name" placeholder="Monthly spending" required autofocus value={words} onText={setWords} />
        <small role="status">
          {words.trim() && !name && "A name needs some of the letters A to Z."}
          {name && (
            <>
              It will be {isTaken ? "a new version of" : "called"} <code>{name}</code>.
            </>
          )}
        </small>
        <div class="row end">
          <button type="button" onClick={onClose}>Cancel</button>
          <button type="submit" class="primary">Keep it</button>
        </div>
      </form>
    </Dialog>
  );
}
