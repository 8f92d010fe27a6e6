import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

const NEAR_END_PX = 48;
const MARGIN_PX = 16;
/** Scrolling goes on by itself for a while after a gesture. */
const GESTURE_MS = 1000;
/** A turn ends in its answer, but a report or a file is read from its top. */
const READ_FROM_TOP = "article.direct, .from-top";

/** Keeps what is newest in view, until the reader scrolls away or starts to work with something. */
export function useFollow(ref: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const box = ref.current!;
    const seen = new WeakSet<Element>();
    let following = true;
    let top = 0;
    let gestureAt = -Infinity;
    let newest: HTMLElement | undefined;

    box.onwheel =
      box.onkeydown =
      box.onpointerdown =
      box.ontouchmove =
        () => {
          gestureAt = performance.now();
        };
    box.onscroll = () => {
      // The browser also scrolls by itself, when content shrinks. That says nothing of what the reader wants.
      const byReader = performance.now() - gestureAt < GESTURE_MS || box.matches(":active");
      if (!byReader || Math.abs(box.scrollTop - top) < 2) return;
      gestureAt = performance.now();
      top = box.scrollTop;
      following = box.scrollHeight - top - box.clientHeight < NEAR_END_PX && !newest?.matches(READ_FROM_TOP);
    };
    box.onclick = ({ target }) => {
      if ((target as Element).closest("summary, figure, .earlier, .from-top, .run-form")) following = false;
    };

    const observer = new ResizeObserver(() => {
      const last = (selector: string) => [...box.querySelectorAll<HTMLElement>(selector)].slice(-1);
      const [question] = last(".question");
      const candidates = [...last("article"), ...last(".from-top"), ...last(".question")];
      const fresh = candidates.filter((element) => !seen.has(element));
      for (const element of fresh) seen.add(element);
      const now = question ?? fresh.at(-1) ?? (newest?.isConnected ? newest : candidates[0]);
      following ||= now !== newest;
      newest = now;
      if (!following || !now) return;
      // Cards that stand below it must not push it out of view.
      const end = now.matches(".question") || box.querySelector(".from-top")
        ? now
        : box.firstElementChild as HTMLElement;
      const working = now.nextElementSibling?.matches("[aria-busy]") ? now.nextElementSibling as HTMLElement : end;
      box.scrollTop = now.matches(READ_FROM_TOP)
        ? now.offsetTop - MARGIN_PX
        : Math.max(bottomOf(end), bottomOf(working)) + 2 * MARGIN_PX - box.clientHeight;
      top = box.scrollTop;
    });
    for (const element of [box, box.firstElementChild!]) observer.observe(element);
    return () => observer.disconnect();
  }, []);
}

const bottomOf = (element: HTMLElement): number => element.offsetTop + element.offsetHeight;
