import type { Controls } from "./controls.ts";
import type { Refs } from "./refs.ts";
import type { Visibility } from "./visibility.ts";

interface Parts {
  visibility: Visibility;
  controls: Controls;
  refs: Refs;
  scan(): { found: Element[]; seen: Element[] };
  fail(code: string, message: string): never;
}

/** Finds the one control that a ref, a name or a CSS selector stands for. */
export function createFinder({ visibility, controls, refs, scan, fail }: Parts) {
  const SUGGESTED = 6;

  /** What is no selector matches nothing. */
  function matching(all: Element[], selector: string): Element[] {
    try {
      return all.filter((element) => element.matches(selector));
    } catch {
      return [];
    }
  }

  function byRef(ref: string): Element {
    const element = refs.elementOf(ref);
    if (element && visibility.isShown(element) && refs.isSame(refs.nameOf(element), controls.nameOf(element))) {
      return element;
    }
    return fail("stale_ref", `${ref} is stale: it is not on the page now. Call page.scan() for fresh refs.`);
  }

  /** What the first search finds that finds any: the whole name, a clear selector, some of its words, a tag. */
  function fitting(target: string, typing: boolean): Element[] {
    const { found, seen } = scan();
    const wanted = visibility.tidy(target).toLowerCase();
    const able = typing ? found.filter(controls.takesText) : found;
    const nameOf = (element: Element) => refs.nameOf(element).toLowerCase();
    const words = (name: string) => ` ${name.replace(/[^\p{L}\d]+/gu, " ").trim()} `;
    const searches = [
      () => able.filter((element) => nameOf(element) === wanted),
      () => /[#.[>:]/.test(target) ? matching(seen, target) : [],
      () => able.filter((element) => words(wanted).trim() && words(nameOf(element)).includes(words(wanted))),
      () => matching(able, target),
    ];
    return searches.values().map((search) => search()).find(({ length }) => length) ?? [];
  }

  /** A pager often has the same link above and below. */
  function leadToOnePlace(links: Element[]): boolean {
    const [first, ...others] = links.map((link) => link.getAttribute("href") ?? "");
    return /^(?!javascript:)[^#]+$/.test(first) && others.every((href) => href === first);
  }

  function byName(target: string, typing: boolean): Element {
    const all = fitting(target, typing);
    const quoted = JSON.stringify(target);
    if (!all.length) fail("no_target", `No visible control is called ${quoted}. page.scan() shows what there is.`);
    // A wrapper has the name of the control in it.
    const matches = all.filter((one, index) => !all[index + 1] || !visibility.holds(one, all[index + 1]));
    if (matches.length === 1 || leadToOnePlace(matches)) return matches[0];
    const describe = (one: Element) => `${refs.refOf(one, controls.nameOf(one))} ${controls.nameOf(one)}`;
    const some = matches.slice(0, SUGGESTED).map(describe).join(", ");
    return fail("ambiguous", `${quoted} fits ${matches.length} controls (${some}). Use a ref or a CSS selector.`);
  }

  /** A ref may be given as a scan shows it: `[e7 button: Save]`. */
  function find(target: string, typing: boolean): Element {
    const ref = /^\[?(e\d+)(?:\]|$| .*\]$)/.exec(target)?.[1];
    return ref ? byRef(ref) : byName(target, typing);
  }

  return { find, matching };
}
