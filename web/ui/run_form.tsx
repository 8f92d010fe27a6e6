import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { readArgument } from "../../core/skills/use/arguments.ts";
import type { Result } from "../../core/runtime.ts";
import type { Parameter } from "../../memory/skills/doc_and_params.ts";
import { messageOf } from "../../memory/errors.ts";
import { FileButton, useDrop } from "./file_input.tsx";
import { instead } from "./input.ts";
import { useSay } from "./labels.ts";

interface Props {
  skill: { name: string; params: Parameter[] };
  /** With this, a parameter that is a path gets a file picker. `add` keeps a file and gives its path. */
  files?: { paths: string[]; add(file: File): Promise<string> };
  /** If it gives a failure, the form shows that. */
  onRun(args: unknown[]): Promise<Result | void>;
}

/** A field for each of a skill's parameters. A file that is dropped on it fills the first path and runs the skill. */
export function RunForm({ skill: { name, params }, files, onRun }: Props): VNode {
  const say = useSay();
  const [typed, setTyped] = useState<Record<number, string>>({});
  const [running, setRunning] = useState(false), [problem, setProblem] = useState<string>();
  const isFile = ({ path, rest }: Parameter) => Boolean(files && path && !rest);
  const words = params.map((param, i) => typed[i] ?? (isFile(param) && !param.optional && files!.paths[0] || ""));
  const set = (i: number, word: string) => setTyped((typed) => ({ ...typed, [i]: word }));

  async function take(i: number, file: File): Promise<string | undefined> {
    try {
      const path = await files!.add(file);
      set(i, path);
      return path;
    } catch (error) {
      setProblem(messageOf(error));
    }
  }

  async function run(words: string[]): Promise<void> {
    setProblem(undefined);
    setRunning(true);
    const result = await onRun(argumentsOf(params, words)).finally(() => setRunning(false));
    if (result && !result.ok) setProblem(result.error.message);
  }

  const first = params.findIndex(isFile);
  const drop = useDrop(async (dropped) => {
    for (const file of dropped) {
      const path = await take(first, file), filled = path && words.with(first, path);
      if (filled && filled.every((word, i) => word || params[i].optional)) await run(filled);
    }
  });

  return (
    <form
      class="run-form"
      part="run-form"
      aria-label={`${say("run")} ${name}`}
      onSubmit={instead(() => running || run(words))}
      {...first < 0 ? {} : drop}
    >
      {params.map((param, i) => (
        <div class="field" key={i}>
          <span>
            {param.name} <small>{param.doc ?? (param.optional && say("optional"))}</small>
          </span>
          {isFile(param)
            ? (
              <div class="row drop">
                <Input param={param} word={words[i]} paths={files!.paths} onWord={(word) => set(i, word)} />
                <FileButton onFiles={([file]) => take(i, file)}>{say("chooseFile")}</FileButton>
                {i === first && <small>{say("dropFile")}</small>}
              </div>
            )
            : <Input param={param} word={words[i]} onWord={(word) => set(i, word)} />}
        </div>
      ))}
      <button type="submit" class="primary" part="button" aria-disabled={running}>
        {say(running ? "running" : "run")}
      </button>
      {problem && <p class="note error" part="error" role="alert">{problem}</p>}
    </form>
  );
}

interface InputProps {
  param: Parameter;
  word: string;
  /** The files to choose from. */
  paths?: string[];
  onWord(word: string): void;
}

function Input({ param: { name, optional, initial, rest }, word, paths, onWord }: InputProps): VNode {
  const say = useSay();
  const shared = {
    part: "input",
    "aria-label": name,
    required: !optional,
    value: word,
    onInput: (event: Event) => onWord((event.currentTarget as HTMLInputElement).value),
  };
  if (paths) {
    const offered = new Set([word, ...optional ? [""] : [], ...paths]);
    return <select {...shared}>{[...offered].map((path) => <option key={path} value={path}>{path}</option>)}</select>;
  }
  if (initial === "true" || initial === "false") {
    const checked = (word || initial) === "true";
    return <input type="checkbox" aria-label={name} checked={checked} onChange={() => onWord(String(!checked))} />;
  }
  return rest ? <textarea {...shared} placeholder={say("onePerLine")} /> : <input {...shared} placeholder={initial} />;
}

/** An empty field leaves its default to the skill. A path is a string even if it looks like a number. */
function argumentsOf(params: Parameter[], words: string[]): unknown[] {
  const args = params.flatMap(({ path, rest, initial = "" }, i) => {
    const isText = path || /^["'`]/.test(initial);
    const read = (word: string) => isText ? word : readArgument(word);
    if (rest) return words[i].split("\n").filter(Boolean).map(read);
    return [words[i] ? read(words[i]) : undefined];
  });
  return args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1);
}
