import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { wordsOf } from "../../memory/search.ts";
import { useLoad } from "../ui/hooks.ts";
import { fill } from "../ui/labels.ts";
import { tell } from "./events.ts";
import type { Found } from "./site.ts";
import type { Visit } from "./visit.ts";

const HITS = 10;
const EXCERPT_CHARS = 170;
const LEAD_CHARS = 50;
const SETTLED_MS = 800;

interface Props {
  visit: Visit;
  /** Shown while the box is empty. */
  starters: ComponentChildren;
  /** Shown below the results. */
  children?: ComponentChildren;
}

/** The search box and its passages. */
export function Search({ visit, starters, children }: Props): VNode {
  const { site, labels, tab } = visit;
  const { query = "" } = tab.state;
  const asked = site && query.trim();
  const { value: found, error } = useLoad(async () => {
    try {
      return asked ? await site.search(asked, HITS) : undefined;
    } catch (error) {
      throw new Error(visit.report(error));
    }
  }, [site, asked]);
  useEffect(() => {
    if (!found) return;
    const settled = () => tell(visit.element, "lambkin-search", { query, urls: found.hits.map(({ url }) => url) });
    const timer = setTimeout(settled, SETTLED_MS);
    return () => clearTimeout(timer);
  }, [found]);

  function move(event: KeyboardEvent): void {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by || event.isComposing) return;
    const stops = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>("input, .results a")];
    stops[stops.indexOf(event.target as HTMLElement) + by]?.focus();
    event.preventDefault();
  }

  const count = found?.hits.length ? fill(labels.found, found.hits.length) : labels.nothingFound;
  return (
    <div class="inside" onKeyDown={move}>
      {site && (
        <form class="search" role="search" onSubmit={(event) => event.preventDefault()}>
          <input
            part="input"
            type="search"
            placeholder={labels.searchPlaceholder}
            aria-label={labels.search}
            value={query}
            onInput={({ currentTarget }) => visit.show("search", { query: currentTarget.value })}
          />
        </form>
      )}
      <div class="body">
        {!asked && starters}
        {error && <p class="error fault" part="error" role="alert">{error}</p>}
        <small class="count" part="status" role="status">
          {asked && !error && (found ? count : labels.loading)}
        </small>
        {asked && found && found.hits.length > 0 && <Hits visit={visit} found={found} />}
        {children}
      </div>
    </div>
  );
}

export function Hits({ visit, found }: { visit: Visit; found: Found }): VNode {
  return (
    <ol class="results" part="results">
      {found.hits.map(({ url, title, text }) => (
        <li key={url + title} dir="auto">
          <a part="hit" href={url} onClick={visit.navigation.closeIfFullScreen}>
            <strong>{title}</strong>
            <p>{excerpt(text, found.words)}</p>
          </a>
        </li>
      ))}
    </ol>
  );
}

/** The stretch of a passage around its first match, with the matches marked. */
function excerpt(text: string, words: string[]): ComponentChildren {
  const segments = new Intl.Segmenter(undefined, { granularity: "word" }).segment(text);
  const isMatch = (segment: string) => wordsOf(segment).some((word) => words.includes(word));
  const pieces = Array.from(segments, ({ segment, index }) => ({ segment, index, matches: isMatch(segment) }));
  const first = pieces.find(({ matches }) => matches)?.index ?? 0;
  const from = first < EXCERPT_CHARS - LEAD_CHARS ? 0 : Math.min(first - LEAD_CHARS, text.length - EXCERPT_CHARS);
  const start = from > 0 ? Math.min(first, text.indexOf(" ", from) + 1 || from) : 0;
  return [
    start > 0 && "…",
    pieces.filter(({ index }) => index >= start && index < start + EXCERPT_CHARS)
      .map(({ segment, matches, index }) => matches ? <mark key={index}>{segment}</mark> : segment),
    start + EXCERPT_CHARS < text.length && "…",
  ];
}
