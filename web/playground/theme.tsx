import type { VNode } from "preact";
import { remembered } from "../ui/remembered.ts";
import { Icon } from "./icon.tsx";

const chosen = remembered("localStorage", "theme");
const root = document.documentElement;

export function applyTheme(theme = chosen.read()): void {
  root.dataset.theme = theme;
}

/** Switching back to the system's theme follows the system again. */
function toggle(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  const theme = next === system ? "" : next;
  chosen.write(theme);
  applyTheme(theme);
}

export function ThemeButton(): VNode {
  return (
    <button type="button" class="quiet" aria-label="Switch between light and dark" onClick={toggle}>
      <Icon name="theme" />
    </button>
  );
}
