/** What a user does with a session's past: take steps back, copy it, and move it in or out. Each waits for the running step. */
import { LambkinError } from "../memory/errors.ts";
import type { Store } from "../memory/store.ts";
import type { Piece, SessionExport } from "../memory/transcript/export.ts";
import type { Freed } from "../memory/transcript/gc.ts";
import { endOfStep, stepsBack } from "../memory/transcript/history.ts";
import { Session } from "../memory/transcript/session.ts";
import type { Platform } from "./options.ts";
import type { Sharer } from "./sharing.ts";
import type { Recall } from "./skills/recall.ts";
import type { Changes } from "./undo/report.ts";
import type { Steps } from "./undo/survey.ts";

interface HistoryHost extends Sharer {
  readonly store: Store;
  readonly recall: Recall;
  readonly platform: Pick<Platform, "files">;
  exclusive<T>(work: () => Promise<T>): Promise<T>;
}

const exporting = () => import("../memory/transcript/export.ts");

export class History {
  constructor(private readonly host: HistoryHost) {}

  /** Undoes the last turns or direct evals, or all after the step of the event `to`. The world is not undone. */
  rewind(back: number | { to: number } = 1): Promise<void> {
    const { session } = this.host;
    return this.host.exclusive(async () => {
      await this.#rewindTo(
        typeof back === "number" ? (await stepsBack(session, back)).to : await endOfStep(session, back.to),
      );
    });
  }

  /** What the last turns or direct evals did to files. */
  diff(steps = 1): Promise<Changes> {
    return this.host.exclusive(async () => (await import("./undo/diff.ts")).diffSteps(await this.#lastSteps(steps)));
  }

  /** Puts back the files that the last turns or direct evals changed, and then rewinds them. */
  undo(steps = 1): Promise<Changes> {
    return this.host.exclusive(async () => {
      const last = await this.#lastSteps(steps);
      const changes = await (await import("./undo/undo.ts")).undoSteps(last);
      await this.#rewindTo(last.to);
      return changes;
    });
  }

  /** Copies the live path, or its start through the step of the event `to`, into a new session. This one stays open. */
  fork(given?: string, { to }: { to?: number } = {}): Promise<string> {
    return this.host.exclusive(async () => {
      const { exportPieces, importInto } = await exporting();
      const name = given ?? `fork-${crypto.randomUUID().slice(0, 8)}`;
      const through = to === undefined ? undefined : await endOfStep(this.host.session, to);
      const copy = await Session.open(this.host.store, name);
      await importInto(copy, exportPieces(this.host.session, { through })).then(() => copy.flush()).finally(() =>
        copy.close()
      );
      return name;
    });
  }

  export(options: { data?: boolean } = {}): Promise<SessionExport> {
    return this.exportTo(async (pieces) => (await exporting()).exportDocument(pieces), options);
  }

  /** Hands the export over in pieces, for a session that may be too large to hold. */
  exportTo<T>(take: (pieces: AsyncIterable<Piece>) => Promise<T>, options: { data?: boolean } = {}): Promise<T> {
    return this.host.exclusive(async () =>
      await take(await (await import("./sharing.ts")).piecesToShare(this.host, options))
    );
  }

  /** Fills this session, which must be empty, from an export or from OpenAI messages: parsed, as text or in pieces. */
  import(data: unknown): Promise<void> {
    return this.host.exclusive(async () => {
      const { documentPieces, importInto } = await exporting();
      await importInto(
        this.host.session,
        Symbol.asyncIterator in Object(data) ? data as AsyncIterable<Piece> : documentPieces(data),
      );
    });
  }

  gc(): Promise<Freed> {
    return this.host.exclusive(async () =>
      (await import("../memory/transcript/gc.ts")).collectGarbage(this.host.store, this.host.session)
    );
  }

  async #lastSteps(steps: number): Promise<Steps & { to: number }> {
    const { session, platform: { files } } = this.host;
    if (!files) throw new LambkinError("not_available", "This agent has no files.");
    return { ...await stepsBack(session, steps), files, readBlob: (hash) => session.blobs.read("blobs", hash) };
  }

  async #rewindTo(to: number): Promise<void> {
    await this.host.recall.rewind(to);
    this.host.session.add({ type: "rewind", to });
    await this.host.session.loadUntil((path) => path.length);
    await this.host.session.flush();
  }
}
