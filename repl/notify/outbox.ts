/** Notices are stored before they are sent, and stay until they have been. */
import { Secrets } from "../../core/grants/secrets.ts";
import { messageOf } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import { type Document, openDocument } from "../../memory/json_file.ts";
import { type Store, withLock } from "../../memory/store.ts";
import { clip } from "../../memory/text.ts";
import { listPending } from "../../memory/transcript/unfinished.ts";
import { localTime } from "../terminal/text.ts";
import type { Notice } from "./send.ts";
import { dropTargets, type Target } from "./targets.ts";

export interface Notices {
  outbox: Queued[];
  /** By job. */
  told: Record<string, Told>;
}

export interface Told {
  /** The start times of the last runs that have been dealt with. */
  runs: string[];
  /** The failures and questions that are not sent again before `until`, by their fingerprints. */
  muted: Record<string, { at: number; until: number }>;
}

interface Queued extends Notice {
  id: string;
  at: number;
  target: Target;
  /** Without one it is from a single run, and its address is deleted once it is sent. */
  job?: string;
  failures: number;
  retryAt: number;
  problem?: string;
}

const TEXT_CHARS = 100_000;
const FIRST_RETRY_MS = 30_000;
const MAX_RETRY_MS = 3_600_000;
const LATE_MS = 120_000;

export function openNotices(store: Store): Document<Notices> {
  return openDocument(store, "notices.json", {
    empty: (): Notices => ({ outbox: [], told: {} }),
    valid: ({ outbox, told }) => Array.isArray(outbox) && isRecord(told),
  });
}

export function enqueue({ outbox }: Notices, notice: Notice, targets: Target[], job?: string): void {
  const stored = { ...notice, text: clip(notice.text, TEXT_CHARS), at: Date.now(), job, failures: 0, retryAt: 0 };
  outbox.push(...targets.map((target) => ({ ...stored, target, id: crypto.randomUUID() })));
}

const keyOf = ({ target }: Queued) => target.secret ?? target.kind;

/** All the notices of each target that has one which is due. A new notice thus takes the older ones along. */
function dueIn({ outbox }: Notices): Queued[][] {
  const now = Date.now();
  // A time beyond the longest wait was set by a wrong clock.
  const isDue = ({ retryAt }: Queued) => retryAt <= now || retryAt > now + MAX_RETRY_MS;
  return [...Map.groupBy(outbox, keyOf).values()].filter((queue) => queue.some(isDue));
}

/** Sends what is due, in order for each target. `say` hears why a target fails, once for each new reason. */
export async function deliver(store: Store, say: (text: string) => void): Promise<void> {
  const notices = openNotices(store);
  if (!dueIn(await notices.read()).length) return;
  const { send } = await import("./send.ts");
  const secrets = await Secrets.open(store);

  async function deliverQueue(queue: Queued[]): Promise<void> {
    for (const notice of queue) {
      try {
        if (!await isAnswered(store, notice)) {
          await send(secrets.scrubValue(dated(notice)), notice.target, store, secrets);
        }
      } catch (error) {
        return await postpone(notice, messageOf(error));
      }
      await notices.update((all) => all.outbox = all.outbox.filter(({ id }) => id !== notice.id));
      if (!notice.job) await dropTargets(secrets, [notice.target]);
    }
  }

  async function postpone(failed: Queued, problem: string): Promise<void> {
    const retryAt = Date.now() + Math.min(FIRST_RETRY_MS * 2 ** failed.failures, MAX_RETRY_MS);
    await notices.update(({ outbox }) => {
      for (const notice of outbox.filter((notice) => keyOf(notice) === keyOf(failed))) {
        Object.assign(notice, { retryAt, problem, failures: failed.failures + 1 });
      }
    });
    if (problem !== failed.problem) say(`A notice for ${failed.target.kind} was not sent, and is kept. ${problem}`);
  }

  await withLock(store, "notices: sending", async () => {
    const due = dueIn(await notices.read());
    // Another process may have added a notice, and its address, while this one waited.
    await secrets.reload();
    await Promise.all(due.map(deliverQueue));
  });
}

async function isAnswered(store: Store, { question, failures }: Queued): Promise<boolean> {
  return Boolean(question && failures && !(await listPending(store)).some(({ id }) => id === question.id));
}

function dated(notice: Queued): Notice {
  const isLate = Date.now() - notice.at > LATE_MS;
  return isLate ? { ...notice, title: `${notice.title} (${localTime(new Date(notice.at))})` } : notice;
}

export function titleOf(subject: string, kind: Notice["kind"]): string {
  return `${subject}${{ news: ":", failure: " failed:", question: " asks:" }[kind]}`;
}
