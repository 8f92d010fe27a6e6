export interface Span {
  start: number;
  end: number;
}

/** Changes to a source text that never move a line. Insertions at one place keep their order; an outer edit hides inner ones. */
export class Edits {
  readonly #edits: (Span & { text: string })[] = [];

  constructor(readonly source: string) {}

  replace({ start, end }: Span, text: string): void {
    this.#edits.push({ start, end, text: text + lineBreaks(this.source.slice(start, end)) });
  }

  insert(at: number, text: string): void {
    this.#edits.push({ start: at, end: at, text });
  }

  /** The edited text of a span. Insertions at its very edges belong to its neighbours, unless it is the whole. */
  render(span?: Span): string {
    const { start, end } = span ?? { start: 0, end: this.source.length };
    const inside = span
      ? this.#edits.filter((edit) => edit.start >= start && edit.start < end && edit.end > start && edit.end <= end)
      : this.#edits;
    let text = "";
    let at = start;
    for (
      const edit of inside.toSorted((a, b) => a.start - b.start || Number(a.end > a.start) - Number(b.end > b.start))
    ) {
      if (edit.start < at) continue;
      text += this.source.slice(at, edit.start) + edit.text;
      at = edit.end;
    }
    return text + this.source.slice(at, end);
  }
}

export function lineBreaks(text: string): string {
  return text.replace(/[^\n]+/g, "");
}
