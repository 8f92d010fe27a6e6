import type { Json } from "../../../memory/json.ts";
import { addImports, readImports, specifiersIn } from "../../../memory/skills/imports.ts";
import type { Skill } from "../../../memory/skills/skill_file.ts";
import type { Store } from "../../../memory/store.ts";
import type { Watch } from "../inputs/watcher.ts";

/**
 * Answers a skill's imports from its copies, and copies a library that it has none of. What the `snippet` imports
 * itself is loaded as usual.
 */
export function keptImports(store: Store, { name, code }: Skill, snippet: string): Watch {
  const specifiers = new Set(specifiersIn(code)).difference(new Set(specifiersIn(snippet)));
  return {
    async plan(capability, [specifier], plan) {
      if (capability.name !== "import" || typeof specifier !== "string" || !specifiers.has(specifier)) return plan();
      const imports = await readImports(store, name);
      if (Object.hasOwn(imports, specifier)) {
        return { summary: `import ${specifier}, as kept with ${name}`, run: () => imports[specifier] };
      }
      const action = await plan();
      // A skill that was written by hand goes on reading its author's own files.
      if (/^(\.{0,2}\/|lambkin:)/.test(specifier)) return action;
      async function run(): Promise<unknown> {
        const modules = await action.run() as Json;
        await addImports(store, name, { [specifier as string]: modules }).catch(() => {});
        return modules;
      }
      return { ...action, run };
    },
  };
}
