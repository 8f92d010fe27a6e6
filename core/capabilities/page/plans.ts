/** What each of `page.*` does. */
import { failureOf, LambkinError } from "../../../memory/errors.ts";
import { badArgument, optionsArgument, textArgument } from "../arguments.ts";
import type { Access, Action, Call } from "../../capability.ts";
import { hostOf } from "../../grants/hosts.ts";
import { count, oneLine } from "../../../memory/text.ts";
import type { Drive } from "./driver.ts";
import type { Act, Target } from "./in_page.ts";
import { intentOf } from "./intent.ts";
import { outline } from "./outline.ts";
import { pause, Tab } from "./tab.ts";

export type PageName = "open" | "scan" | "click" | "type" | "table" | "wait" | "screenshot" | "eval";
export type Plans = Record<PageName, (args: unknown[], call: Call) => Action | Promise<Action>>;

/** A page that filters as you type often waits for the typing to end. */
const CALM_MS = { click: 250, type: 550, eval: 50 };
/** How long a control that is asked for by name has to appear, and the time between two looks. */
const APPEAR_MS = 2000;
const LOOK_MS = 200;
const WAIT_SECONDS = 30;
/** Of a text that is typed, the summary shows this much, and the preview the rest. */
const SUMMARY_CHARS = 60;

/** `home` is the origin that needs no grant. */
export function createPlans(drive: Drive, home: string | undefined): Plans {
  const tab = new Tab(drive);
  return {
    open: ([url], call) => planOpen(tab, call, textArgument(url, "The URL"), home),
    scan: ([options], call) => planScan(tab, call, options),
    click: ([target], call) => planAct(tab, call, { target: targetOf(target) }),
    type([target, text, options], call) {
      if (typeof text !== "string" && typeof text !== "number") {
        throw badArgument("page.type takes a ref or a name, then the text.");
      }
      const { enter } = optionsArgument(options, "page.type", ["enter"]);
      return planAct(tab, call, { target: targetOf(target), text: String(text), enter: Boolean(enter) });
    },
    table: ([which], call) => planTable(tab, call, which),
    wait: ([text, options], call) => planWait(tab, call, textArgument(text, "The text to wait for"), options),
    screenshot: (args, call) => planScreenshot(tab, call, args),
    eval: ([code], call) => planEval(tab, call, textArgument(code, "The code")),
  };
}

async function planOpen(tab: Tab, call: Call, text: string, home: string | undefined): Promise<Action> {
  const base = URL.canParse(text) ? undefined : await tab.use(call, () => tab.url()).catch(() => undefined);
  const url = URL.parse(text, base);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw badArgument(`page.open takes an http or https URL, not ${oneLine(text, 80)}.`);
  }
  const cleared = { url: url.href, method: "GET" };
  const intent = intentOf(cleared);
  const open = async () => {
    await tab.act(() => tab.open(url.href), { cleared, calmMs: CALM_MS.click });
    return outline(await tab.snapshot());
  };
  return { ...intent, access: url.origin === home ? [] : intent.access, run: () => tab.use(call, open) };
}

function planScan(tab: Tab, call: Call, given: unknown): Action {
  const known = ["find", "from", "chars", "urls"];
  const { find, from, chars, urls } = optionsArgument(
    typeof given === "string" ? { find: given } : given,
    "page.scan",
    known,
  );
  const view = {
    find: find == null ? undefined : textArgument(find, "find"),
    from: numberArgument(from, "from", 1, 1e9),
    chars: numberArgument(chars, "chars", 1000, 1e8),
  };
  const scan = async () => outline(await tab.snapshot({ urls: Boolean(urls) }), view);
  return { summary: "scan the page", run: () => tab.use(call, scan) };
}

async function planAct(tab: Tab, call: Call, act: Act): Promise<Action> {
  const approved = await tab.use(call, () => locate(tab, act));
  const { url, role, name, lead } = approved;
  const access = actingOn(url);
  const { text: given = "" } = act;
  // As a body that is neither JSON nor a form, so that a secret arrives as it is.
  const text = act.text &&
    call.secrets.reveal({ url, headers: [], body: `=${given}` }).body!.slice(1) as string;
  const conceal = text !== act.text;
  const isPassword = role === "password";
  const shown = isPassword && !conceal ? "a password" : JSON.stringify(oneLine(given, SUMMARY_CHARS));
  const verb = text === undefined ? "click" : `type ${shown}${act.enter ? " and Enter" : ""} in`;
  const calmMs = text === undefined || isPassword ? CALM_MS.click : CALM_MS.type;
  const perform = async () => {
    const before = await tab.snapshot();
    await tab.act(() => tab.send("act", { ...act, text, approved, conceal }), { cleared: lead, calmMs });
    return await tab.since(before);
  };
  return {
    summary: `${verb} the ${role} ${JSON.stringify(name)} on ${url}${lead ? `, which leads to ${lead.url}` : ""}`,
    access: [access, ...lead ? intentOf(lead).access : []],
    preview: () => !isPassword && given.length > SUMMARY_CHARS ? given : "",
    run: () => tab.use(call, perform),
  };
}

async function locate(tab: Tab, act: Act): Promise<Target> {
  const deadline = performance.now() + APPEAR_MS;
  while (true) {
    try {
      return await tab.read("locate", act);
    } catch (error) {
      if (failureOf(error).code !== "no_target" || performance.now() > deadline) throw error;
    }
    await pause(LOOK_MS);
  }
}

function planScreenshot(tab: Tab, call: Call, [options]: unknown[]): Action {
  if (options != null) throw badArgument("page.screenshot takes nothing. To save it, pass its bytes to fs.write.");
  async function run(): Promise<Uint8Array> {
    const [bytes, url] = await tab.use(call, async () => [await tab.screenshot(), await tab.url()] as const);
    const { toPicture } = await import("../fs/picture.ts");
    await call.look(oneLine(call.secrets.scrub(url), 200), await toPicture(bytes));
    return bytes;
  }
  return { summary: "take a screenshot of the page", run };
}

function planTable(tab: Tab, call: Call, which: unknown): Action {
  const selector = which == null || typeof which === "number" ? undefined : textArgument(which, "The selector");
  const read = async () => {
    const tables = await tab.read("tables", { selector });
    const table = typeof which === "number"
      ? tables[which]
      : tables.toSorted((a, b) => b.rows.length - a.rows.length)[0];
    if (!table) {
      const shown = count(tables.length, "table") + (selector ? ` for ${selector}` : "");
      throw new LambkinError("no_target", `There is no such table. The page shows ${shown}.`);
    }
    const names = distinctNames(table.header);
    return table.rows.map((row) => Object.fromEntries(names.map((name, index) => [name, row[index]])));
  };
  return { summary: "read a table of the page", run: () => tab.use(call, read) };
}

function distinctNames(header: string[]): string[] {
  const names = new Set<string>();
  for (const [index, heading] of header.entries()) {
    let name = heading || `column${index + 1}`;
    while (names.has(name)) name += `_${index + 1}`;
    names.add(name);
  }
  return [...names];
}

function planWait(tab: Tab, call: Call, text: string, options: unknown): Action {
  const { timeoutSeconds } = optionsArgument(options, "page.wait", ["timeoutSeconds"]);
  const seconds = numberArgument(timeoutSeconds, "timeoutSeconds", 0, 1e6) ?? WAIT_SECONDS;
  const wanted = text.toLowerCase().replace(/\s+/g, " ");
  const quoted = JSON.stringify(text);
  const watch = async () => {
    const deadline = performance.now() + seconds * 1000;
    while (true) {
      const snapshot = await tab.snapshot();
      if (snapshot.lines.some((line) => line.text.toLowerCase().includes(wanted))) return outline(snapshot);
      if (performance.now() >= deadline) break;
      await pause(LOOK_MS);
    }
    throw new LambkinError("page_timeout", `${quoted} did not appear in ${seconds} s ({ timeoutSeconds }).`);
  };
  return { summary: `wait for ${quoted} on the page`, run: () => tab.use(call, () => tab.act(watch, { calmMs: 0 })) };
}

async function planEval(tab: Tab, call: Call, code: string): Promise<Action> {
  const url = await tab.use(call, () => tab.url());
  const access = actingOn(url);
  const evaluate = async () => {
    if (actingOn(await tab.url()).resource !== access.resource) {
      throw new LambkinError("stale_ref", "The page went to another site meanwhile, so the code did not run.");
    }
    return await tab.act(() => tab.evaluate(code), { calmMs: CALM_MS.eval });
  };
  const summary = `run code in ${url}: ${oneLine(code, 80)}`;
  return { summary, access: [access], preview: () => code, run: () => tab.use(call, evaluate) };
}

function targetOf(given: unknown): string {
  return typeof given === "number" ? `e${given}` : textArgument(given, "The ref or name");
}

function numberArgument(value: unknown, what: string, min: number, max: number): number | undefined {
  if (value == null) return undefined;
  if (typeof value === "number" && value >= min && value <= max) return value;
  throw badArgument(`${what} is a number from ${min} to ${max}.`);
}

function actingOn(url: string): Access {
  if (/^https?:/.test(url)) return { kind: "page", resource: hostOf(new URL(url)) };
  throw new LambkinError("no_page", "No web page is open. Call page.open(url) first.");
}
