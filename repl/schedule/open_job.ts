/** A job's agent: in its own folder, with its own grants, and nobody to ask. */
import { readConfig } from "../../core/config.ts";
import type { RuntimeOptions } from "../../core/options.ts";
import { Runtime } from "../../core/runtime.ts";
import { LambkinError } from "../../memory/errors.ts";
import { paragraphs } from "../../memory/text.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { denoPlatform } from "../host/platform.ts";
import { jobCapabilities } from "./capabilities.ts";
import { done, goalContext, tokensLeft } from "./goal.ts";
import { goalOf, type Job } from "./jobs.ts";
import { describeSent } from "./sent.ts";
import type { Scope, Sent } from "./state.ts";

interface Opening extends Pick<RuntimeOptions, "home" | "model"> {
  session: string;
  /** The session as it is, if it exists. */
  existing?: Session;
  sent: Sent[];
}

export async function openJob(job: Job, scope: Scope, opening: Opening): Promise<Runtime> {
  const { grants, readOnly, askLater, mcpConfig, cwd, zone, model = opening.model } = job;
  const { home, session, existing, sent } = opening;
  const goal = goalOf(job);
  const limits = { ...job.limits };
  if (goal) limits.maxTokens = Math.min(limits.maxTokens ?? Infinity, await tokensLeft(existing, goal, zone));
  const options: RuntimeOptions = {
    ...{ model, grants, limits, readOnly, askLater, mcpConfig, home, session },
    secrets: secretsOf(job),
    describeTables: (await readConfig(scope.store)).describeTables,
    scratch: "skill" in job.task && !existing,
    launch: { cwd, job: scope.job! },
    context: () => paragraphs(goal && goalContext(zone), describeSent(sent)),
    fixedGrants: true,
    warm: true,
  };
  const platform = denoPlatform(options, { stdin: false });
  const capabilities = [...platform.capabilities, ...jobCapabilities(scope), ...goal ? [done] : []];
  return await Runtime.open({ ...platform, capabilities }, options);
}

export function enter(folder: string): Disposable {
  const before = Deno.cwd();
  try {
    Deno.chdir(folder);
  } catch {
    throw new LambkinError(
      "not_found",
      `The job's folder ${folder} is gone. Remove the job, and add it again elsewhere.`,
    );
  }
  return { [Symbol.dispose]: () => Deno.chdir(before) };
}

function secretsOf({ secrets }: Job): RuntimeOptions["secrets"] {
  return Object.fromEntries(
    Object.entries(secrets).map(([name, hosts]) => {
      const value = Deno.env.get(name);
      if (value) return [name, { value, hosts }];
      throw new LambkinError(
        "no_secret",
        `The job needs ${name} in its environment. Export it, or add the job again without --secret after \`lambkin secret add\`.`,
      );
    }),
  );
}
