/** `undo`: puts files back as they were before some steps. */
import { LambkinError } from "../../memory/errors.ts";
import { listSome } from "../../memory/text.ts";
import { type Changes, listChanges, listStays } from "./report.ts";
import { type Difference, type Steps, survey } from "./survey.ts";

const NAMED_CONFLICTS = 10;
const OWNER_ALL = 0o700;

/**
 * Throws `conflict`, and touches nothing, if something else has changed one of the files. The caller rewinds the steps
 * afterwards, so that an undo which is cut off can simply be run again.
 */
export async function undoSteps(steps: Steps): Promise<Changes> {
  const { files } = steps;
  const found = await survey(steps);
  const { differences } = found;
  const conflicts = differences.filter(({ conflict }) => conflict).map(({ path }) => files.display(path));
  if (conflicts.length) throw conflictError(conflicts);
  // A copy that is missing must show before the first file is touched.
  for (const { before, readBefore } of differences) if (before.kind === "file") await readBefore();

  const deepestFirst = differences.toReversed();
  for (const { path, before, now } of deepestFirst) {
    const isInTheWay = now!.kind !== before.kind || now!.kind === "link";
    if (now!.kind !== "absent" && isInTheWay) await files.remove(path);
  }
  for (const difference of differences) await restore(steps, difference);
  for (const { path, before: { kind, mode } } of deepestFirst) {
    if (kind === "folder") await files.makeFolder!(path, { mode });
  }
  return { files: listChanges(steps, found).map(([change]) => change), stays: listStays(steps, found) };
}

async function restore({ files }: Steps, { path, before, readBefore }: Difference): Promise<void> {
  const { mode } = before;
  if (before.kind === "file") await files.write(path, await readBefore(), { mode });
  if (before.kind === "link") await files.makeLink!(path, before.target);
  // A folder stays open to its owner until it is filled.
  if (before.kind === "folder") await files.makeFolder!(path, { mode: mode && mode | OWNER_ALL });
}

function conflictError(paths: string[]): LambkinError {
  const named = listSome(paths, NAMED_CONFLICTS);
  const text = "`lambkin diff` shows the changes, and `lambkin rewind` goes back without touching files.";
  return new LambkinError("conflict", `Nothing was undone, since something else has also changed ${named}.`, {
    remedy: { kind: "commandLine", text },
  });
}
