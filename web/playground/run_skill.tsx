import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { SkillInfo } from "../../memory/skills/library.ts";
import type { Store } from "../../memory/store.ts";
import type { Event } from "../../memory/transcript/events.ts";
import { isWorking, lastSteps } from "../../memory/transcript/steps.ts";
import { skillLabel } from "../element/labels.ts";
import { useLoad, useWatch } from "../ui/hooks.ts";
import { RunForm } from "../ui/run_form.tsx";
import { callSkill } from "./call_skill.ts";
import { listFiles, uploadOf } from "./files.ts";
import type { PanelProps } from "./playground.ts";

const OFFERED_SKILLS = 2;

export function RunSkill({ playground, runtime, skill }: PanelProps & { skill: SkillInfo }): VNode {
  const { home, attachments: { paths: attached }, revision } = playground;
  const { value: files = [] } = useLoad(() => listFiles(home), [revision]);
  const paths = files.map(({ path }) => path);
  const params = skill.params.map((param) => ({
    ...param,
    name: skillLabel({}, param.name === "path" ? "file" : param.name),
  }));

  return (
    <RunForm
      skill={{ name: skill.name, params }}
      files={{
        paths,
        revision,
        preferred: attached.findLast((path) => paths.includes(path)) ?? likelyInput(runtime.session.path, skill, paths),
        add: async (file) => (await playground.addFiles([uploadOf(file)]))[0],
        columns: (path) => columnsOf(home, path).catch(() => []),
      }}
      draft={playground.unsent.place(`form.${skill.name}`)}
      onRun={(args) => callSkill({ playground, runtime }, skill.name, args)}
    />
  );
}

async function columnsOf(store: Store, path: string): Promise<string[]> {
  const { table } = await (await import("./file_card/preview.ts")).previewFile(store, path);
  return table?.columns.map(({ name }) => name) ?? [];
}

/** The file that the session read last, else the newest. What the session or the skill writes is no input. */
function likelyInput(events: Event[], { grants }: SkillInfo, paths: string[]): string {
  const accesses = events.flatMap((event) => event.type === "call" && event.risk && event.access || []);
  const resources = (wanted: string) => accesses.filter(({ kind }) => kind === wanted).map(({ resource }) => resource);
  const outputs = [...resources("write"), ...grants.flatMap((grant) => /^write=(.*)/s.exec(grant)?.[1] ?? [])];
  const inputs = paths.filter((path) => !outputs.some((output) => `${path}/`.startsWith(`${output}/`)));
  return resources("read").findLast((path) => inputs.includes(path)) ?? inputs[0] ?? "";
}

/** Offers the skills that take a file: those that the last step used or, when a file is on show, the most used. */
export function RunAgain({ playground, runtime }: PanelProps): VNode {
  const { attachments: { paths: attached }, revision } = playground;
  const { session } = runtime;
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
            <RunSkill playground={playground} runtime={runtime} skill={skill} />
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
