/** Whether so many edits turn one word into the other. An edit adds, drops or changes a letter, or swaps two. */
export function isWithin(edits: number, a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > edits) return false;
  if (a === b) return true;
  if (!edits) return false;
  let same = 0;
  while (a[same] === b[same]) same++;
  const restIsWithin = (skipA: number, skipB: number) =>
    isWithin(edits - 1, a.slice(same + skipA), b.slice(same + skipB));
  const isSwap = a[same] === b[same + 1] && a[same + 1] === b[same];
  return restIsWithin(1, 1) || restIsWithin(1, 0) || restIsWithin(0, 1) || isSwap && restIsWithin(2, 2);
}
