/** All that needs the parser, as one module to load while the isolate starts. */
import type { EventOf } from "../../../memory/transcript/events.ts";
import { describeLimit, MB } from "../../limits.ts";
import { linkModule } from "./modules.ts";
import { parseSnippet } from "./parse.ts";
import type { Start, Surroundings } from "../protocol.ts";
import { rewrite } from "./rewrite.ts";

export { explain } from "./explain.ts";
export { definitionsOf, parseSnippet } from "./parse.ts";

/** A skill sees `host` as it was made, whatever the session calls by that name. */
function skillModule(source: string): string {
  try {
    return `${linkModule(source, (name) => name).source}\nimport host from "lambkin:host";`;
  } catch {
    // The engine will report the mistake, when the skill is called.
    return source;
  }
}

/** The request that starts an eval, live or in replay. It depends on the event alone. */
export async function compile(
  event: EventOf<"eval">,
): Promise<{ op: "start"; start: Start; surroundings: Surroundings }> {
  const { id, code, trace, skills = [], seed, json = false, zone, locale, limits: { maxCalls, logMb } } = event;
  const callsRefusal = `Past ${describeLimit("maxCalls", maxCalls)}. Await them in batches.`;
  const logRefusal = `Past ${describeLimit("logMb", logMb)}. Print less, or write a file.`;
  return {
    op: "start",
    start: {
      ...rewrite(await parseSnippet(code), trace),
      file: `eval-${id}`,
      skills: skills.map(({ name, source }) => ({ name, source: skillModule(source) })),
      seed,
      json,
      shapes: event.callId !== undefined,
      maxCalls,
      callsRefusal,
    },
    surroundings: { zone, locale, logChars: logMb * MB, logRefusal },
  };
}
