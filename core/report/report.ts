/** One turn as a self-contained page, for somebody who has no Lambkin. */
import { LambkinError } from "../../memory/errors.ts";
import { clip, count, oneLine } from "../../memory/text.ts";
import type { Event, EventOf } from "../../memory/transcript/events.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { isWorking, startsStep } from "../../memory/transcript/steps.ts";
import { checkChart } from "../capabilities/chart/spec.ts";
import { chartSvg } from "../capabilities/chart/svg.ts";
import { factRedactor, type Sharer } from "../sharing.ts";
import { aside, escapeHtml, folded, list, markdown, page, table, verbatim } from "./html.ts";

const TITLE_CHARS = 140;
const VALUE_CHARS = 20_000;

/** `step` is the id of the event that starts the step. By default it is the last turn's or, with no turn, the last eval's. */
export async function reportHtml(sharer: Sharer, step?: number): Promise<string> {
  const { session, secrets } = sharer;
  const events = await stepOf(session, step);
  const redactFacts = await factRedactor(sharer) ?? ((text) => text);
  const scrub = (text: string) => redactFacts(secrets.scrub(text), events[0].at);
  const all = <Type extends Event["type"]>(type: Type) =>
    events.filter((event): event is EventOf<Type> => event.type === type);
  const question = scrub([...all("prompt"), ...all("steer")].map(({ text }) => text).join("\n")) || "Result";
  const author = [...new Set(all("reply").map(({ model }) => model))].join(", ");
  const when = new Date(events[0].at).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" });
  const [stop] = all("stop");
  const outcomes = all("outcome");

  // Code that was mended and run again often shows the same thing twice.
  const shown = new Set<string>();
  for (const event of all("show")) {
    shown.add(showHtml(event, JSON.parse(scrub(await session.blobs.get(event) ?? "null"))));
  }
  const code = all("eval").map(({ code }, index) =>
    (outcomes[index]?.status === "ok" ? "" : aside("This step failed:")) + verbatim(scrub(code))
  );
  const sources = (await sourcesOf(session, events[0].id, events.at(-1)!.id)).map(scrub);
  const remarks = [...new Set(outcomes.flatMap(({ notes = [] }) => notes))].map(scrub);
  const isFollowUp = session.hasEarlier || session.path.some(({ type, id }) => type === "eval" && id < events[0].id);
  const earlier = isFollowUp ? aside("The code may also use what earlier steps of its session read or defined.") : "";

  return page(
    oneLine(question, TITLE_CHARS),
    [
      `<h1${question.length > TITLE_CHARS ? ' class="long"' : ""}>${escapeHtml(question)}</h1>`,
      aside(author ? `${when}. Answered by ${author}, with Lambkin.` : `${when}. Made with Lambkin.`),
      stop && stop.reason !== "answered" && "<p><strong>This work stopped before it had an answer.</strong></p>",
      stop
        ? markdown(scrub(stop.what ?? stop.text))
        : outcomes[0].text !== "undefined" && verbatim(scrub(outcomes[0].text)),
      ...shown,
      code.length && folded(`Code (${count(code.length, "step")})`, code.join("\n") + earlier),
      (sources.length || earlier) && folded(`What was read (${sources.length})`, list(sources) + earlier),
      remarks.length && folded(`Remarks on the reading (${remarks.length})`, list(remarks)),
    ].filter(Boolean).join("\n"),
  );
}

async function stepOf(session: Session, id: number | undefined): Promise<Event[]> {
  const isWanted = (event: Event) => id === undefined ? event.type === "prompt" : event.id === id;
  await session.loadUntil((path) => path.some(isWanted));
  const { path } = session;
  const start = path.findLastIndex(path.some(isWanted) || id !== undefined ? isWanted : startsStep);
  if (start < 0) throw new LambkinError("not_found", "There is nothing to report yet. Ask something first.");
  const end = path.findIndex((event, index) => index > start && startsStep(event));
  const events = path.slice(start, end < 0 ? undefined : end);
  const hasEnded = events.some(({ type }) => type === "stop" || type === "outcome") && !isWorking(events);
  if (!hasEnded) throw new LambkinError("not_found", "That work has not ended, so there is nothing to report yet.");
  return events;
}

function showHtml({ view }: EventOf<"show">, value: unknown): string {
  if (view === "chart") return `<figure>${chartSvg(checkChart(value))}</figure>`;
  if (view === "table") return table(value as Record<string, unknown>[]);
  return typeof value === "string" ? markdown(value) : verbatim(clip(JSON.stringify(value, null, 2), VALUE_CHARS));
}

/** What was read with success. A summary has a file's short name, which keeps the user's folders out of the page. */
async function sourcesOf(session: Session, first: number, last: number): Promise<string[]> {
  const sources = new Set<string>();
  const open = new Map<number, string>();
  // The session's `path` has only the first reads of an eval.
  for await (const batch of session.events(first)) {
    for (const event of batch) {
      if (event.id > last) return [...sources].sort();
      if (event.type === "eval") open.clear();
      if (event.type === "call" && event.risk === "read" && event.access && !/^fs\.(list|stat)$/.test(event.name)) {
        open.set(event.n, event.summary);
      }
      if (event.type === "return" && !event.error && open.has(event.n)) sources.add(open.get(event.n)!);
    }
  }
  return [...sources].sort();
}
