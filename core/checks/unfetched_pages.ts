/** Notices a paged response whose next page was never fetched. */
import type { HostResult } from "./results.ts";

/** `latest` are the responses of the last eval, and `all` those of recent evals too. */
export function unfetchedPages(latest: HostResult[], all: HostResult[]): { source: string; how: string }[] {
  const listOf = ({ source }: HostResult) => source.replace(/\?.*/, "").replace(/\d+$/, "");
  return [...Map.groupBy(latest, listOf)].flatMap(([list, pages]) => {
    const { source, next } = pages.at(-1)!;
    const isFollowed = all.some((other) => other.source === next?.url || (listOf(other) === list && !other.next));
    return next && !isFollowed ? { source, how: next.how } : [];
  });
}
