import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { DARK, LIGHT } from "../../core/capabilities/chart/canvas.ts";
import type { Chart } from "../../core/capabilities/chart/spec.ts";
import { chartSvg } from "../../core/capabilities/chart/svg.ts";
import { trusted } from "../host/trusted.ts";
import { download } from "./download.ts";
import { useSay } from "./labels.ts";

export { checkChart } from "../../core/capabilities/chart/spec.ts";

/** On the page, the drawing's colours give way to the theme's. */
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
const THIN_BAR_PX = 40;
const GAP_PX = 6;
const MARGIN_PX = 4;
const STEPS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

export function ChartView({ chart, onCode }: { chart: Chart; onCode?(): void }): VNode {
  const say = useSay();
  const plot = useRef<HTMLDivElement>(null);
  const tip = useRef<HTMLOutputElement>(null);
  const [mark, setMark] = useState<Element>();

  useLayoutEffect(() => {
    let drawn = 0;
    function draw(): void {
      const width = plot.current?.clientWidth;
      if (!width || width === drawn) return;
      drawn = width;
      plot.current!.replaceChildren(themed(chartSvg(chart, { width })));
    }
    draw();
    const observer = new ResizeObserver(() => requestAnimationFrame(draw));
    observer.observe(plot.current!);
    return () => observer.disconnect();
  }, [chart]);

  useLayoutEffect(() => {
    if (!mark) return;
    placeTip(tip.current!, mark, plot.current!.getBoundingClientRect());
    mark.classList.add("pointed");
    return () => mark.classList.remove("pointed");
  }, [mark]);

  const point = ({ target }: Event) => setMark((target as Element).closest("[data-tip]") ?? undefined);

  function step(event: KeyboardEvent): void {
    if (event.key === "Escape" && mark) {
      event.stopPropagation();
      setMark(undefined);
    }
    if (!STEPS[event.key]) return;
    event.preventDefault();
    // Labels and the legend's swatches, which are the rounded ones, have tips but no value.
    const marks = [...plot.current!.querySelectorAll("[data-tip]:not(text, [rx='3'])")];
    setMark(marks.at((marks.indexOf(mark!) + STEPS[event.key]) % marks.length));
  }

  const name = chart.title?.replace(/[^\p{L}\p{N}]+/gu, "-") || "chart";
  const savePng = async () => download(`${name}.png`, await png(asOnPage(chart, plot.current!)));
  const saveSvg = () => download(`${name}.svg`, asOnPage(chart, plot.current!));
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
        {onCode && <button type="button" class="quiet" part="button" onClick={onCode}>{say("showCode")}</button>}
        <span />
        <button type="button" class="quiet" part="button" onClick={savePng}>{say("save", "PNG")}</button>
        <button type="button" class="quiet" part="button" onClick={saveSvg}>{say("save", "SVG")}</button>
      </figcaption>
    </figure>
  );
}

function placeTip({ style, offsetWidth, offsetHeight }: HTMLElement, mark: Element, plot: DOMRect): void {
  const { left, top, width, height } = mark.getBoundingClientRect();
  // Above a bar that lies on its side, it would seem to belong to the one before.
  const [x, y] = width > 2 * height && height < THIN_BAR_PX
    ? [left + width + GAP_PX, top + (height - offsetHeight) / 2]
    : [left + (width - offsetWidth) / 2, top - offsetHeight - GAP_PX];
  style.left = `${Math.max(MARGIN_PX, Math.min(plot.width - offsetWidth - MARGIN_PX, x - plot.left))}px`;
  style.top = `${Math.max(MARGIN_PX, y - plot.top)}px`;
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

/** The chart as a file, in the colours that it has on the page. */
function asOnPage(chart: Chart, plot: HTMLElement): string {
  const markup = chartSvg(chart).replace(/ (fill|stroke)="(#\w+)"/g, (attribute, paint, colour) => {
    if (!THEMED.has(colour)) return attribute;
    plot.style.color = THEMED.get(colour)!;
    return ` ${paint}="${getComputedStyle(plot).color}"`;
  });
  plot.style.color = "";
  return markup;
}

async function png(markup: string): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(markup)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * 2, image.height * 2);
  canvas.getContext("2d")!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return await canvas.convertToBlob();
}
