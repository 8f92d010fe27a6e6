import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { SkillInfo } from "../../memory/skills/library.ts";
import { useLoad, useWatch } from "../ui/hooks.ts";
import { RunForm } from "../ui/run_form.tsx";
import { isWorking, lastSteps } from "../ui/steps.ts";
import { listFiles } from "./files.ts";
import type { PanelProps } from "./panels/panels.tsx";
import type { Playground } from "./playground.ts";

const OFFERED_SKILLS = 2;

export function RunSkill({ playground, skill }: { playground: Playground; skill: SkillInfo }): VNode {
  const { value: files = [] } = useLoad(() => listFiles(playground.home), [playground.revision]);
  const paths = [...new Set([...playground.attached.toReversed(), ...files.map(({ path }) => path)])];
  return (
    <RunForm
      skill={skill}
      files={{ paths, add: (file) => playground.addFile(file) }}
      onRun={(args) => playground.call(skill.name, args)}
    />
  );
}

/** Offers the skills that take a file: those that the last step used or, when a file is on show, the most used. */
export function RunAgain({ playground, runtime }: PanelProps): VNode {
  const { attached, revision } = playground, { session } = runtime;
  const { value: skills = [] } = useLoad(() => runtime.recall.library.list(), [revision]);
  useWatch(session);
  const [last = []] = lastSteps(session.path, 1).steps;
  const isUsed = (name: string) => last.some((event) => event.type === "eval" && event.code.includes(`${name}(`));
  const offered = skills.filter(({ name, params }) => params.some(({ path }) => path) && (attached[0] || isUsed(name)));
  // A form stays while its own run does, so that the focus and several dropped files keep their place.
  const hidden = last[0]?.type === "prompt" && isWorking(session.path);
  useLayoutEffect(forwardDrops, []);
  return (
    <>
      {!hidden &&
        offered.slice(0, OFFERED_SKILLS).map((skill) => (
          <section
            key={skill.name + attached}
            class={attached.length ? "card stack" : "card stack again"}
            aria-label={skill.name}
          >
            <div class="words">
              <strong>
                Run <code>{skill.name}</code> {attached.length ? "on it" : "again"}
              </strong>
              <small>{skill.summary}</small>
            </div>
            <RunSkill playground={playground} skill={skill} />
          </section>
        ))}
    </>
  );
}

/** A file that is dropped on a skill's latest result is meant for its form, which may be out of sight below. */
function forwardDrops(): () => void {
  function forward(event: DragEvent): void {
    const form = document.querySelector(".again form");
    if (!form || !(event.target as Element).closest("article.direct:last-of-type")) return;
    const copy = new DragEvent("drop", { dataTransfer: event.dataTransfer, cancelable: true });
    if (!form.dispatchEvent(copy)) event.preventDefault();
  }
  addEventListener("drop", forward, true);
  return () => removeEventListener("drop", forward, true);
}
