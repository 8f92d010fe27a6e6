/** A skill as a form, and its results for somebody who reads no code. The element and a published site both show it. */
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Runtime } from "../../core/runtime.ts";
import type { CallOptions } from "../../core/skills/context.ts";
import type { Failure, Result } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import { createQueue } from "../../memory/queue.ts";
import type { SkillInfo } from "../../memory/skills/library.ts";
import type { Event } from "../../memory/transcript/events.ts";
import { download } from "../ui/download.ts";
import { gridOf } from "../ui/grid.ts";
import { useWatch } from "../ui/hooks.ts";
import { fill } from "../ui/labels.ts";
import { Markdown } from "../ui/markdown.tsx";
import type { PageUser } from "../ui/page_user.ts";
import { QuestionCard } from "../ui/question.tsx";
import { RunForm } from "../ui/run_form.tsx";
import { Shown } from "../ui/shown.tsx";
import { Table } from "../ui/table.tsx";
import { skillLabel } from "./labels.ts";
import { addFile, collectWritten, type WrittenFile } from "./skill_files.ts";

const FORM_LABELS = {
  done: "Done",
  loading: "Loading",
  download: "Download {}",
  tryAgain: "Try again",
  inputChanged: "This is unlike the input that the tool was made for, so its result could be wrong.",
  runAnyway: "Run anyway",
  skillFailed: "This did not work with what it was given.",
};

/** Results are kept for this many files, each with its own downloads. */
const KEPT_RUNS = 12;
const ENGINE_ERRORS = ["TypeError", "ReferenceError", "SyntaxError", "InternalError"];

interface Props {
  skill: SkillInfo;
  /** One that was opened on `filesPlatform`. */
  runtime: Runtime;
  user: PageUser;
  labels: Record<string, string>;
  call(args: unknown[], options: CallOptions): Promise<Result>;
  /** The words for a failure, if it is the reader's to know. */
  explain(failure: Failure): string | undefined;
}

interface Run {
  args: unknown[];
  /** The files that it was given. */
  inputs: string[];
  result: Result;
  events: Event[];
  written: WrittenFile[];
}

/** What a skill threw on purpose, without the place in the code. What the engine throws is a bug, and gives nothing. */
export function thrownForReader({ code, message, what = message }: Failure): string | undefined {
  return code === "threw" && !ENGINE_ERRORS.some((name) => what.startsWith(name)) ? what : undefined;
}

export function SkillForm(props: Props): VNode {
  const { skill, runtime, user, call } = props;
  const labels = { ...FORM_LABELS, ...props.labels };
  const [paths, setPaths] = useState<string[]>([]);
  const [runs, setRuns] = useState<Run[]>([]);
  // A file that was added during a run would be taken for one that the skill wrote.
  const [enqueue] = useState(() => createQueue());
  useWatch(user);

  async function add(file: File): Promise<string> {
    const path = await enqueue(() => addFile(runtime.store, file));
    setPaths((paths) => [...new Set([path, ...paths])]);
    return path;
  }

  async function run(args: unknown[], options: CallOptions = {}): Promise<void> {
    const inputs = args.filter((arg, index) => arg && skill.params[index]?.path).map(String);
    const others = (runs: Run[]) => runs.filter((run) => String(run.inputs) !== String(inputs));
    const from = runtime.session.lastId;
    setRuns(others);
    const { value: result, written } = await enqueue(() => collectWritten(runtime.store, () => call(args, options)));
    const run = { args, inputs, result, written, events: runtime.session.since(from) };
    setRuns((runs) => [run, ...others(runs)].slice(0, KEPT_RUNS));
  }

  // The button that opened a skill without parameters has run it, so there is no second button to run it by mistake.
  const runsAtOnce = !skill.params.length;
  useEffect(() => {
    if (runsAtOnce) run([]);
  }, []);
  const params = skill.params.map((param) => {
    const name = param.name === "path" && !props.labels["skill:path"] ? "file" : param.name;
    return { ...param, name: skillLabel(labels, name) };
  });
  const [question] = user.questions;
  return (
    <>
      {!runsAtOnce && (
        <RunForm skill={{ name: skillLabel(labels, skill.name), params }} files={{ paths, add }} onRun={run} />
      )}
      {question && <QuestionCard key={question} question={question} />}
      <div class="runs" part="value" role="status">
        {runsAtOnce && !runs.length && !question && <p class="working">{labels.loading}</p>}
        {runs.map((done) => <RunResult key={done} {...props} labels={labels} run={done} again={run} />)}
      </div>
      {runsAtOnce && runs[0]?.result.ok === false && (
        <button type="button" part="button" onClick={() => run([])}>{labels.tryAgain}</button>
      )}
    </>
  );
}

interface ResultProps extends Props {
  run: Run;
  again(args: unknown[], options: CallOptions): void;
}

function RunResult({ run, again, runtime, labels, explain }: ResultProps): VNode {
  const { args, inputs, result, events, written } = run;
  const remedy = result.ok ? undefined : result.error.remedy;
  const changes = remedy?.kind === "input" && remedy.changes;
  const shows = events.filter((event) => event.type === "show");
  const notes = events.flatMap((event) =>
    event.type === "outcome" ? [...event.notes ?? [], ...event.userNotes ?? []] : []
  );
  const value = result.ok ? result.value ?? (shows.length || written.length ? undefined : labels.done) : undefined;
  return (
    <section class="run">
      {inputs.length > 0 && <strong dir="auto">{inputs.join(", ")}</strong>}
      {changes && (
        <div class="note changes" part="notice">
          {labels.inputChanged}
          <ul>{changes.map((change) => <li key={change}>{change}</li>)}</ul>
          <button type="button" part="button" onClick={() => again(args, { acceptInput: true })}>
            {labels.runAnyway}
          </button>
        </div>
      )}
      {!result.ok && !changes && <p class="note error" part="error">{explain(result.error) ?? labels.skillFailed}</p>}
      {inputs.length > 0 && notes.map((note) => <p key={note} class="note" part="notice">{note}</p>)}
      {result.ok && shows.map((show) => <Shown key={show.id} session={runtime.session} show={show} />)}
      {value !== undefined && <Value value={value} labels={labels} />}
      {result.ok && written.length > 0 && (
        <div class="row">
          {written.map(({ path, bytes }) => (
            <button
              key={path}
              type="button"
              class="primary"
              part="button"
              onClick={() => download(path, bytes)}
            >
              {fill(labels.download, path)}
            </button>
          ))}
        </div>
      )}
    </section>
  );
}

function Value({ value, labels }: { value: unknown; labels: Record<string, string> }): VNode {
  if (Array.isArray(value)) return <Table {...gridOf(value)} />;
  return (
    <div class="value">
      {isRecord(value) ? <Fields record={value} labels={labels} /> : <Markdown text={plainText(value)} />}
    </div>
  );
}

function Fields({ record, labels }: { record: Record<string, unknown>; labels: Record<string, string> }): VNode {
  function field([name, item]: [string, unknown]): VNode {
    const isRows = Array.isArray(item) && item.some((row) => row && typeof row === "object");
    return (
      <>
        <dt>{name && skillLabel(labels, name)}</dt>
        <dd class={isRows ? "wide" : ""}>
          {isRows
            ? <Table {...gridOf(item)} />
            : isRecord(item)
            ? <Fields record={item} labels={labels} />
            : plainText(item)}
        </dd>
      </>
    );
  }
  return <dl>{Object.entries(record).map(field)}</dl>;
}

/** A sum is shown without the noise that binary fractions leave in its last digits. */
function plainText(value: unknown): string {
  if (Array.isArray(value)) return value.map(plainText).join(", ") || "–";
  const isFraction = typeof value === "number" && !Number.isInteger(value);
  return String(isFraction ? Number(value.toPrecision(14)) : value ?? "–");
}
