import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { DARK, LIGHT } from "../../core/capabilities/chart/canvas.ts";
import type { Chart } from "../../core/capabilities/chart/spec.ts";
import { chartSvg } from "../../core/capabilities/chart/svg.ts";
import { trusted } from "../trusted.ts";
import { download } from "./download.ts";
import { useSay } from "./labels.ts";

export { checkChart } from "../../core/capabilities/chart/spec.ts";

/** On the page, the drawing's colours give way to the theme's. A saved image keeps its own. */
const THEMED = new Map([
  [LIGHT.paper, "var(--_surface)"],
  [LIGHT.ink, "var(--_ink)"],
  [LIGHT.muted, "var(--_muted)"],
  [LIGHT.grid, "var(--_line)"],
  ...LIGHT.series.map((colour, i): [string, string] => [colour, `light-dark(${colour}, ${DARK.series[i]})`]),
  // The first series takes the theme's green, so the third, which was green, takes its blue.
  [LIGHT.series[0], "var(--_chart)"],
  [LIGHT.series[2], `light-dark(${LIGHT.series[0]}, ${DARK.series[0]})`],
]);
const STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

export function ChartView({ chart, onCode }: { chart: Chart; onCode(): void }): VNode {
  const say = useSay(), plot = useRef<HTMLDivElement>(null), tip = useRef<HTMLOutputElement>(null);
  const [mark, setMark] = useState<Element>();

  useLayoutEffect(() => {
    let drawn = 0;
    function draw(): void {
      const width = plot.current?.clientWidth;
      if (width && width !== drawn) plot.current!.replaceChildren(themed(chartSvg(chart, { width: drawn = width })));
    }
    draw();
    const observer = new ResizeObserver(() => requestAnimationFrame(draw));
    observer.observe(plot.current!);
    return () => observer.disconnect();
  }, [chart]);

  useLayoutEffect(() => {
    if (!mark) return;
    const box = plot.current!.getBoundingClientRect(), { left, top, width, height } = mark.getBoundingClientRect();
    const { style, offsetWidth, offsetHeight } = tip.current!;
    // Above a bar that lies on its side, it would seem to belong to the one before.
    const [x, y] = width > 2 * height && height < 40
      ? [left + width + 6, top + (height - offsetHeight) / 2]
      : [left + (width - offsetWidth) / 2, top - offsetHeight - 6];
    style.left = `${Math.max(4, Math.min(box.width - offsetWidth - 4, x - box.left))}px`;
    style.top = `${Math.max(4, y - box.top)}px`;
    mark.classList.add("pointed");
    return () => mark.classList.remove("pointed");
  }, [mark]);

  const point = ({ target }: Event) => setMark((target as Element).closest("[data-tip]") ?? undefined);

  function step(event: KeyboardEvent): void {
    if (event.key === "Escape") setMark(undefined);
    if (!STEPS[event.key]) return;
    event.preventDefault();
    const marks = [...plot.current!.querySelectorAll("[data-tip]:not(text, [rx='3'])")];
    setMark(marks.at((marks.indexOf(mark!) + STEPS[event.key]) % marks.length));
  }

  const name = chart.title?.replace(/[^\p{L}\p{N}]+/gu, "-") || "chart";
  return (
    <figure class="chart" part="chart">
      <div
        ref={plot}
        tabIndex={0}
        role="group"
        aria-label={say("chart")}
        onPointerOver={point}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && setMark(undefined)}
        onBlur={() => setMark(undefined)}
        onKeyDown={step}
      />
      <output ref={tip} part="tooltip">{mark?.getAttribute("data-tip")}</output>
      <figcaption>
        <button type="button" class="quiet" part="button" onClick={onCode}>{say("showCode")}</button>
        <span />
        <button
          type="button"
          class="quiet"
          part="button"
          onClick={async () => download(`${name}.png`, await png(chart))}
        >
          {say("save", "PNG")}
        </button>
        <button type="button" class="quiet" part="button" onClick={() => download(`${name}.svg`, chartSvg(chart))}>
          {say("save", "SVG")}
        </button>
      </figcaption>
    </figure>
  );
}

function themed(markup: string): Element {
  const svg = new DOMParser().parseFromString(trusted().createHTML(markup), "image/svg+xml").documentElement;
  for (const element of [svg, ...svg.querySelectorAll("*")]) {
    for (const paint of ["fill", "stroke"]) {
      const colour = THEMED.get(element.getAttribute(paint) ?? "");
      if (colour) element.setAttribute(paint, colour);
    }
    if (element.localName !== "title") continue;
    // A browser's own tooltip is late, and never comes for a finger or a keyboard.
    element.parentElement!.setAttribute("data-tip", element.textContent);
    element.remove();
  }
  return svg;
}

async function png(chart: Chart): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(chartSvg(chart))}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * 2, image.height * 2);
  canvas.getContext("2d")!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return await canvas.convertToBlob();
}
