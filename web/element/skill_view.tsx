/** One of the owner's skills as a form, and its result for somebody who reads no code. */
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Result } from "../../core/runtime.ts";
import { isRecord } from "../../memory/json.ts";
import { gridOf, textOf } from "../ui/grid.ts";
import { useLoad, useWatch } from "../ui/hooks.ts";
import { Markdown } from "../ui/markdown.tsx";
import { QuestionCard } from "../ui/question.tsx";
import { RunForm } from "../ui/run_form.tsx";
import { Shown } from "../ui/shown.tsx";
import { lastSteps } from "../ui/steps.ts";
import { Table } from "../ui/table.tsx";
import { skillLabel } from "./labels.ts";
import type { Visit } from "./visit.ts";

export function SkillView({ visit }: { visit: Visit }): VNode {
  const [{ runtime: { session, recall }, user, subject }] = useState(visit.aside!), { labels } = visit;
  const [result, setResult] = useState<Result>();
  const { value: skill } = useLoad(async () => (await recall.library.list()).find(({ name }) => name === subject), []);
  useWatch(session);
  useWatch(user);

  async function run(args: unknown[]): Promise<void> {
    setResult(undefined);
    setResult(await visit.runSkill(args));
  }

  useEffect(() => {
    if (skill?.params.length === 0) run([]);
  }, [skill]);
  const shows = (lastSteps(session.path, 1).steps[0] ?? []).filter((event) => event.type === "show");
  const params = skill?.params.map((param) => ({ ...param, name: skillLabel(labels, param.name) })) ?? [];
  return (
    <div class="body">
      <div class="card">
        {skill?.summary && <p dir="auto">{skill.summary}</p>}
        {skill && <RunForm skill={{ name: skillLabel(labels, subject), params }} onRun={run} />}
        {user.questions[0] && <QuestionCard key={user.questions[0]} question={user.questions[0]} />}
        {shows.map((show) => <Shown key={show.id} session={session} show={show} onCode={() => {}} />)}
        <div part="value" role="status">
          {result?.ok === false && <p class="note error" part="error">{withoutPlace(result.error.message)}</p>}
          {result?.ok && (result.value != null || !shows.length) && (
            <Value value={result.value ?? labels.done} labels={labels} />
          )}
        </div>
      </div>
    </div>
  );
}

/** Where in the code it went wrong means nothing to a visitor. */
const withoutPlace = (message: string) => message.replace(/^Error: | \(line \d[^]*/g, "");

function Value({ value, labels }: { value: unknown; labels: Record<string, string> }): VNode {
  if (Array.isArray(value)) return <Table {...gridOf(value)} />;
  const rows = isRecord(value) && Object.entries(value).map(([name, item]) => (
    <>
      <dt>{name && skillLabel(labels, name)}</dt>
      <dd>{textOf(item)}</dd>
    </>
  ));
  return <div class="value">{rows ? <dl>{rows}</dl> : <Markdown text={String(value)} />}</div>;
}
