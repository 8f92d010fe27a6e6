/** Remedies in the words of the command line, with the library's option beside each flag. */
import { flagOf } from "../../core/grants/access.ts";
import { type LimitName, LIMITS } from "../../core/limits.ts";
import type { Remedy } from "../../memory/errors.ts";
import { sessionFlag } from "../../memory/text.ts";

export function advise(remedy: Remedy): string | undefined {
  switch (remedy.kind) {
    case "grant": {
      const options = new Set(remedy.access.map(({ kind }) => `grants.${kind}`));
      return `The user can allow it with ${remedy.access.map(flagOf).join(" ")} (${[...options].join(", ")}).`;
    }
    case "limit":
      return `The user can raise the limit (--${LIMITS[remedy.limit as LimitName]?.flag}, limits.${remedy.limit}).`;
    case "secret":
      return `The user can add it with \`lambkin secret add ${remedy.name}@HOST\` or --secret ${remedy.name}@HOST ` +
        `(secrets.${remedy.name}).`;
    case "resume": {
      const command = `\`lambkin resume${sessionFlag(remedy.session)}\``;
      return remedy.doubt
        ? `Check, then go on with ${command} and --retry (make the call again) or --skip (take it as done).`
        : `${command} goes on from there.`;
    }
    case "answer":
      return `Answer with \`lambkin answer ${remedy.id} yes|no|TEXT\`.`;
    case "input":
      return `\`lambkin run ${remedy.skill} … --repair\` has the model adapt it; --accept-input runs it as it is.`;
    case "commandLine":
      return remedy.text;
  }
}
