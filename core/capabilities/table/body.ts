import { count } from "../../../memory/text.ts";
import { checkSize, type Grid, type Row, uniqueNames } from "./grid.ts";
import { cellText, citeRows, extent, filled, isComment, isSpacer, type Kind } from "./kinds.ts";
import type { Report, TableOptions } from "./report.ts";
import { ColumnSurvey, type SurveyedColumn } from "./survey.ts";
import {
  FOOTER_ROWS,
  hasBalances,
  isSumOf,
  judgeFooter,
  judgeTotal,
  mentionsBalance,
  startsAnotherTable,
  totalLabel,
  usualKinds,
  type Verdict,
} from "./totals.ts";

const KEEP_ALL = { label: "Keep such rows", options: { keepAll: true } };

/** The first few rows of some kind, and how many there were. */
class Examples {
  readonly rows: Row[] = [];
  total = 0;

  add(row: Row): void {
    if (this.total++ < 20) this.rows.push(row);
  }
}

/** Takes the rows below a header as they come, passes on those that are data, and surveys their columns. */
export class Body {
  readonly surveys: ColumnSurvey[] = [];
  rowCount = 0;
  /** A second table has begun, so the rest of the file is not needed. */
  ended = false;

  readonly #headers: string[];
  /** The number of columns up to the last that has a name. */
  readonly #named: number;
  #usual: Kind[] | undefined;
  /** Rows that wait for those below them, since a row near the end is judged more strictly. */
  #pending: Row[] = [];
  /** The count and the sums of the rows up to the last total. */
  #section = { rowCount: 0, sums: [] as number[][] };
  /** The lines of the titles of sections, which stand above a repeated header. */
  readonly #sectionTitles = new Set<number>();
  #firstRowFields: number | undefined;
  #repeats = 0;
  #rules = 0;
  readonly #dropped = new Examples();
  readonly #doubtful = new Examples();
  readonly #ragged = new Examples();

  constructor(
    private readonly grid: Grid,
    names: string[] | undefined,
    private readonly options: TableOptions,
    private readonly report: Report,
  ) {
    this.#headers = names ?? [];
    this.#named = grid.names?.length ?? this.#headers.findLastIndex(Boolean) + 1;
    this.#widen(this.#named);
  }

  /** Gives the data among these rows and those that were pending. The first call must have a hundred rows, or all. */
  add(block: Row[], isLast: boolean): Row[] {
    const rows = this.grid.names ? block : this.#withoutRepeats(block);
    if (this.grid.names || this.options.keepAll) return rows.map((row) => this.#keep(row));
    const usual = this.#usual ??= usualKinds(rows.slice(0, 100));
    const header = this.#headers.map((name) => name || null);
    const next = usual.length < 2
      ? -1
      : rows.findIndex((row, i) => i > 0 && startsAnotherTable(row, header, usual, rows.length - i - 1));
    if (next >= 0) this.#endAt(rows, next);
    this.#pending = isLast || this.ended ? [] : rows.slice(-2 * FOOTER_ROWS);

    let balances: boolean | undefined;
    const kept = [];
    for (let i = 0; i < rows.length - this.#pending.length; i++) {
      const row = rows[i];
      const rowsBelow = rows.length - i - 1;
      let verdict = this.#judge(row, rowsBelow, () => balances ??= hasBalances(rows));
      const isAtEdge = (this.rowCount === 0 || rowsBelow === 0) && usual.includes("date") && usual.includes("number");
      if (verdict === "data" && isAtEdge && mentionsBalance(row.cells)) verdict = "doubtful";
      if (verdict === "doubtful") this.#doubtful.add(row);
      if (verdict === "data" || verdict === "doubtful") kept.push(this.#keep(row));
      else {
        this.#dropped.add(row);
        this.report.leaveOut(row, verdict);
      }
      if (verdict === "total" || verdict === "doubtful") {
        this.#section = { rowCount: this.rowCount, sums: this.surveys.map(({ sums }) => [...sums]) };
      }
    }
    return kept;
  }

  /** The columns so far: those with a name or a value. */
  columns(): SurveyedColumn[] {
    const used = this.surveys.map((survey, i) => Boolean(this.#headers[i]) || survey.filled > 0 || !!this.grid.names);
    // Without a header, a column is known by its place alone, so an empty one must not move those to its right.
    const headed = this.#named > 0;
    const first = headed || !this.grid.separator ? Math.max(0, used.indexOf(true)) : 0;
    const names = uniqueNames(
      used.slice(first, used.lastIndexOf(true) + 1).map((_, i) => this.#headers[first + i] ?? ""),
    );
    return names.map((name, i) => ({ name, index: first + i, survey: this.surveys[first + i] })).filter(({ index }) =>
      used[index] || !headed
    );
  }

  #withoutRepeats(block: Row[]): Row[] {
    const rows = this.#pending;
    const headers = this.#headers;
    // In a single column, a value may well equal the header.
    const [first, second] = headers.flatMap((name, i) => name ? [i] : []);
    for (const row of block) {
      const { cells } = row;
      const mayRepeat = second !== undefined && (cells[first] === headers[first] || cells[second] === headers[second]);
      if (mayRepeat && extent(cells) <= headers.length && headers.every((name, i) => cellText(cells[i]) === name)) {
        this.#repeats++;
        this.report.leaveOut(row, "header");
        this.#markSectionTitle(rows.at(-1));
      } else if (isSpacer(cells)) this.#rules++;
      else rows.push(row);
    }
    this.#pending = [];
    return rows;
  }

  #markSectionTitle(row: Row | undefined): void {
    if (row && filled(row.cells) === 1 && (row.afterGap || this.grid.separator && row.cells.length === 1)) {
      this.#sectionTitles.add(row.line);
    }
  }

  #endAt(rows: Row[], at: number): void {
    const { where, values, lines } = citeRows([rows[at]]);
    const choices = [{ label: "Read it", options: { header: lines[0] } }, { ...KEEP_ALL, label: "Keep its rows" }];
    this.report.guesses.add("skipped a second table");
    this.report.warn("leftOut", {
      what: `Another table seems to start on ${where}, and was left out`,
      values,
      lines,
      choices,
    });
    this.#markSectionTitle(rows[at - 1]);
    rows.length = at;
    this.ended = true;
  }

  #judge(row: Row, rowsBelow: number, hasBalances: () => boolean): Verdict {
    if (this.#isOwnSum(row)) return "total";
    const { cells } = row;
    const usual = this.#usual!;
    const atEnd = rowsBelow < FOOTER_ROWS;
    const isLone = filled(cells) === 1;
    if (isLone && this.#sectionTitles.has(row.line)) return "note";
    // A statement of an empty month may say so where its rows would be.
    const isOnlyRow = isLone && rowsBelow === 0 && this.rowCount === 0 && this.#named > 2;
    if (isOnlyRow && /^(?:no|there|keine|aucune?|geen|sin|nessun\w?) /i.test(cellText(cells[0]))) return "note";
    const label = totalLabel(cells, atEnd);
    const unusual = usual.length > 1 && (row.afterGap || atEnd || isLone || isComment(cells));
    if (label < 0 && !unusual) return "data";

    // A total near the end may be that of its section, or of the whole table.
    const starts = atEnd ? [this.#section, { rowCount: 0, sums: [] }] : [this.#section];
    const addsUp = (after: number) =>
      starts.some((start) => {
        const rows = this.rowCount - start.rowCount;
        const since = (i: number) => this.surveys[i]?.sums.map((sum, n) => sum - (start.sums[i]?.[n] ?? 0)) ?? [];
        return rows > (after < 0 ? 1 : 0) && cells.some((cell, i) => i > after && isSumOf(cell, since(i), rows));
      });
    const position = { usual, rowsAbove: this.rowCount - this.#section.rowCount, rowsBelow, addsUp, hasBalances };
    const verdict = label >= 0 ? judgeTotal(row, label, position) : "data";
    return verdict === "data" && unusual && label !== 0 ? judgeFooter(row, position) : verdict;
  }

  /** A sum may also take in a setting above the header, or belong to a second table, past a column with no name. */
  #isOwnSum({ sum, cells }: Row): boolean {
    if (!sum || sum.from < Number(this.report.layout.header)) return false;
    return this.#headers.slice(cells.findIndex((cell) => cell !== null) + 1, sum.column).every(Boolean);
  }

  #keep(row: Row): Row {
    const { cells, line } = row;
    const { surveys } = this;
    const beyond = cells.length > this.#named ? extent(cells) : 0;
    if (beyond > surveys.length) this.#widen(beyond);
    // A comma in an unquoted value pushes an empty last field out, where no value shows it.
    const isLonger = cells.length > Math.max(this.#headers.length, this.#firstRowFields ??= cells.length);
    const isRagged = cells.length < this.#named || beyond > this.#headers.length || isLonger && beyond === this.#named;
    if (isRagged && this.grid.separator && this.#named > 0) this.#ragged.add(row);
    for (let i = 0; i < surveys.length && i < cells.length; i++) if (cells[i] !== null) surveys[i].add(cells[i], line);
    this.rowCount++;
    return row;
  }

  #widen(width: number): void {
    checkSize(1, width);
    const names = uniqueNames(Array.from({ length: width }, (_, i) => this.#headers[i] ?? ""));
    for (const name of names.slice(this.surveys.length)) {
      this.surveys.push(new ColumnSurvey(name, this.options, !!this.grid.typed));
    }
  }

  /** Says which rows were left out or are in doubt, once all have been seen. */
  reportRows(): void {
    const { report } = this;
    if (this.#repeats > 0) report.guesses.add(`skipped ${count(this.#repeats, "repeated header")}`);
    if (this.#rules > 0) report.guesses.add(`skipped ${count(this.#rules, "ruled line")}`);
    if (this.#dropped.total > 0) {
      const { where, ...cited } = citeRows(this.#dropped.rows, this.#dropped.total);
      report.guesses.add(`skipped ${count(this.#dropped.total, "total or footer row")}`);
      report.warn("leftOut", { what: `Left out as totals or notes: ${where}`, ...cited, choices: [KEEP_ALL] });
    }
    if (this.#doubtful.total > 0) {
      const { where, ...cited } = citeRows(this.#doubtful.rows, this.#doubtful.total);
      report.warn("total", {
        what: `Kept, but may be a total or a balance that sums should leave out: ${where}`,
        ...cited,
      });
    }
    const [first] = this.#ragged.rows;
    if (!first) return;
    const what = `Line ${first.line} has ${count(first.cells.length, "field")} where the header has ${this.#named} ` +
      `(${count(this.#ragged.total, "such row")}), so its values may be in the wrong columns`;
    report.warn("ragged", { what, values: citeRows([first]).values, lines: citeRows(this.#ragged.rows).lines });
  }
}
