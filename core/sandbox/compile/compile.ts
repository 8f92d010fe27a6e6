/** All that needs the parser, as one module to load while the isolate starts. */
import type { EventOf } from "../../../memory/transcript/events.ts";
import { MB } from "../../limits.ts";
import { linkModule } from "./modules.ts";
import { parseSnippet } from "./parse.ts";
import type { Start, Surroundings } from "../protocol.ts";
import { rewrite } from "./rewrite.ts";
import { awaitImports } from "./static_imports.ts";

export { mayCatch } from "./catches.ts";
export { explain } from "./explain.ts";
export { definitionsOf, isIncomplete, parseSnippet } from "./parse.ts";

/** A skill sees `host` as it was made, whatever the session calls by that name. */
function skillModule(source: string): string {
  try {
    return `${linkModule(awaitImports(source), (name) => name).source}\nimport host from "lambkin:host";`;
  } catch {
    // The engine will report the mistake, when the skill is called.
    return source;
  }
}

/** The request that starts an eval, live or in replay. It depends on the event alone. */
export async function compile(
  event: EventOf<"eval">,
): Promise<{ op: "start"; start: Start; surroundings: Surroundings }> {
  const { id, code, trace, skills = [], seed, json = false, locale, limits: { maxCalls, logMb } } = event;
  const zone = event.zone && event.zone !== "Etc/Unknown" ? event.zone : "UTC";
  // Code can catch these texts and keep them, so they are part of the transcript's format and must never change.
  const setting = (names: string) => event.noFlags ? "" : ` (${names})`;
  const callsRefusal = `Past the limit of ${maxCalls} host ${maxCalls === 1 ? "call" : "calls"} and timers in flight` +
    `${setting("--max-calls, limits.maxCalls")}. Await them in batches.`;
  const logRefusal = `Past the limit of ${logMb} MB of log output in one eval${setting("--log-mb, limits.logMb")}. ` +
    "Print less, or write a file.";
  return {
    op: "start",
    start: {
      ...rewrite(await parseSnippet(code), trace),
      file: `eval-${id}`,
      skills: skills.map((skill) => ({ ...skill, source: skillModule(skill.source) })),
      seed,
      json,
      shapes: event.callId !== undefined,
      maxCalls,
      callsRefusal,
    },
    surroundings: { zone, locale, logChars: logMb * MB, logRefusal },
  };
}
