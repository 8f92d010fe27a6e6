/** Finds and starts the user's Chromium, or attaches to one that is running. */
import { join } from "node:path";
import type { BrowserContext, BrowserType } from "playwright-core";
import { readConfig } from "../../../core/config.ts";
import { oneLine } from "../../../memory/text.ts";
import { LambkinError, messageOf } from "../../../memory/errors.ts";
import type { Store } from "../../../memory/store.ts";
import { findProgram, harmlessEnvironment } from "../programs.ts";
import { keepCookies } from "./cookies.ts";

export interface OpenBrowser {
  context: BrowserContext;
  /** Whether it is ours alone, and not one that the user has running. */
  own: boolean;
  /** Makes the logins so far last. */
  save(): Promise<void>;
  close(): Promise<void>;
}

const PROGRAMS = [
  ...["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"],
  ...["microsoft-edge", "brave-browser"],
  ...["Google Chrome", "Chromium", "Microsoft Edge"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`),
  "C:/Program Files/Google/Chrome/Application/chrome.exe",
  "C:/Program Files (x86)/Microsoft/Edge/Application/msedge.exe",
];
const SCREEN = /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR)$/;
const SETTING = 'LAMBKIN_BROWSER, or "browser" in config.json';

export const causeOf = (error: unknown): string =>
  oneLine(messageOf(error).split("\n")[0].replace(/^\w+\.\w+: /, ""), 300);

/** With `save: false` it gets an empty profile, which is thrown away. */
export async function openBrowser(store: Store, { save }: { save: boolean }): Promise<OpenBrowser> {
  const setting = Deno.env.get("LAMBKIN_BROWSER") || (await readConfig(store)).browser;
  const { chromium } = await import("playwright-core").catch(() => {
    throw new LambkinError("no_browser", "page needs playwright-core beside Lambkin: npm install playwright-core");
  });
  if (setting && /^(http|ws)s?:\/\//.test(setting)) return await attach(chromium, setting);

  const executablePath = (setting ? [setting] : PROGRAMS).values().map(findProgram).find(Boolean);
  if (!executablePath) {
    const cause = setting ? `There is no program ${setting}.` : "No Chromium or Chrome was found.";
    throw new LambkinError("no_browser", `${cause} The user can install one, or give its path in ${SETTING}.`);
  }
  const unlock = save ? await store.lock("browser") : () => Promise.resolve();
  if (!unlock) throw new LambkinError("browser_busy", "Another Lambkin is using this home's browser. Try again later.");
  try {
    const context = await launch(chromium, executablePath, save ? join(store.locate("browser"), "profile") : "");
    const keep = save ? await keepCookies(context, store) : () => Promise.resolve();
    return { context, own: true, save: keep, close: () => keep().finally(() => context.close()).finally(unlock) };
  } catch (error) {
    await unlock();
    throw new LambkinError("no_browser", `${executablePath} did not start: ${causeOf(error)}. Check ${SETTING}.`);
  }
}

/** It is driven through a pipe, and ends when that closes, so it cannot outlive us. */
async function launch(chromium: BrowserType, executablePath: string, profile: string): Promise<BrowserContext> {
  const screen = Object.entries(Deno.env.toObject()).filter(([name]) => SCREEN.test(name));
  const hasScreen = Deno.build.os !== "linux" || screen.some(([name, value]) => name.endsWith("DISPLAY") && value);
  const wish = Deno.env.get("LAMBKIN_HEADLESS");
  const headless = wish ? wish !== "0" : !hasScreen || !Deno.stderr.isTerminal();
  if (profile) await Deno.mkdir(profile, { recursive: true, mode: 0o700 });
  return await chromium.launchPersistentContext(profile, {
    executablePath,
    headless,
    viewport: headless ? { width: 1280, height: 900 } : null,
    env: { ...harmlessEnvironment(), ...Object.fromEntries(screen) },
    // Chromium's own sandbox does not run as root.
    chromiumSandbox: Deno.uid() !== 0,
    acceptDownloads: false,
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
}

async function attach(chromium: BrowserType, address: string): Promise<OpenBrowser> {
  const browser = await chromium.connectOverCDP(address, { noDefaults: true }).catch((error) => {
    const remedy = `Start it with --remote-debugging-port, or change ${SETTING}`;
    const message = `No browser answers at ${address}: ${causeOf(error)}. ${remedy}.`;
    // The address may hold a token, and the model reads this.
    throw new LambkinError("no_browser", message.replaceAll(address, URL.parse(address)?.origin ?? "its address"));
  });
  // A listener keeps playwright from dismissing the dialogs of the user's own tabs.
  const context = browser.contexts()[0].on("dialog", () => {});
  return { context, own: false, save: () => Promise.resolve(), close: () => browser.close() };
}
