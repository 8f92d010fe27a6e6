/** One of the owner's skills as a form, and its result for somebody who reads no code. */
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Result } from "../../core/runtime.ts";
import { isRecord } from "../../memory/json.ts";
import { useLoad, useWatch } from "../ui/hooks.ts";
import { Markdown } from "../ui/markdown.tsx";
import { QuestionCard } from "../ui/question.tsx";
import { RunForm } from "../ui/run_form.tsx";
import { Shown } from "../ui/shown.tsx";
import { lastSteps } from "../ui/steps.ts";
import { gridOf, Table } from "../ui/table.tsx";
import { skillLabel } from "./labels.ts";
import type { Visit } from "./visit.ts";

export function SkillView({ visit }: { visit: Visit }): VNode {
  const [{ runtime: { session, recall }, user, subject }] = useState(visit.aside!), { labels } = visit;
  const [result, setResult] = useState<Result>();
  const { value: skill } = useLoad(async () => (await recall.library.list()).find(({ name }) => name === subject), []);
  useWatch(session);
  useWatch(user);

  async function run(args: unknown[]): Promise<Result> {
    setResult(undefined);
    const result = await visit.runSkill(args);
    setResult(result);
    // A failure is shown below, without its place in the code, so the form is not told of it.
    return { ok: true, value: undefined };
  }

  useEffect(() => void (skill?.params.length === 0 && run([])), [skill]);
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
          {result?.ok === false && (
            <p class="note error" part="error">{result.error.message.replace(/^Error: | \(line \d[^]*/g, "")}</p>
          )}
          {result?.ok && (result.value != null || !shows.length) && (
            <Value value={result.value ?? labels.done} labels={labels} />
          )}
        </div>
      </div>
    </div>
  );
}

function Value({ value, labels }: { value: unknown; labels: Record<string, string> }): VNode {
  if (Array.isArray(value)) return <Table {...gridOf(value)} />;
  const textOf = (item: unknown) => typeof item === "object" ? JSON.stringify(item) : String(item);
  const rows = isRecord(value) && Object.entries(value).map(([name, item]) => (
    <>
      <dt>{name && skillLabel(labels, name)}</dt>
      <dd>{textOf(item)}</dd>
    </>
  ));
  return <div class="value">{rows ? <dl>{rows}</dl> : <Markdown text={String(value)} />}</div>;
}
