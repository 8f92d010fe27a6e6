import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { download } from "./download.ts";
import { type Grid, lookOf, sortRows } from "./grid.ts";
import { useSay } from "./labels.ts";

export { gridOf } from "./grid.ts";

const MAX_VISIBLE = 10, MAX_COLUMNS = 200, MAX_COLUMN_EM = 24;
/** Browsers refuse to make an element much taller than this. */
const MAX_TRACK_PX = 8e6, ROW_PX = 32;

/** Only a window of rows exists. It sticks to the top of a tall, empty track, whose scrolling picks the rows. */
export function Table({ columns, rows }: Grid): VNode {
  const say = useSay(), scroller = useRef<HTMLDivElement>(null);
  const [sort, setSort] = useState<{ column: number; direction: number }>();
  const [first, setFirst] = useState(0);
  const looks = useMemo(() => columns.slice(0, MAX_COLUMNS).map((_, column) => lookOf(rows, column)), [rows]);
  const sorted = useMemo(() => sort ? sortRows(rows, sort.column, sort.direction) : rows, [rows, sort]);
  const hidden = rows.length > MAX_VISIBLE + 2 ? rows.length - MAX_VISIBLE : 0;

  useLayoutEffect(() => {
    const ruler = new OffscreenCanvas(1, 1).getContext("2d")!;
    scroller.current!.querySelectorAll("th").forEach((th, column) => {
      ruler.font = `600 100px ${getComputedStyle(th).fontFamily}`;
      const texts = [`${columns[column]} ↑`, ...looks[column].longest.map((text) => text.replace(/[\d-]/g, "0"))];
      const em = Math.max(...texts.map((text) => ruler.measureText(text).width)) / 100;
      th.style.width = `${Math.min(MAX_COLUMN_EM, em) + 1.9}em`;
    });
  }, [looks]);

  useLayoutEffect(() => {
    const box = scroller.current!, track = box.firstElementChild as HTMLElement, table = box.querySelector("table")!;
    function fit(): void {
      track.style.height = `${table.offsetHeight + Math.min(MAX_TRACK_PX, hidden * ROW_PX)}px`;
      box.style.height = `${table.offsetHeight + box.offsetHeight - box.clientHeight}px`;
    }
    fit();
    const observer = new ResizeObserver(() => requestAnimationFrame(fit));
    for (const element of [box, table]) observer.observe(element);
    return () => observer.disconnect();
  }, [hidden]);

  function scrolled(): void {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    setFirst(Math.round(hidden * Math.min(1, Math.max(0, scrollTop / (scrollHeight - clientHeight || 1)))));
  }

  function cycle(column: number): void {
    setSort(
      sort?.column !== column ? { column, direction: 1 } : sort.direction > 0 ? { column, direction: -1 } : undefined,
    );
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
                  <th
                    class={numeric ? "right" : ""}
                    aria-sort={sort?.column !== column ? undefined : sort.direction > 0 ? "ascending" : "descending"}
                  >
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
