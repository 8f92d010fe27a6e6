import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { readArgument } from "../../core/recall/use/arguments.ts";
import type { Result } from "../../core/runtime.ts";
import type { Parameter } from "../../memory/skills/doc_and_params.ts";
import { messageOf } from "../../memory/errors.ts";
import { FileButton, useDrop } from "./file_input.tsx";
import { type Labels, useSay } from "./labels.ts";

interface Props {
  skill: { name: string; params: Parameter[] };
  labels?: Partial<Labels>;
  /** With this, a parameter that is a path gets a file picker. `add` keeps a file and gives its path. */
  files?: { paths: string[]; add(file: File): Promise<string> };
  onRun(args: unknown[]): Promise<Result>;
}

/** A field for each of a skill's parameters. A file that is dropped on it fills the first path and runs the skill. */
export function RunForm({ skill: { name, params }, labels, files, onRun }: Props): VNode {
  const say = useSay(labels);
  const [typed, setTyped] = useState<Record<number, string>>({});
  const [running, setRunning] = useState(false), [problem, setProblem] = useState<string>();
  const isFile = ({ path, rest }: Parameter) => Boolean(files && path && !rest);
  const words = params.map((param, i) => typed[i] ?? (isFile(param) && !param.optional && files!.paths[0] || ""));
  const set = (i: number, word: string) => setTyped((typed) => ({ ...typed, [i]: word }));
  const fail = (error: unknown) => setProblem(messageOf(error));

  async function run(words: string[]): Promise<void> {
    setProblem(undefined);
    setRunning(true);
    const result = await onRun(argumentsOf(params, words)).finally(() => setRunning(false));
    if (!result.ok) setProblem(result.error.message);
  }

  const take = (i: number, file: File) => files!.add(file).then((path) => (set(i, path), words.with(i, path)));
  const first = params.findIndex(isFile);
  const drop = useDrop(async (dropped) => {
    for (const file of dropped) {
      const filled = await take(first, file).catch(fail);
      if (filled?.every((word, i) => word || params[i].optional)) await run(filled);
    }
  });

  function input(param: Parameter, i: number): VNode {
    const { name, optional, initial, rest } = param;
    const shared = {
      part: "input",
      "aria-label": name,
      required: !optional,
      value: words[i],
      onInput: (event: Event) => set(i, (event.currentTarget as HTMLInputElement).value),
    };
    if (isFile(param)) {
      return (
        <div class="row drop">
          <select {...shared}>
            {[...new Set([words[i], ...optional ? [""] : [], ...files!.paths])].map((path) => (
              <option key={path} value={path}>{path}</option>
            ))}
          </select>
          <FileButton onFiles={([file]) => take(i, file).catch(fail)}>{say("chooseFile")}</FileButton>
          {i === first && <small>{say("dropFile")}</small>}
        </div>
      );
    }
    if (initial === "true" || initial === "false") {
      const checked = (words[i] || initial) === "true";
      return <input type="checkbox" aria-label={name} checked={checked} onChange={() => set(i, String(!checked))} />;
    }
    return rest
      ? <textarea {...shared} placeholder={say("onePerLine")} />
      : <input {...shared} placeholder={initial} />;
  }

  return (
    <form
      class="run-form"
      part="run-form"
      aria-label={`${say("run")} ${name}`}
      onSubmit={(event) => (event.preventDefault(), running || run(words))}
      {...first < 0 ? {} : drop}
    >
      {params.map((param, i) => (
        <div class="field" key={i}>
          <span>
            {param.name} <small>{param.doc ?? (param.optional && say("optional"))}</small>
          </span>
          {input(param, i)}
        </div>
      ))}
      <button type="submit" class="primary" part="button" aria-disabled={running}>
        {say(running ? "running" : "run")}
      </button>
      {problem && <p class="note error" part="error" role="alert">{problem}</p>}
    </form>
  );
}

/** An empty field leaves its default to the skill. A path is a string even if it looks like a number. */
function argumentsOf(params: Parameter[], words: string[]): unknown[] {
  const args = params.flatMap(({ path, rest, initial = "" }, i) => {
    const read = (word: string) => !word ? undefined : path || /^["'`]/.test(initial) ? word : readArgument(word);
    return rest ? words[i].split("\n").filter(Boolean).map(read) : [read(words[i])];
  });
  return args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1);
}
