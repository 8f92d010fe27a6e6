/** Lets a new skill, or a new version of one, into the library. */
import { LambkinError } from "../../../memory/errors.ts";
import type { Example, Skill } from "../../../memory/skills/skill_file.ts";
import type { Runtime } from "../../runtime.ts";
import { EXAMPLES } from "./proof_it_ran.ts";
import { Examiner, namesCalled } from "./run_examples.ts";

const CHANCE = /\b(random|randomUUID|getRandomValues)\b/;

/**
 * Gives the number of the new version, or undefined if the library has this very code. Throws `examples_failed` if
 * it fails an example that the current version passes; it is then kept among the versions, for the user to overrule.
 */
export async function adopt(runtime: Runtime, offered: Skill): Promise<number | undefined> {
  const { library } = runtime.recall, { name } = offered;
  const current = await library.read(name);
  if (current?.code === offered.code) return undefined;
  await library.requireUnpinned(name);

  const examiner = new Examiner(runtime, namesCalled(current?.examples ?? []));
  const passed: Example[] = [], fresh: Example[] = [];
  let failure: string | undefined;
  try {
    for (const example of current?.examples ?? []) {
      const trial = await examiner.run(offered, example);
      if (!trial.failure) passed.push(example);
      // One that a hand edit has outdated proves nothing.
      else if (!failure && !(await examiner.run(current!, example)).failure) failure = trial.failure;
    }
    // An example is worth keeping only if it will come out the same on another day.
    for (const example of CHANCE.test(offered.code) ? [] : offered.examples) {
      if (passed.some(({ args }) => JSON.stringify(args) === JSON.stringify(example.args))) continue;
      const trial = await examiner.run(offered, example, { exact: false });
      if (!trial.failure && trial.swayed !== "clock") fresh.push(trial.example);
      else if (!trial.swayed) {
        const remedy = "It relies on something that the session changed; make that a parameter.";
        throw new LambkinError("not_saved", `In a fresh sandbox, ${trial.failure}. ${remedy}`);
      }
    }
  } finally {
    await examiner.close();
  }

  // The newest call is probably why there is a new version, so it takes the last place.
  const examples = [...passed.slice(0, EXAMPLES - Math.min(fresh.length, 1)), ...fresh].slice(0, EXAMPLES);
  const skill = { ...offered, examples };
  if (failure) {
    const number = await library.refuse(skill, failure);
    const overrule = runtime.platform.env ? `\`lambkin skills accept ${name}\`` : `restoring version ${number}`;
    throw new LambkinError(
      "examples_failed",
      `The saved version stays, since the new one fails its example: ${failure}. ` +
        `Mend it or give it another name; the user can overrule by ${overrule}.`,
    );
  }
  // If another process has saved a version meanwhile, that is the one to beat.
  return await library.write(skill, { note: "saved", over: current?.code ?? null }) ?? await adopt(runtime, offered);
}
