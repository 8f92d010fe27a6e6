/** Insertions, deletions, replacements and swaps of neighbours that turn one word into the other. */
export function distance(a: string, b: string): number {
  if (Math.abs(a.length - b.length) > 8) return Infinity;
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const above = rows[i - 1], row = rows[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      const swap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? rows[i - 2][j - 2] : Infinity;
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + Number(a[i - 1] !== b[j - 1]), swap + 1);
    }
  }
  return rows[a.length][b.length];
}

/** The name that a mistyped or shortened one probably stands for. */
export function suggest(typed: string, names: string[]): string | undefined {
  const word = typed.toLowerCase();
  const [nearest] = names.toSorted((a, b) => distance(word, a) - distance(word, b));
  if (nearest && distance(word, nearest) <= Math.min(2, word.length / 3)) return nearest;
  return names.find((name) => name.startsWith(word)) ?? names.find((name) => word.length > 2 && name.includes(word));
}
