import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Failure } from "../../memory/errors.ts";
import { useLoad } from "../ui/hooks.ts";
import { SkillForm, thrownForReader } from "./skill_form.tsx";
import type { Visit } from "./visit.ts";
import { visitorMessage } from "./visitor_words.ts";

/** One of the owner's skills, in the panel. */
export function SkillView({ visit }: { visit: Visit }): VNode {
  const [{ runtime, user, subject }] = useState(visit.aside!);
  const find = async () => (await runtime.recall.library.list()).find(({ name }) => name === subject);
  const { value: skill, error } = useLoad(async () => await find() ?? Promise.reject(visit.labels.broken), []);
  const explain = (failure: Failure) => thrownForReader(failure) ?? (visitorMessage(failure, "") || undefined);
  return (
    <div class="body">
      <div class="card">
        {error && <p class="note error" part="error" role="alert">{visit.labels.broken}</p>}
        {skill?.summary && <p dir="auto">{skill.summary}</p>}
        {skill && (
          <SkillForm
            {...{ skill, runtime, user, explain }}
            labels={visit.labels}
            call={(args, options) => visit.runSkill(args, options)}
          />
        )}
      </div>
    </div>
  );
}
