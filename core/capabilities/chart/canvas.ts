/** What every SVG chart is made of: colours, elements and text. */
import { fitWidth, widthOf } from "./width.ts";

export const LIGHT = {
  paper: "#ffffff",
  ink: "#1c2330",
  muted: "#5a6475",
  grid: "#e6e9ef",
  series: ["#3b6fd9", "#e8833a", "#2a9d7c", "#cf4f70", "#8662cf", "#c9a118", "#3aa6c9", "#7d8799"],
};
/** A chart is drawn light. A dark page swaps these in, and its own colours for the rest. */
export const DARK = {
  series: ["#6b9bf7", "#f5a162", "#4cc4a0", "#ee7d99", "#ac8ef0", "#e3c24c", "#66c9e8", "#98a2b5"],
};

/** The part of the picture still free to draw in. */
export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

type Attributes = Record<string, string | number>;

/** The average width of a character at the base font size, as no font can be measured here. */
export const CHAR_PX = 6.8;

export function element(name: string, attributes: Attributes, children = ""): string {
  const list = Object.entries(attributes).map(([key, v]) =>
    ` ${key}="${typeof v === "number" ? round(v) : escape(v)}"`
  );
  return `<${name}${list.join("")}${children ? `>${children}</${name}>` : "/>"}`;
}

export function tooltip(content: string): string {
  return `<title>${escape(fitWidth(content, 200))}</title>`;
}

/** Text centred on `y`. If it is cut to fit `maxPx`, the whole of it is its tooltip. */
export function text(content: string, x: number, y: number, maxPx: number, attributes: Attributes = {}): string {
  const shown = fitWidth(content, Math.floor(maxPx / CHAR_PX + 0.01));
  return element(
    "text",
    { x, y, dy: "0.35em", ...attributes },
    escape(shown) + (shown === content ? "" : tooltip(content)),
  );
}

/** The coloured square that stands for a series or a slice in a key. */
export function swatch(x: number, y: number, fill: string, tip = ""): string {
  return element("rect", { x, y: y - 5, width: 10, height: 10, rx: 3, fill }, tip);
}

export function pixels(content: string): number {
  return widthOf(content) * CHAR_PX;
}

export function round(n: number): number {
  return Math.round(n * 100) / 100;
}

function escape(content: string): string {
  return content.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ").replace(
    /[&<>"']/g,
    (character) => `&#${character.charCodeAt(0)};`,
  );
}
