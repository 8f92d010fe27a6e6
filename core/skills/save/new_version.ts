/** Lets a new skill, or a new version of one, into the library. */
import { LambkinError } from "../../../memory/errors.ts";
import { addImports } from "../../../memory/skills/imports.ts";
import type { Example, Skill } from "../../../memory/skills/skill_file.ts";
import { SAVED } from "../../../memory/skills/versions.ts";
import type { SkillContext } from "../context.ts";
import { MOST_EXAMPLES, sameArguments } from "./evidence.ts";
import { ExampleRunner } from "./run_examples.ts";

const CHANCE = /\b(random|randomUUID|getRandomValues)\b/;

/**
 * Gives the number of the new version, or undefined if the library has this very code. Throws `examples_failed` if
 * it fails an example that the current version passes; it is then kept among the versions, for the user to overrule.
 */
export async function saveVersion(
  context: SkillContext,
  offered: Skill,
  runner?: ExampleRunner,
): Promise<number | undefined> {
  const { library } = context;
  const { name } = offered;
  const current = await library.read(name);
  const keepImports = () => addImports(library.store, name, offered.imports ?? {});
  if (current?.code === offered.code) return void await keepImports();
  await library.requireUnpinned(name);

  const { examples, failure } = await examine(context, { offered, current, shared: runner });
  const skill = { ...offered, examples, expects: offered.expects ?? current?.expects };
  if (failure) {
    const number = await library.refuse(skill, failure);
    const overrule = context.owner.platform.commandLine
      ? `\`lambkin skills accept ${name}\``
      : `restoring version ${number}`;
    throw new LambkinError(
      "examples_failed",
      `The saved version stays, since the new one fails its example: ${failure}. ` +
        `Fix it or give it another name; the user can overrule by ${overrule}.`,
    );
  }
  await keepImports();
  // If another process has saved a version meanwhile, that is the one to beat.
  return await library.write(skill, { note: SAVED, over: current?.code ?? null }) ??
    await saveVersion(context, offered, runner);
}

/** Runs the old examples and the new ones. Gives those to keep, and how it fails an old one, if it does. */
async function examine(
  context: SkillContext,
  { offered, current, shared }: { offered: Skill; current?: Skill; shared?: ExampleRunner },
) {
  const old = current?.examples ?? [];
  const runner = shared?.canRun(old) ? shared : new ExampleRunner(context, old);
  const passed: Example[] = [];
  const fresh: Example[] = [];
  let failure: string | undefined;
  try {
    for (const example of old) {
      const trial = await runner.run(offered, example);
      if (!trial.failure) passed.push(example);
      // One that a hand edit has outdated proves nothing.
      else if (!failure && !(await runner.run(current!, example)).failure) failure = trial.failure;
    }
    // An example is worth keeping only if it will come out the same on another day.
    for (const example of CHANCE.test(offered.code) ? [] : offered.examples) {
      if (passed.some((other) => sameArguments(other, example))) continue;
      const trial = await runner.run(offered, example, { exact: false });
      if (trial.dependsOn === "clock") continue;
      // The clock has moved during the real call, so the result to expect is that with the clock standing still.
      if (trial.readsClock && trial.returned) fresh.push({ ...trial.example, ...trial.returned });
      else if (!trial.failure) fresh.push(trial.example);
      else if (!trial.dependsOn && !trial.readsClock) {
        const remedy = "It relies on something that the session changed; make that a parameter.";
        throw new LambkinError("not_saved", `In a fresh sandbox, ${trial.failure}. ${remedy}`);
      }
    }
  } finally {
    if (runner !== shared) await runner.close();
  }
  // The newest call is probably why there is a new version, so it takes the last place.
  const placesForOld = fresh.length ? MOST_EXAMPLES - 1 : MOST_EXAMPLES;
  return { examples: [...passed.slice(0, placesForOld), ...fresh].slice(0, MOST_EXAMPLES), failure };
}
