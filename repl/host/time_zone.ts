import { realPath } from "./files.ts";

const ZONE_FILE = /\/zoneinfo[^/]*\/(?:posix\/|right\/)?(.+)/;

/** The user's time zone. Temporal tells it at once, where the first `Intl.DateTimeFormat` takes some 20 ms. */
export function timeZone(): string {
  const name = Temporal.Now.timeZoneId();
  if (!/^(UTC$|Etc\/Unknown|[+-])/.test(name)) return name;
  // Temporal also says these for a TZ that is a file, as `:/etc/localtime` is, or a rule. It reverses that of `GMT+3`.
  const [, file] = /^:?(\/.*)/.exec(Deno.env.get("TZ") ?? "") ?? [];
  const [, fromFile] = file && ZONE_FILE.exec(realPath(file)) || [];
  const offset = Date().replace(/.*GMT(.\d\d)(\d\d).*/, "$1:$2");
  return fromFile ?? (offset === "+00:00" ? "UTC" : offset);
}
