import type { ComponentChildren, VNode } from "preact";
import { useCallback } from "preact/hooks";
import { useLoad } from "../ui/hooks.ts";
import { LinkContext } from "../ui/markdown.tsx";
import { pageKey } from "./pages.ts";
import type { Visit } from "./visit.ts";

/**
 * A model makes addresses up. So a link into the site is one only if the site lists that page, or if a snippet's result
 * or the owner's instructions gave its path. It opens in this tab; a link to anywhere else opens in a new one.
 */
export function SiteLinks({ visit, children }: { visit: Visit; children: ComponentChildren }): VNode {
  const { site, settings: { instructions } } = visit;
  const { value: listed } = useLoad(async () => {
    const pages = await site?.pages() ?? [];
    return new Map(pages.map(({ url }) => [pageKey(url), url.replace(/#.*/, "")]));
  }, [site]);

  const resolve = useCallback(({ href, origin, pathname, search, hash }: URL) => {
    const page = listed?.get(pageKey(href));
    if (page) return { href: search ? href : page + hash, onClick: visit.navigation.closeIfFullScreen };
    const [first = location.href] = listed?.values() ?? [];
    if (origin !== location.origin && origin !== new URL(first).origin) return { href, target: "_blank" };
    if (!site || pathsGiven(visit).includes(pathname)) return { href, onClick: visit.navigation.closeIfFullScreen };
  }, [listed, instructions]);

  return <LinkContext.Provider value={resolve}>{children}</LinkContext.Provider>;
}

function pathsGiven({ chat, aside, settings, askedPages }: Visit): string[] {
  const events = [chat, aside?.runtime].flatMap((runtime) => runtime?.session.path ?? []);
  const results = events.flatMap((event) => event.type === "outcome" && event.status === "ok" ? [event.text] : []);
  const pages = [...new Set([location.href, ...askedPages?.all() ?? []])];
  const words = [settings.instructions, ...pages, ...results].join(" ").split(/[\s"'`<>()\\]+/);
  return words.filter((word) => word.includes("/"))
    .flatMap((word) => pages.flatMap((page) => URL.parse(word.replace(/[.,;]$/, ""), page)?.pathname ?? []));
}
