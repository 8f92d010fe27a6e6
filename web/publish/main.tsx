/** A published page: a form for each of its skills, which run in this tab on the files that are dropped there. */
import { render, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Runtime } from "../../core/runtime.ts";
import type { CallOptions } from "../../core/skills/context.ts";
import type { PublishedSkill } from "../../core/skills/publish.ts";
import { type Failure, messageOf } from "../../memory/errors.ts";
import type { SkillInfo } from "../../memory/skills/library.ts";
import { skillLabel } from "../element/labels.ts";
import { FILE_GRANTS, filesPlatform } from "../element/skill_files.ts";
import { SkillForm, thrownForReader } from "../element/skill_form.tsx";
import { LinkContext } from "../ui/markdown.tsx";
import { PageUser } from "../ui/page_user.ts";
import { serveSideFiles, startClassicWorkers } from "./from_disk.ts";
// @ts-types="../text.d.ts"
import css from "./page.css?inline";

const LEFT_OUT = [
  "fetch",
  "web.read",
  "web.rows",
  "import",
  "secret",
  "llm",
  "agent",
  "look",
  "memory.search",
  "memory.checkpoint",
];
/** A large workbook on a slow laptop takes its time, and nobody else is waiting. */
const LIMITS = { timeoutSeconds: 120 };

interface Opened {
  skill: SkillInfo;
  runtime: Runtime;
  user: PageUser;
}

/** Each form has its own sandbox and its own files, all in RAM. */
async function open(name: string, skills: PublishedSkill[]): Promise<Opened> {
  const user = new PageUser();
  const options = { user, grants: FILE_GRANTS, limits: LIMITS, without: LEFT_OUT, learn: false, throwaway: true };
  const runtime = await Runtime.open(filesPlatform(), options);
  const { library } = runtime.recall;
  for (const { name, code, expects } of skills) {
    await library.write({ name, kind: "function", code, expects, grants: [], examples: [] }, { note: "published" });
  }
  return { skill: (await library.list()).find((skill) => skill.name === name)!, runtime, user };
}

function Page({ forms, skills }: { forms: Opened[]; skills: PublishedSkill[] }): VNode {
  const [current, setCurrent] = useState(forms[0]);
  useEffect(() => void (document.title = skillLabel({}, current.skill.name)), [current]);
  const tab = (form: Opened) => (
    <button
      key={form.skill.name}
      type="button"
      aria-pressed={form === current}
      onClick={() => setCurrent(form)}
    >
      {skillLabel({}, form.skill.name)}
    </button>
  );
  // A link in a result could carry a file's contents away in its address, so none is a link.
  return (
    <LinkContext.Provider value={() => undefined}>
      <main>
        {forms.length > 1 && <nav class="row" aria-label="Tools">{forms.map(tab)}</nav>}
        {forms.map((form) => <Tool key={form.skill.name} form={form} hidden={form !== current} />)}
      </main>
      <footer>
        <p>
          <strong>Your files stay on this computer.</strong>{" "}
          This page can read the files that you give it, and offer you files to download. The browser lets it send
          nothing, and it keeps nothing when you close it.
        </p>
        <details>
          <summary>Show the code</summary>
          {skills.map(({ name, code }) => <pre key={name} tabIndex={0}>{code}</pre>)}
        </details>
      </footer>
    </LinkContext.Provider>
  );
}

/** The reader is a colleague, who can pass the cause on to the author. */
function explain(failure: Failure): string {
  const cause = failure.what ?? failure.message;
  return thrownForReader(failure) ?? `This did not work with what it was given. ${cause}`;
}

function Tool({ form, hidden }: { form: Opened; hidden: boolean }): VNode {
  const { skill, runtime } = form;
  // A skill without parameters runs as soon as its form is there.
  const [started, setStarted] = useState(skill.params.length > 0);
  const call = (args: unknown[], options: CallOptions) => runtime.call(skill.name, args, options);
  return (
    <article hidden={hidden}>
      <h1>{skillLabel({}, skill.name)}</h1>
      {skill.summary && <p class="summary" dir="auto">{skill.summary}</p>}
      {started
        ? <SkillForm {...form} labels={{}} explain={explain} call={call} />
        : <button type="button" class="primary" onClick={() => setStarted(true)}>Run</button>}
    </article>
  );
}

/** A file that is dropped beside the form is meant for it. Left alone, the browser would open it in the page's place. */
function takeStrayDrop(event: DragEvent): void {
  if (event.defaultPrevented || !event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  const copy = new DragEvent(event.type, { dataTransfer: event.dataTransfer, cancelable: true });
  document.querySelector("article:not([hidden]) form")?.dispatchEvent(copy);
}

const sheet = new CSSStyleSheet();
sheet.replaceSync(css);
document.adoptedStyleSheets = [sheet];
serveSideFiles();
startClassicWorkers();
for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, takeStrayDrop);

try {
  const skills: PublishedSkill[] = JSON.parse(document.getElementById("lambkin-skills")!.textContent);
  const forms = await Promise.all(skills.filter(({ shown }) => shown).map(({ name }) => open(name, skills)));
  document.body.replaceChildren();
  render(<Page forms={forms} skills={skills} />, document.body);
} catch (error) {
  document.querySelector("p")!.textContent = `This page could not start: ${messageOf(error)}`;
}
