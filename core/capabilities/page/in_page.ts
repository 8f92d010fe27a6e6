/**
 * The code that runs inside a page. The element calls it directly, and Deno sends it to Chromium as text, so each
 * maker may name nothing outside itself but its parameters and the browser's globals.
 */
import type { Failure } from "../../../memory/errors.ts";
import { createControls } from "./controls.ts";
import { createHands } from "./hands.ts";
import { createScanner } from "./scan.ts";
import { createSight } from "./sight.ts";

const MAKERS = { createSight, createControls, createScanner, createHands };

/** A control, as the user is asked about it. */
export interface Target {
  url: string;
  role: string;
  name: string;
  /** The other site that acting on it would lead to. */
  lead?: { url: string; method: string };
}

export interface Act {
  /** A ref, a control's name, or a CSS selector. */
  target: string;
  /** Without it, a click. */
  text?: string;
  enter?: boolean;
}

export type Commands = ReturnType<typeof assemble>["commands"];
/** `refs` is the last ref given out. It goes on from page to page, so that an old ref never names a new control. */
export type Request = { command: keyof Commands; input: unknown; refs: number };
export type Reply = { value?: unknown; failure?: Failure; refs: number };

function assemble(makers: typeof MAKERS) {
  const elements = new Map<string, WeakRef<Element>>(), known = new WeakMap<Element, { ref: string; name: string }>();
  const sight = makers.createSight(), controls = makers.createControls(sight);
  const scanner = makers.createScanner(sight, controls, refOf), hands = makers.createHands(controls, fail);
  const birth = String(Math.random()), observer = new MutationObserver(() => changes++);
  let refs = 0, changes = 0;

  function fail(code: string, message: string): never {
    throw { failure: { code, message } };
  }

  /** Frameworks use one element again for something else. It is then another control, unless only a count changed. */
  const isSame = (a: string, b: string) => a.replace(/\(\d+\)/g, "") === b.replace(/\(\d+\)/g, "");

  function refOf(element: Element, name: string): string {
    const old = known.get(element);
    if (old && isSame(old.name, name)) return old.ref;
    const ref = `e${++refs}`;
    known.set(element, { ref, name });
    elements.set(ref, new WeakRef(element));
    return ref;
  }

  function scan(options?: { urls?: boolean }) {
    const scanned = scanner.scan(options);
    for (const root of new Set(scanned.seen.map((element) => element.getRootNode()))) {
      observer.observe(root, { subtree: true, childList: true, characterData: true });
    }
    return scanned;
  }

  function matching(all: Element[], selector: string): Element[] {
    try {
      return all.filter((element) => element.matches(selector));
    } catch {
      return [];
    }
  }

  function byRef(ref: string): Element {
    const element = elements.get(ref)?.deref(), last = element && known.get(element)!;
    if (!element || !sight.isShown(element) || last!.ref !== ref || !isSame(last!.name, controls.nameOf(element))) {
      fail("stale_ref", `${ref} is stale: it is not on the page now. Call page.scan() for fresh refs.`);
    }
    return element;
  }

  function byName({ target, text }: Act): Element {
    const { found, seen } = scan(), wanted = sight.tidy(target).toLowerCase();
    const able = text === undefined ? found : found.filter(controls.takesText);
    const nameOf = (element: Element) => known.get(element)!.name.toLowerCase();
    const words = (name: string) => ` ${name.replace(/[^\p{L}\d]+/gu, " ").trim()} `;
    const fitting = [
      () => able.filter((element) => nameOf(element) === wanted),
      () => /[#.[>:]/.test(target) ? matching(seen, target) : [],
      () => able.filter((element) => words(wanted).trim() && words(nameOf(element)).includes(words(wanted))),
      () => matching(able, target),
    ].values().map((search) => search()).find(({ length }) => length);
    if (!fitting) {
      fail("no_target", `No visible control is called ${JSON.stringify(target)}. page.scan() shows what there is.`);
    }
    // A wrapper has the name of the control in it.
    const matches = fitting.filter((one, index) => !fitting[index + 1] || !sight.holds(one, fitting[index + 1]));
    // A pager often has the same link above and below.
    const href = (element: Element) =>
      /^[^#]+$/.test(element.getAttribute("href") ?? "") && !element.matches('[href^="javascript:"]') &&
      element.getAttribute("href");
    if (matches.length === 1 || href(matches[0]) && matches.every((one) => href(one) === href(matches[0]))) {
      return matches[0];
    }
    const some = matches.slice(0, 6).map((one) => `${refOf(one, controls.nameOf(one))} ${controls.nameOf(one)}`);
    fail(
      "ambiguous",
      `${JSON.stringify(target)} fits ${matches.length} controls (${some.join(", ")}). Use a ref or a CSS selector.`,
    );
  }

  function locate(act: Act): [HTMLInputElement, Target] {
    const ref = /^\[?(e\d+)(?:\]|$| .*\]$)/.exec(act.target)?.[1], element = ref ? byRef(ref) : byName(act);
    const role = controls.roleOf(element) ?? element.localName, name = controls.nameOf(element);
    const it = `The ${role} ${JSON.stringify(name)}`, typing = act.text !== undefined;
    if (controls.isDisabled(element)) fail("disabled", `${it} is disabled.`);
    if (sight.coverTest()(element)) fail("covered", `${it} is covered by something. page.scan() shows what.`);
    if (typing && !controls.takesText(element)) fail("bad_argument", `${it} takes no text. Use page.click.`);
    if (!typing && role === "select") fail("bad_argument", `${it} is set with page.type(ref, choice).`);
    const lead = typing && !act.enter ? undefined : hands.leadOf(element, typing);
    return [element as HTMLInputElement, { url: location.href, role, name, lead }];
  }

  const commands = {
    snapshot: (options: { urls?: boolean }) => ({ ...scan(options).snapshot, birth }),
    /** `mark` differs when the page has changed. */
    pulse() {
      const moving = document.getAnimations().some(({ playState, effect }) =>
        playState === "running" && effect?.getComputedTiming().endTime !== Infinity
      );
      const busy = document.readyState === "loading" ||
        [...document.querySelectorAll('[aria-busy="true"]')].some(sight.isShown);
      return { url: location.href, mark: `${birth} ${moving ? ++changes : changes}`, busy };
    },
    tables({ selector = "table, [role=table], [role=grid], [role=treegrid]" }: { selector?: string }) {
      return matching(scan().seen, selector).map(scanner.grid);
    },
    locate: (act: Act) => locate(act)[1],
    /** Only on what the user was asked about. `conceal` keeps the text out of later scans. */
    async act({ approved, conceal, ...act }: Act & { approved: Target; conceal: boolean }) {
      const [element, { url, name, lead }] = locate(act);
      if (
        new URL(url).origin !== new URL(approved.url).origin || !isSame(name, approved.name) ||
        lead?.url !== approved.lead?.url
      ) {
        fail("stale_ref", "The page changed before the action, so nothing was done. Call page.scan().");
      }
      if (conceal) controls.concealed.add(element);
      if (act.text === undefined) return hands.click(element);
      hands.type(element, act.text);
      if (!act.enter) return;
      // The page's state follows the text a moment later.
      await new Promise((resolve) => setTimeout(resolve, 30));
      hands.enter(element);
    },
  };

  async function answer({ command, input, refs: given }: Request): Promise<Reply> {
    refs = Math.max(refs, given);
    try {
      return { value: await commands[command](input as never), refs };
    } catch (error) {
      const { failure } = error as Reply;
      if (failure) return { failure, refs };
      throw error;
    }
  }
  return { commands, answer };
}

/** For the page that this runs in. */
export const answerHere = (): (request: Request) => Promise<Reply> => assemble(MAKERS).answer;

/** An expression that gives the same reply in another page. The first one there sets things up. */
export function expressionOf(request: Request): string {
  const makers = Object.entries(MAKERS).map(([name, make]) => `${name}: ${make}`);
  const answer = `globalThis[Symbol.for("lambkin.page")] ??= (${assemble})({${makers}}).answer`;
  return `(${answer})(${JSON.stringify(request)})`;
}
