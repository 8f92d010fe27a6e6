import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

const NEAR_END_PX = 48, MARGIN_PX = 16;
/** A turn ends in its answer, but a report or a file is read from its top. */
const READ_FROM_TOP = "article.direct:last-of-type, .from-top";

/** Keeps what is newest in view, until the reader scrolls away or starts to work with something. */
export function useFollow(ref: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const box = ref.current!;
    let following = true, top = 0, newest: HTMLElement | undefined;
    box.onscroll = () => {
      if (Math.abs(box.scrollTop - top) < 2) return;
      top = box.scrollTop;
      following = box.scrollHeight - top - box.clientHeight < NEAR_END_PX && !newest?.matches(READ_FROM_TOP);
    };
    box.onclick = ({ target }) => {
      if ((target as Element).closest("summary, figure, .earlier")) following = false;
    };
    const observer = new ResizeObserver(() => {
      const last = (selector: string) => [...box.querySelectorAll<HTMLElement>(selector)].at(-1);
      const now = last(".question") ?? last("article, .from-top");
      following ||= now !== newest;
      newest = now;
      if (!following || !now) return;
      box.scrollTop = now.matches(READ_FROM_TOP) ? now.offsetTop - MARGIN_PX : box.scrollHeight;
      top = box.scrollTop;
    });
    for (const element of [box, box.firstElementChild!]) observer.observe(element);
    return () => observer.disconnect();
  }, []);
}
