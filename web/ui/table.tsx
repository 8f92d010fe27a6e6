import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { download } from "./download.ts";
import { type ColumnLook, columnLooks, type Grid, sortRows } from "./grid.ts";
import { useSay } from "./labels.ts";

export { gridOf } from "./grid.ts";

const MAX_VISIBLE = 10;
const MAX_COLUMNS = 200;
const MAX_COLUMN_EM = 24;
/** Browsers refuse to make an element much taller than this. */
const MAX_TRACK_PX = 8e6;
const ROW_PX = 32;
const CELL_PADDING_EM = 1.9;

type Order = "ascending" | "descending";
/** As the clicks on a heading go through them. */
const ORDERS: (Order | undefined)[] = [undefined, "ascending", "descending"];

/** Only a window of rows exists. It sticks to the top of a tall, empty track, whose scrolling picks the rows. */
export function Table({ columns, rows }: Grid): VNode {
  const say = useSay();
  const scroller = useRef<HTMLDivElement>(null);
  const [sort, setSort] = useState<{ column: number; order: Order }>();
  const [scrolledTo, setFirst] = useState(0);
  const looks = useMemo(() => columnLooks(columns.slice(0, MAX_COLUMNS), rows), [rows]);
  const sorted = useMemo(() => sort ? sortRows(rows, sort.column, sort.order === "ascending" ? 1 : -1) : rows, [
    rows,
    sort,
  ]);
  const hidden = rows.length > MAX_VISIBLE + 2 ? rows.length - MAX_VISIBLE : 0;
  const first = Math.min(scrolledTo, hidden);

  useLayoutEffect(() => fitColumns(scroller.current!, columns, looks), [looks]);
  useLayoutEffect(() => keepTrackFitted(scroller.current!, hidden), [hidden]);

  function scrolled(): void {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    setFirst(Math.round(hidden * Math.min(1, Math.max(0, scrollTop / (scrollHeight - clientHeight || 1)))));
  }

  const orderOf = (column: number) => sort?.column === column ? sort.order : undefined;

  function cycle(column: number): void {
    const order = ORDERS[ORDERS.indexOf(orderOf(column)) + 1];
    setSort(order && { column, order });
    scroller.current!.scrollTop = 0;
  }

  async function save(): Promise<void> {
    const { writeTable } = await import("../../core/capabilities/table/write_table.ts");
    download("table.csv", await writeTable([columns, ...sorted], "table.csv"));
  }

  return (
    <figure class="table" part="table">
      <div class="scroller" ref={scroller} tabIndex={0} role="group" aria-label={say("table")} onScroll={scrolled}>
        <div>
          <table aria-rowcount={rows.length + 1}>
            <thead>
              <tr aria-rowindex={1}>
                {looks.map(({ numeric }, column) => (
                  <th class={numeric ? "right" : ""} aria-sort={orderOf(column)}>
                    <button type="button" title={columns[column]} onClick={() => cycle(column)}>
                      {columns[column] || column + 1}
                    </button>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {sorted.slice(first, first + rows.length - hidden).map((row, index) => (
                <tr aria-rowindex={first + index + 2}>
                  {looks.map(({ numeric, format }, column) => {
                    const text = format(row[column]);
                    return <td key={column} class={numeric ? "right" : ""} title={text}>{text}</td>;
                  })}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
      <figcaption>
        <span>
          {say("rows", rows.length)}
          {columns.length > MAX_COLUMNS && ` · ${say("columnsLeftOut", columns.length - MAX_COLUMNS)}`}
        </span>
        <button type="button" class="quiet" part="button" onClick={save}>{say("save", "CSV")}</button>
      </figcaption>
    </figure>
  );
}

function fitColumns(scroller: HTMLElement, columns: string[], looks: ColumnLook[]): void {
  const ruler = new OffscreenCanvas(1, 1).getContext("2d")!;
  scroller.querySelectorAll("th").forEach((th, column) => {
    ruler.font = `600 100px ${getComputedStyle(th).fontFamily}`;
    const texts = [`${columns[column]} ↑`, ...looks[column].longest.map((text) => text.replace(/[\d-]/g, "0"))];
    const em = Math.max(...texts.map((text) => ruler.measureText(text).width)) / 100;
    th.style.width = `${Math.min(MAX_COLUMN_EM, em) + CELL_PADDING_EM}em`;
  });
}

/** Makes the scroller as tall as the table, and its track taller by the hidden rows. Gives a function that stops. */
function keepTrackFitted(scroller: HTMLElement, hiddenRows: number): () => void {
  const track = scroller.firstElementChild as HTMLElement;
  const table = scroller.querySelector("table")!;
  function fit(): void {
    track.style.height = `${table.offsetHeight + Math.min(MAX_TRACK_PX, hiddenRows * ROW_PX)}px`;
    scroller.style.height = `${table.offsetHeight + scroller.offsetHeight - scroller.clientHeight}px`;
  }
  fit();
  const observer = new ResizeObserver(() => requestAnimationFrame(fit));
  for (const element of [scroller, table]) observer.observe(element);
  return () => observer.disconnect();
}
