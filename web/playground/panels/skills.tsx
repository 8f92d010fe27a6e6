import type { VNode } from "preact";
import { parseAccess } from "../../../core/grants/access.ts";
import { count } from "../../../memory/text.ts";
import { LambkinError } from "../../../memory/errors.ts";
import { parseJson } from "../../../memory/json.ts";
import type { Library, SkillInfo } from "../../../memory/skills/library.ts";
import { toText } from "../../../memory/store.ts";
import { Code } from "../../ui/code.tsx";
import { download } from "../../ui/download.ts";
import { FileButton } from "../../ui/file_input.tsx";
import { type Loaded, useLoad } from "../../ui/hooks.ts";
import { useSay } from "../../ui/labels.ts";
import { describeAccess } from "../../ui/question.tsx";
import { Action, Confirm, Field, Fold, Item, List, useTask, when } from "../controls.tsx";
import { Icon } from "../icon.tsx";
import { RunSkill } from "../run_skill.tsx";
import { useUnsent } from "../unsent.ts";
import type { PanelProps } from "../playground.ts";

const MAX_IMPORT_BYTES = 50e6;
const SEARCH_FROM = 8;

async function save(library: Library, name?: string): Promise<void> {
  const { exportBundle } = await import("../../../memory/skills/share.ts");
  download(`${name ?? "skills"}.json`, await exportBundle(library, { names: name ? [name] : undefined }));
}

export async function importSkillFiles(library: Library, files: File[]): Promise<string> {
  const { importSkills } = await import("../../../memory/skills/share.ts");
  const texts: Record<string, string> = {};
  for (const file of files) {
    if (file.size > MAX_IMPORT_BYTES) throw new LambkinError("too_large", `${file.name} is too large to hold skills.`);
    texts[file.name] = toText(new Uint8Array(await file.arrayBuffer()));
  }
  const { imported, skipped } = await importSkills(library, texts);
  const report = [`Imported ${count(imported.length, "skill")}.`, ...skipped].join(" ");
  if (skipped.length) throw new LambkinError("import_failed", report);
  return report;
}

async function publish(library: Library, name: string): Promise<string> {
  const { publishZip } = await import("../../publish/zip.ts");
  download(`${name}-site.zip`, await publishZip(library, [name]));
  return "Unzip it and open index.html, or put the folder on any web host. It holds the skill's code, and none of " +
    "your files.";
}

export function Skills({ playground, runtime }: PanelProps): VNode {
  const { library } = runtime.recall;
  const { value, error } = useLoad(() => library.list(), [playground.revision]);
  const [words, setWords] = useUnsent(playground.unsent.place("skill-search"));
  const choose = (skill?: string) => playground.set({ skill });
  const skill = value?.find(({ name }) => name === playground.skill);
  if (skill) return <Skill playground={playground} runtime={runtime} skill={skill} onBack={() => choose(undefined)} />;
  const found = value?.filter(({ name, doc }) => `${name} ${doc}`.toLowerCase().includes(words.toLowerCase()));
  return (
    <>
      <p class="about">Jobs that worked, kept for every session. They run without a model.</p>
      {value && (value.length >= SEARCH_FROM || words) && <Field label="Search" value={words} onText={setWords} />}
      <List
        of={{ value: found, error }}
        empty={words ? "None matches." : "None yet. Press Keep under an answer, and its job appears here."}
      >
        {({ name, summary, problem, flags }) => (
          <Item
            key={name}
            title={
              <>
                <code>{name}</code> {flags.map((flag) => <span key={flag} class="tag">{flag}</span>)}
              </>
            }
            detail={problem ?? summary}
            onOpen={() => choose(name)}
          />
        )}
      </List>
      <div class="row">
        <FileButton
          multiple
          accept=".json,.js,.md"
          onFiles={(files) => playground.attempt(() => importSkillFiles(library, files))}
        >
          Import
        </FileButton>
        <button type="button" disabled={!value?.length} onClick={() => playground.attempt(() => save(library))}>
          Export all
        </button>
      </div>
    </>
  );
}

const focus = (element: HTMLElement | null) => element?.focus();

type SkillProps = PanelProps & { skill: SkillInfo };

function Skill({ playground, runtime, skill, onBack }: SkillProps & { onBack(): void }): VNode {
  const { library } = runtime.recall;
  const { name, kind, calls, failures, pinned, grants, problem } = skill;
  const say = useSay();
  // Sharing a skill puts the word PATH in place of its author's paths.
  const access = grants.map(parseAccess).map((one) => one.resource === "PATH" ? { ...one, resource: "files" } : one);
  const needs = access.length && `has needed to ${describeAccess(access, say)}`;
  const source = useLoad(async () => (await library.get(name)).code, [playground.revision]);
  const versions = useLoad(async () => (await library.versions(name)).toReversed(), [playground.revision]);
  const action = (label: string, work: () => Promise<unknown>) => (
    <Action
      class="quiet"
      onPress={() => playground.attempt(work)}
    >
      {label}
    </Action>
  );

  async function remove(): Promise<void> {
    await library.remove(name);
    for (const kind of ["edit", "form"]) playground.unsent.place(`${kind}.${name}`).write("");
    onBack();
  }

  return (
    <>
      <div class="row">
        <button type="button" class="quiet back" ref={focus} onClick={onBack}>← All skills</button>
        {action(pinned ? "Unpin" : "Pin", () => library.pin(name, !pinned))}
        {action("Export", () => save(library, name))}
        {!pinned && <Confirm label="Delete" of={name} onConfirm={() => playground.attempt(remove)} />}
      </div>
      <div class="words">
        <h3>
          <code>{name}</code>
        </h3>
        <span class={problem && "error"}>{problem ?? skill.summary}</span>
        <small>{[count(calls, "call"), failures && `${failures} failed`, needs].filter(Boolean).join(" · ")}</small>
      </div>
      {kind === "function" && !problem && <RunSkill playground={playground} runtime={runtime} skill={skill} />}

      {kind === "function" && !problem && (
        <>
          <h3>Share</h3>
          <p class="about">A page on which a colleague drops their own file, with no model, key or install.</p>
          <div class="row">
            <Action waiting="Packing…" onPress={() => playground.attempt(() => publish(library, name))}>
              <Icon name="download" />Publish as a site
            </Action>
          </div>
        </>
      )}

      <h3>Source</h3>
      <Source playground={playground} runtime={runtime} skill={skill} source={source} />

      <h3>Versions</h3>
      <List of={versions} empty="None yet.">
        {({ number, note, at, skill: { code } }) => (
          <li key={number}>
            <Fold title={`Version ${number}`} detail={`${note} · ${when(at)}`}>
              <Code text={code} plain={kind === "procedure"} />
              {code !== source.value && !pinned &&
                action("Go back to this version", () => library.revert(name, number))}
            </Fold>
          </li>
        )}
      </List>
    </>
  );
}

function Source({ playground, runtime, skill, source }: SkillProps & { source: Loaded<string> }): VNode {
  // It is kept as JSON, since an edit that has emptied the source is still an edit.
  const [json, setJson] = useUnsent(playground.unsent.place(`edit.${skill.name}`));
  const edited = parseJson(json) as string | undefined;
  const setEdited = (code?: string) => setJson(JSON.stringify(code) ?? "");
  const task = useTask([edited]);
  const editing = edited !== undefined;

  async function keep(): Promise<void> {
    await runtime.recall.library.edit(skill.name, edited!);
    setEdited(undefined);
    await playground.attempt(() => Promise.resolve(`Saved a new version of ${skill.name}.`));
  }

  return (
    <>
      {editing
        ? (
          <textarea
            class="source"
            rows={16}
            ref={focus}
            aria-label="Source"
            spellcheck={false}
            value={edited}
            onInput={({ currentTarget }) => setEdited(currentTarget.value)}
          />
        )
        : <Code text={source.value ?? source.error ?? ""} plain={skill.kind === "procedure"} />}
      {task.report}
      <div class="row">
        {editing && <Action class="primary" disabled={skill.pinned} onPress={() => task.start(keep)}>Save</Action>}
        <button
          key="edit"
          type="button"
          disabled={!editing && (skill.pinned || source.value === undefined)}
          onClick={() => setEdited(editing ? undefined : source.value)}
        >
          {editing ? "Cancel" : "Edit"}
        </button>
        {skill.pinned && <small>Unpin it to change or delete it.</small>}
      </div>
    </>
  );
}
