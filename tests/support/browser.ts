/** A real browser, a static server on loopback and Vite builds. `LAMBKIN_TEST_BROWSER=firefox` replaces Chromium. */
import { existsSync } from "node:fs";
import { delimiter, extname, join } from "node:path";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
/** Chromium draws its address bar as two more pages for each context. This list replaces Playwright's, so it has those too. */
const FEATURES_OFF = `WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup InitialWebUI PreloadTopChromeWebUI
  AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose HttpsUpgrades HttpsFirstBalancedModeAutoEnable
  LensOverlay MediaRouter PaintHolding ThirdPartyStoragePartitioning AvoidCorsURLLoaderRestartOnRedirect OptimizationHints
  NetworkTimeServiceQuerying AimEnabled PreconnectToSearch SpareRendererForSitePerProcess`.split(/\s+/);
const FLAGS = [
  `--disable-features=${FEATURES_OFF}`,
  // As in tests/run.ts. A page is closed before its optimised JavaScript would pay.
  "--js-flags=--liftoff-only,--no-turbofan,--min-semi-space-size=16",
  // No later page gains from a cache, and fewer processes send fewer messages.
  "--v8-cache-options=none",
  "--enable-features=NetworkServiceInProcess2",
  "--in-process-gpu",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
];
/** The same savings, and no processes or pages that are started ahead of need. */
const FIREFOX_PREFS = {
  "javascript.options.wasm_optimizingjit": false,
  "dom.ipc.processPrelaunch.enabled": false,
  "browser.newtab.preload": false,
  "ui.prefersReducedMotion": 1,
  "layout.frame_rate": 20,
};
/** Without a graphics card, an animation keeps a core busy. */
const STILL = { reducedMotion: "reduce" } as const;
const PATIENCE_MS = 60_000;
const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
  ".xml": "application/xml",
};

export const IN_FIREFOX = Deno.env.get("LAMBKIN_TEST_BROWSER") === "firefox";

function findProgram(names: string[]): string | undefined {
  const folders = (Deno.env.get("PATH") ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isFile);
}

export const findChromium = (): string | undefined => Deno.env.get("LAMBKIN_CHROMIUM") || findProgram(NAMES);
/** The headless shell is the same engine without the browser's own windows, and opens a page in far less time. */
export const findHeadless = (): string | undefined =>
  Deno.env.get("LAMBKIN_CHROMIUM") || findProgram(["chromium-headless-shell", ...NAMES]);
export const findFirefox = (): string | undefined => findProgram(["firefox-esr", "firefox"]);

function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    return false;
  }
}

export async function launchChromium(): Promise<Browser> {
  const executablePath = findHeadless();
  if (!executablePath) throw new Error("Chromium is missing. Put it on PATH, or set LAMBKIN_CHROMIUM.");
  const { chromium } = await import("playwright-core");
  return await chromium.launch({ executablePath, args: FLAGS });
}

/** The channel makes Playwright drive an ordinary Firefox over WebDriver BiDi, in place of its own patched build. */
export async function launchFirefox(): Promise<Browser> {
  const executablePath = findFirefox();
  if (!executablePath) throw new Error("Firefox is missing. Put firefox-esr or firefox on PATH.");
  const { firefox } = await import("playwright-core");
  const launched = await firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs: FIREFOX_PREFS });
  // Playwright sets the colour scheme of each context with a command that Firefox ESR lacks, and has no option not to.
  const session = Reflect.get(launched, "_connection").toImpl(launched)._browserSession;
  const send = session.send.bind(session);
  session.send = (command: string, parameters: unknown) =>
    command === "emulation.setMediaFeaturesOverride" ? Promise.resolve({}) : send(command, parameters);
  return launched;
}

let browser: Promise<Browser> | undefined;

/** A test with a page in a context of its own. Without Chromium it is skipped, except in CI, where it fails. */
export function browserTest(name: string, test: (page: Page) => Promise<void>, options?: BrowserContextOptions): void {
  const ignore = !IN_FIREFOX && !findChromium() && Deno.env.get("CI") !== "true";
  Deno.test({
    name: ignore ? `${name} (skipped: no Chromium on PATH or in LAMBKIN_CHROMIUM)` : name,
    ignore,
    // The browser outlives each test.
    sanitizeOps: false,
    sanitizeResources: false,
    async fn() {
      browser ??= IN_FIREFOX ? launchFirefox() : launchChromium();
      await using context = await (await browser).newContext({ ...!IN_FIREFOX && STILL, ...options });
      context.setDefaultTimeout(PATIENCE_MS);
      await test(await context.newPage());
    },
  });
}

Deno.test.afterAll(async () => await (await browser?.catch(() => undefined))?.close());

export interface FileServer extends AsyncDisposable {
  /** Ends in a slash. */
  url: string;
  /** The path of every request, in order. */
  requests: string[];
  close(): Promise<void>;
}

export interface FileServerOptions {
  /** The sub-path that the folder appears under, with a slash at both ends. */
  path?: string;
  headers?: Record<string, string>;
  /** Files by their name below `path`, which come before the folder's. It may be changed while the server runs. */
  files?: Record<string, string>;
}

export function serveFiles(folder: string, { path = "/", headers, files }: FileServerOptions = {}): FileServer {
  const requests: string[] = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname } = new URL(request.url);
    requests.push(pathname);
    const name = pathname.replace(/\/$/, "/index.html").slice(path.length);
    const body = pathname.startsWith(path)
      ? files?.[name] ?? await Deno.readFile(join(folder, name)).catch(() => undefined)
      : undefined;
    if (body === undefined) return new Response("Not found", { status: 404, headers });
    return new Response(body, { headers: { "content-type": TYPES[extname(name)] ?? "text/plain", ...headers } });
  });
  const close = () => server.shutdown();
  return { url: `http://127.0.0.1:${server.addr.port}${path}`, requests, close, [Symbol.asyncDispose]: close };
}

/** A folder that is removed when the test file ends. */
export function buildFolder(): string {
  const folder = Deno.makeTempDirSync({ prefix: "lambkin-build-" });
  addEventListener("unload", () => Deno.removeSync(folder, { recursive: true }));
  return folder;
}

let builds = Deno.env.get("LAMBKIN_TEST_BUILDS");

/** A folder that `build` fills once for a whole run of tests/run.ts, or else for this file. Tests only read it. */
export async function sharedBuild(name: string, build: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(builds ??= buildFolder(), name.replace(/\W/g, "-"));
  using lock = await Deno.open(`${folder}.lock`, { create: true, write: true });
  await lock.lock(true);
  if (!existsSync(`${folder}.done`)) {
    await build(folder);
    await Deno.writeTextFile(`${folder}.done`, "");
  }
  return folder;
}

/** Builds a module, by its path from the project's root, into `entry.js` in a shared folder. Its exports are kept. */
export function buildEntry(entry: string): Promise<string> {
  return sharedBuild(entry, async (outDir) => {
    const { bundle } = await import("../../web/build/bundle.ts");
    await bundle({ build: { outDir, rolldownOptions: { input: entry, output: { entryFileNames: "entry.js" } } } });
  });
}

/** A folder with dist/ as `deno task build package` leaves it, and report.txt with what that printed. */
export function builtPackage(): Promise<string> {
  return sharedBuild("package", async (folder) => {
    const { success, stdout } = await new Deno.Command(Deno.execPath(), {
      args: ["task", "-q", "build", "package", "--out", join(folder, "dist")],
      cwd: new URL("../..", import.meta.url),
      stderr: "inherit",
    }).output();
    if (!success) throw new Error("The package could not be built.");
    await Deno.writeFile(join(folder, "report.txt"), stdout);
  });
}

/** The playground's production build. */
export const builtPlayground = async (): Promise<string> => join(await builtPackage(), "dist/playground");

/** A name that is a string must be the whole name. */
export function button(scope: Page | Locator, name: string | RegExp): Locator {
  return scope.getByRole("button", { name, exact: typeof name === "string" });
}

/** All that the page's origin keeps, as text: a line for its web storage and cookies, then one for each record. */
export function stored(page: Page): Promise<string> {
  return page.evaluate(async () => {
    const done = <T>(request: IDBRequest<T>) =>
      new Promise<T>((resolve) => request.onsuccess = () => resolve(request.result));
    const texts = [JSON.stringify([{ ...sessionStorage }, { ...localStorage }]) + document.cookie];
    for (const { name } of await indexedDB.databases()) {
      const values = await done((await done(indexedDB.open(name!))).transaction("home").objectStore("home").getAll());
      texts.push(...values.map((value) => value.buffer ? new TextDecoder().decode(value) : JSON.stringify(value)));
    }
    return texts.join("\n");
  });
}
