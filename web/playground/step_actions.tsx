import type { VNode } from "preact";
import type { Event } from "../../memory/transcript/events.ts";
import { isWorking, startsStep } from "../../memory/transcript/steps.ts";
import { unfinishedOf } from "../../memory/transcript/unfinished.ts";
import { download } from "../ui/download.ts";
import { useLoad, useWatch } from "../ui/hooks.ts";
import { Action, Confirm, size } from "./controls.tsx";
import { downloadFile, listFiles } from "./files.ts";
import { Icon } from "./icon.tsx";
import type { PanelProps } from "./playground.ts";
import { freeName } from "./sessions.ts";
import { undoLast } from "./undo.tsx";
import { resume } from "./unfinished.tsx";

const OFFERED_FILES = 8;

/** The foot of a finished step: the files that it wrote, and time travel. */
export function StepActions({ playground, runtime, events }: PanelProps & { events: Event[] }): VNode {
  useWatch(playground);
  const { path, name } = runtime.session;
  const to = events[0].id;
  const isLast = path.findLast(startsStep)?.id === to;
  const stop = events.findLast((event) => event.type === "stop");
  const work = isLast ? unfinishedOf(runtime.session) : undefined;
  const canGoOn = work ? !work.doubts.length : isLast && stop && stop.reason !== "answered";
  const written = new Set(
    events.flatMap((event) => event.type === "call" && event.risk && event.access || [])
      .filter(({ kind }) => kind === "write").map(({ resource }) => resource),
  );
  const { value: files = [] } = useLoad(
    async () => written.size ? (await listFiles(runtime.store)).filter(({ path }) => written.has(path)) : [],
    [playground.revision],
  );

  async function fork(): Promise<string> {
    const copy = await freeName(playground.storage.store, `${name}-fork`);
    await runtime.history.fork(copy, { to });
    await playground.open(copy);
    return `You are now in “${copy}”. “${name}” is as you left it.`;
  }

  async function saveReport(): Promise<void> {
    const { reportHtml } = await import("../../core/report/report.ts");
    download(`${name}-report.html`, await reportHtml(runtime, to));
  }

  async function rewind(): Promise<string> {
    await runtime.history.rewind({ to });
    return "Rewound, and the heap with it. Files, skills and the outside world stay as they are.";
  }

  return (
    <>
      {files.length > 0 && (
        <div class="row written">
          {files.slice(0, OFFERED_FILES).map(({ path, bytes, modifiedMs }) => (
            <button
              key={path}
              type="button"
              onClick={() => playground.attempt(() => downloadFile(runtime.store, path))}
            >
              <Icon name="download" /> {path.split("/").at(-1)}{" "}
              <small>{size(bytes)}{modifiedMs > events.at(-1)!.at && ", changed since"}</small>
            </button>
          ))}
        </div>
      )}
      {!isWorking(path) && (
        <div class="travel">
          {canGoOn && (
            <Action
              class="quiet accent"
              onPress={() => work ? resume({ playground, runtime }) : playground.send("Continue.")}
            >
              <Icon name="play" />Continue
            </Action>
          )}
          {isLast && canKeep(events) && (
            <button
              type="button"
              class="quiet accent"
              onClick={() => playground.set({ keeping: true })}
            >
              <Icon name="skills" />Keep
            </button>
          )}
          {(stop?.reason === "answered" || events.some(({ type }) => type === "show")) && (
            <Action
              class="quiet"
              onPress={() => playground.attempt(saveReport)}
            >
              Download report
            </Action>
          )}
          {isLast
            ? (
              <Action class="quiet" onPress={() => playground.attempt(() => undoLast({ playground, runtime }))}>
                Undo
              </Action>
            )
            : <Confirm label="Rewind to here" onConfirm={() => playground.attempt(rewind)} />}
          {!playground.hostedAt && (
            <Action class="quiet" onPress={() => playground.attempt(fork)}>Fork from here</Action>
          )}
        </div>
      )}
    </>
  );
}

/** The turn was answered by code: its own, or that of earlier work. */
function canKeep(events: Event[]): boolean {
  const [start] = events;
  return start.type === "prompt" && start.source === "user" &&
    events.some((event) => event.type === "stop" && event.reason === "answered") &&
    events.some((event) => event.type === "outcome" && event.status === "ok" || event.type === "reuse" && event.ran);
}
