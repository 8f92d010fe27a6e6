/** Lifts a function out of its session, with what it needs, as an ES module. */
import type { AnyNode, Function } from "acorn";
import { parseModule } from "../../../memory/skills/doc_and_params.ts";
import type { Library } from "../../../memory/skills/library.ts";
import type { Skill } from "../../../memory/skills/skill_file.ts";
import { boundNames } from "../../sandbox/parse.ts";
import { CONSTANTS } from "../code/built_ins.ts";
import { changesIn, freeNames, namesAtOnce, rootOf } from "../code/free_names.ts";
import type { Placed, Trail } from "../code/session_code.ts";

export interface Extract {
  code: string;
  /** The first run in which the function and all that it takes along were as they are now. */
  since: number;
  /** The definitions that it takes along, and its own. */
  parts: Placed[];
  /** What stops it from being saved, each as an instruction to the model. */
  obstacles: string[];
}

export interface Surroundings {
  trail: Trail;
  library: Library;
  builtIns: Set<string>;
}

const byPlace = (a: Placed, b: Placed) => a.run - b.run || a.position - b.position;

export async function extract(main: Placed, { trail, library, builtIns }: Surroundings): Promise<Extract> {
  const parts = [main], used = new Set<string>(), skills: string[] = [], obstacles: string[] = [];
  const met = new Set([main.name]);
  for (const part of parts) {
    if (!part.certain) obstacles.push(`define \`${part.name}\` again, since the eval that declared it threw`);
    const needed = namesAtOnce(part.value!);
    for (const name of freeNames(part.value!)) {
      const definition = await trail.definition(name);
      if (definition && needed.has(name) && byPlace(definition, part) > 0) {
        obstacles.push(`define \`${part.name}\` again, since it was made from an older \`${name}\``);
      }
      if (met.has(name)) continue;
      met.add(name);
      const skill = !definition && trail.loaded.has(name) && await library.read(name, "function");
      const inlined = skill && asHelper(skill);
      if (definition && definition.kind !== "data" && name !== "host") parts.push(definition);
      else if (!definition && builtIns.has(name)) used.add(name);
      else if (inlined) skills.push(inlined);
      else obstacles.push(`make \`${name}\` a parameter`);
    }
  }
  const taken = [...used].filter((name) => !CONSTANTS.has(name)).sort();
  const helpers = parts.slice(1).sort(byPlace).map(({ doc, text }) => doc ? `${doc}\n${text}` : text);
  const declared = main.value!.type === "FunctionDeclaration";
  const own = declared ? `export default ${main.text}` : `${main.text}\nexport default ${main.name};`;
  const code = [
    ...taken.length ? [`const { ${taken.join(", ")} } = host;`] : [],
    ...skills,
    ...helpers,
    main.doc ? `${main.doc}\n${own}` : own,
  ].join("\n\n");
  return { code, since: Math.max(...parts.map(({ run }) => run)), parts, obstacles };
}

/** Another skill, as a private copy, so that a later version of it cannot change this one. */
function asHelper({ name, code }: Skill): string | undefined {
  try {
    const [only, ...others] = parseModule(code).program.body.filter(({ type }) => /^(Im|Ex)port/.test(type));
    if (only?.type !== "ExportDefaultDeclaration" || others.length) return undefined;
    const { declaration: value } = only, text = code.slice(value.start, value.end);
    const named = value.type === "FunctionDeclaration" && value.id?.name;
    const body = code.slice(0, only.start) + (named ? text : "") + code.slice(only.end);
    return `const ${name} = await (async () => {\n${body.trim()}\nreturn ${named || text};\n})();`;
  } catch {
    return undefined;
  }
}

/** Whether the code of the session assigns to a name, or alters its value, after defining it. */
export async function isChanged(trail: Trail, { name, run: born, position }: Placed): Promise<boolean> {
  const names = new Set([name]);
  async function altersArgument(callee: string): Promise<boolean> {
    const definition = await trail.definition(callee);
    if (definition?.kind !== "function") return false;
    const { altered } = changesIn(definition.value!);
    return (definition.value as Function).params.flatMap(boundNames).some((parameter) => altered.has(parameter));
  }
  for (let run = 0; run < trail.runs.length; run++) {
    const outline = [...names].some((one) => trail.runs[run].eval.code.includes(one)) && await trail.outline(run);
    if (!outline) continue;
    // Of what came before the definition, only functions that are still there can change it.
    const nodes: AnyNode[] = outline.program.body.filter(({ end }) => run > born || run === born && end > position);
    for (const { name, kind, value } of outline.definitions) {
      if (run <= born && kind === "function" && (await trail.definition(name))?.value === value) nodes.push(value!);
      if (run >= born && names.has(rootOf(value) ?? "")) names.add(name);
    }
    for (const node of nodes) {
      const free = freeNames(node), { assigned, altered, handed } = changesIn(node);
      if (free.has(name) && assigned.has(name)) return true;
      for (const one of names.intersection(free)) {
        if (altered.has(one)) return true;
        for (const [callee, given] of handed) if (given === one && await altersArgument(callee)) return true;
      }
    }
  }
  return false;
}
