/** A unified diff, or undefined if the two have too little in common to find one quickly. */
export async function diff(before: string, after: string): Promise<string | undefined> {
  const { structuredPatch } = await import("diff");
  const patch = structuredPatch("", "", before, after, "", "", { context: 2, timeout: 500, stripTrailingCr: true });
  return patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.filter((line) => line[0] !== "\\"),
  ]).join("\n");
}
