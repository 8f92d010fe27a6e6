/** Lifts a function out of its session, with what it needs, as an ES module. */
import { parseModule } from "../../../memory/skills/doc_and_params.ts";
import type { Library } from "../../../memory/skills/library.ts";
import type { Skill } from "../../../memory/skills/skill_file.ts";
import { CONSTANTS } from "../code/built_ins.ts";
import { freeNames, namesAtOnce } from "../code/free_names.ts";
import type { SessionCode, SessionDefinition } from "../code/session_code.ts";

export interface Module {
  code: string;
  /** The first run in which the function and all that it takes along were as they are now. */
  since: number;
  /** Its own definition, then those that it takes along. */
  parts: SessionDefinition[];
  /** What stops it from being saved, each as an instruction to the model. */
  obstacles: string[];
}

interface Surroundings {
  sessionCode: SessionCode;
  library: Library;
  builtIns: Set<string>;
}

const byPlace = (a: SessionDefinition, b: SessionDefinition) => a.run - b.run || a.position - b.position;

export async function toModule(
  main: SessionDefinition,
  { sessionCode, library, builtIns }: Surroundings,
): Promise<Module> {
  const parts = [main];
  const used = new Set<string>();
  const skills: string[] = [];
  const obstacles: string[] = [];
  const met = new Set([main.name]);
  for (const part of parts) {
    if (!part.certain) obstacles.push(`define \`${part.name}\` again, since the eval that declared it threw`);
    const needed = namesAtOnce(part.value!);
    for (const name of freeNames(part.value!)) {
      const definition = await sessionCode.definition(name);
      if (definition && needed.has(name) && byPlace(definition, part) > 0) {
        obstacles.push(`define \`${part.name}\` again, since it was made from an older \`${name}\``);
      }
      if (met.has(name)) continue;
      met.add(name);
      const skill = !definition && sessionCode.loaded.has(name) && await library.read(name, "function");
      const inlined = skill && asHelper(skill);
      if (definition && definition.kind !== "data" && name !== "host") parts.push(definition);
      else if (inlined) skills.push(inlined);
      else if (!definition && builtIns.has(name)) used.add(name);
      else obstacles.push(`make \`${name}\` a parameter`);
    }
  }
  const code = printModule(parts, [...used], skills);
  return { code, since: Math.max(...parts.map(({ run }) => run)), parts, obstacles };
}

function printModule([main, ...helpers]: SessionDefinition[], builtIns: string[], skills: string[]): string {
  const documented = ({ doc, text }: Pick<SessionDefinition, "doc" | "text">) => doc ? `${doc}\n${text}` : text;
  const taken = builtIns.filter((name) => !CONSTANTS.has(name)).sort();
  const declared = main.value!.type === "FunctionDeclaration";
  const text = declared ? `export default ${main.text}` : `${main.text}\nexport default ${main.name};`;
  return [
    ...taken.length ? [`const { ${taken.join(", ")} } = host;`] : [],
    ...skills,
    ...new Set(helpers.sort(byPlace).map(documented)),
    documented({ doc: main.doc, text }),
  ].join("\n\n");
}

/** Another skill, as a private copy, so that a later version of it cannot change this one. */
function asHelper({ name, code }: Skill): string | undefined {
  try {
    const [only, ...others] = parseModule(code).program.body.filter(({ type }) => /^(Im|Ex)port/.test(type));
    if (only?.type !== "ExportDefaultDeclaration" || others.length) return undefined;
    const { declaration: value } = only;
    const text = code.slice(value.start, value.end);
    const named = value.type === "FunctionDeclaration" && value.id?.name;
    const body = code.slice(0, only.start) + (named ? text : "") + code.slice(only.end);
    return `const ${name} = await (async () => {\n${body.trim()}\nreturn ${named || text};\n})();`;
  } catch {
    return undefined;
  }
}
