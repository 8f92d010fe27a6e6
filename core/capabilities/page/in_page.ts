/**
 * The code that runs inside a page. The element calls it directly, and Deno sends it to Chromium as text, so each
 * maker may name nothing outside itself but its parameters and the browser's globals.
 */
import type { Failure } from "../../../memory/errors.ts";
import { createControls } from "./controls.ts";
import { createFinder } from "./finder.ts";
import { createGrids } from "./grid.ts";
import { createActions } from "./actions.ts";
import { createRefs } from "./refs.ts";
import { createScanner } from "./scan.ts";
import { createVisibility } from "./visibility.ts";

const MAKERS = {
  createVisibility,
  createControls,
  createRefs,
  createScanner,
  createGrids,
  createFinder,
  createActions,
};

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
  const visibility = makers.createVisibility();
  const controls = makers.createControls(visibility);
  const refs = makers.createRefs();
  const scanner = makers.createScanner(visibility, controls, refs);
  const grids = makers.createGrids(visibility, controls);
  const actions = makers.createActions(controls, fail);
  const finder = makers.createFinder({ visibility, controls, refs, scan, fail });
  /** Tells this document from the next. */
  const birth = String(Math.random());
  const observer = new MutationObserver(() => changes++);
  /** The page's state follows typed text a moment later. */
  const BEFORE_ENTER_MS = 30;
  let changes = 0;

  function fail(code: string, message: string): never {
    throw { failure: { code, message } };
  }

  /** Also watches each root that it has seen, for `pulse`. */
  function scan(options?: { urls?: boolean }) {
    const scanned = scanner.scan(options);
    for (const root of new Set(scanned.seen.map((element) => element.getRootNode()))) {
      observer.observe(root, { subtree: true, childList: true, characterData: true });
    }
    return scanned;
  }

  function locate(act: Act): [HTMLInputElement, Target] {
    const typing = act.text !== undefined;
    const element = finder.find(act.target, typing);
    const role = controls.roleOf(element) ?? element.localName;
    const name = controls.nameOf(element);
    const it = `The ${role} ${JSON.stringify(name)}`;
    if (controls.isDisabled(element)) fail("disabled", `${it} is disabled.`);
    if (visibility.coverTest()(element)) fail("covered", `${it} is covered by something. page.scan() shows what.`);
    if (typing && !controls.takesText(element)) fail("bad_argument", `${it} takes no text. Use page.click.`);
    if (!typing && role === "select") fail("bad_argument", `${it} is set with page.type(ref, choice).`);
    const lead = typing && !act.enter ? undefined : actions.leadOf(element, typing);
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
        [...document.querySelectorAll('[aria-busy="true"]')].some(visibility.isShown);
      if (moving) changes++;
      return { url: location.href, mark: `${birth} ${changes}`, busy };
    },
    tables({ selector = grids.TABLE }: { selector?: string }) {
      return finder.matching(scan().seen, selector).map(grids.read);
    },
    locate: (act: Act) => locate(act)[1],
    /** Only on what the user was asked about. `conceal` keeps the text out of later scans and screenshots. */
    async act({ approved, conceal, ...act }: Act & { approved: Target; conceal: boolean }) {
      const [element, { url, name, lead }] = locate(act);
      const asApproved = new URL(url).origin === new URL(approved.url).origin && refs.isSame(name, approved.name) &&
        lead?.url === approved.lead?.url;
      if (!asApproved) fail("stale_ref", "The page changed before the action, so nothing was done. Call page.scan().");
      if (conceal) {
        controls.concealed.add(element);
        (element as HTMLElement).style.setProperty("-webkit-text-security", "disc");
      }
      if (act.text === undefined) return actions.click(element);
      actions.type(element, act.text);
      if (!act.enter) return;
      await new Promise((resolve) => setTimeout(resolve, BEFORE_ENTER_MS));
      actions.enter(element);
    },
  };

  async function answer({ command, input, refs: given }: Request): Promise<Reply> {
    const { counter } = refs;
    counter.last = Math.max(counter.last, given);
    try {
      return { value: await commands[command](input as never), refs: counter.last };
    } catch (error) {
      const { failure } = error as Reply;
      if (failure) return { failure, refs: counter.last };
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
