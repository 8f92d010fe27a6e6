import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf, type Result } from "../../memory/errors.ts";
import { parseJson } from "../../memory/json.ts";
import { FileButton, useDrop } from "./file_input.tsx";
import { type Field, fieldType, formArguments, typedNumber, wordsIn } from "./form_values.ts";
import { useLoad } from "./hooks.ts";
import { preventingDefault, SINGLE_PRESS } from "./input.ts";
import { useSay } from "./labels.ts";
import type { Remembered } from "./remembered.ts";

interface Props {
  skill: { name: string; params: Field[] };
  /** With this, a parameter that is a path gets a file picker. */
  files?: {
    paths: string[];
    /** The one that is chosen at first. By default it is the first of `paths`. */
    preferred?: string;
    /** Keeps a file, and gives its path. */
    add(file: File): Promise<string>;
    /** With this, a parameter whose name ends in "column" offers the columns of the first file. */
    columns?(path: string): Promise<string[]>;
    /** Changes when a file, or the way it is read, may have. */
    revision?: number;
  };
  /** Where the fields' contents are kept, so that they outlive the form. */
  draft?: Remembered;
  /** If it gives a failure, the form shows that. */
  onRun(args: unknown[]): Promise<Result | void>;
}

/** A field for each of a skill's parameters. If it needs one file, dropping a file on it runs the skill. */
export function RunForm({ skill: { name, params }, files, draft, onRun }: Props): VNode {
  const say = useSay();
  const [typed, setTyped] = useState(() => ({ ...parseJson(draft?.read() ?? "") as Record<string, string> }));
  const [running, setRunning] = useState(false);
  const [problem, setProblem] = useState<string>();
  const busy = useRef(false);
  const set = (param: Field, word: string) => setTyped((typed) => ({ ...typed, [keyOf(param)]: word }));
  const keyOf = (param: Field) => `${params.indexOf(param)} ${param.name}`;
  const isFile = ({ path, rest }: Field) => Boolean(files && path && !rest);
  const isColumn = (param: Field) => Boolean(fileParam && files?.columns && /column$/i.test(param.name));
  const [fileParam, ...otherFiles] = params.filter(isFile);
  const runsOnDrop = Boolean(fileParam) && otherFiles.every(({ optional }) => optional);

  function fileIn(param: Field): string {
    const { paths, preferred = paths[0] ?? "" } = files!;
    return paths.includes(typed[keyOf(param)]) ? typed[keyOf(param)] : param.optional || !runsOnDrop ? "" : preferred;
  }

  const columnsIn = async (path?: string) => path && params.some(isColumn) ? await files!.columns!(path) : [];
  const file = fileParam && fileIn(fileParam);
  const { value: columns } = useLoad(() => columnsIn(file), [file, files?.revision]);

  /** A column that was chosen for another file counts only if this one has it too. */
  function wordIn(param: Field, known = columns): string {
    if (isFile(param)) return fileIn(param);
    const word = typed[keyOf(param)] ?? "";
    return isColumn(param) && known?.length && !known.includes(word) ? "" : word;
  }

  useLayoutEffect(() => {
    // The file is left out, since the next form should start from the file that is then on show.
    const kept = params.filter((param) => !isFile(param) && typed[keyOf(param)]).map(keyOf);
    draft?.write(kept.length ? JSON.stringify(typed, kept) : "");
  }, [typed]);

  async function take(param: Field, file: File): Promise<string> {
    const path = await files!.add(file);
    set(param, path);
    return path;
  }

  async function run(words: string[]): Promise<void> {
    const isBad = (param: Field, i: number) =>
      fieldType(param) === "number" && wordsIn(param, words[i]).some((word) => typedNumber(word) === undefined);
    const bad = params.find(isBad);
    if (bad) return setProblem(say("notANumber", bad.name));
    const result = await onRun(formArguments(params, words));
    if (result && !result.ok) setProblem(result.error.what ?? result.error.message);
  }

  async function attempt(work: () => Promise<unknown>): Promise<void> {
    setProblem(undefined);
    await work().catch((error) => setProblem(messageOf(error)));
  }

  async function whileRunning(work: () => Promise<void>): Promise<void> {
    setRunning(busy.current = true);
    await attempt(work);
    setRunning(busy.current = false);
  }

  const drop = useDrop((dropped) =>
    whileRunning(async () => {
      for (const file of dropped) {
        const path = await take(fileParam!, file);
        const known = await columnsIn(path);
        const words = params.map((param) => param === fileParam ? path : wordIn(param, known));
        if (words.every((word, i) => word || params[i].optional)) await run(words);
      }
    })
  );

  return (
    <form
      class="run-form"
      part="run-form"
      aria-label={`${say("run")} ${name}`}
      onSubmit={preventingDefault(() => busy.current || whileRunning(() => run(params.map((param) => wordIn(param)))))}
      {...SINGLE_PRESS}
      {...runsOnDrop && drop}
    >
      {params.map((param, i) => {
        const offered = isFile(param) ? files!.paths : isColumn(param) && columns?.length ? columns : param.choices;
        const input = (
          <Input
            param={param}
            word={wordIn(param)}
            offered={offered}
            onWord={(word) => set(param, word)}
          />
        );
        return (
          <div class={isFile(param) || param.rest ? "field wide" : "field"} key={i}>
            <span>
              {param.name} <small>{param.doc ?? (param.optional && !offered && say("optional"))}</small>
            </span>
            {isFile(param)
              ? (
                <FileRow
                  runsOnDrop={runsOnDrop && param === fileParam}
                  onFiles={([file]) => attempt(() => take(param, file))}
                >
                  {input}
                </FileRow>
              )
              : input}
          </div>
        );
      })}
      <button type="submit" class="primary" part="button" aria-disabled={running}>
        {say(running ? "running" : "run")}
      </button>
      {problem && <p class="note error" part="error" role="alert">{problem}</p>}
    </form>
  );
}

interface FileRowProps {
  /** The form takes what is dropped on this row. */
  runsOnDrop: boolean;
  onFiles(files: File[]): unknown;
  children: VNode;
}

function FileRow({ runsOnDrop, onFiles, children }: FileRowProps): VNode {
  const say = useSay();
  const drop = useDrop(onFiles);
  return (
    <div class="row drop" {...!runsOnDrop && drop}>
      {children}
      <FileButton onFiles={onFiles}>{say("chooseFile")}</FileButton>
      {runsOnDrop && <small>{say("dropFile")}</small>}
    </div>
  );
}

interface InputProps {
  param: Field;
  word: string;
  /** The only words that it takes. */
  offered?: string[];
  onWord(word: string): void;
}

function Input({ param, word, offered, onWord }: InputProps): VNode {
  const say = useSay();
  const { name, optional, initial, rest, path } = param;
  const type = fieldType(param);
  const fallback = initial?.replace(/^(["'`])(.*)\1$/, "$2");
  const shared = {
    part: "input",
    "aria-label": name,
    required: !optional,
    value: word,
    onInput: (event: Event) => onWord((event.currentTarget as HTMLInputElement).value),
  };
  if (rest) return <textarea {...shared} placeholder={say("onePerLine")} />;
  if (offered) {
    return (
      <select {...shared}>
        {(optional || !word) && (
          <option value="">{path ? say("noFile") : optional && (fallback || say("automatic"))}</option>
        )}
        {offered.map((choice) => <option key={choice} value={choice}>{choice}</option>)}
      </select>
    );
  }
  if (type === "boolean") {
    const checked = (word || initial) === "true";
    return <input type="checkbox" aria-label={name} checked={checked} onChange={() => onWord(String(!checked))} />;
  }
  if (type === "date") return <input {...shared} type="date" />;
  return <input {...shared} inputMode={type === "number" ? "decimal" : "text"} placeholder={fallback} />;
}
