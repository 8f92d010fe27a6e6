import type { AgentEvent } from "../memory/transcript/events.ts";
import type { SessionExport } from "../memory/transcript/export.ts";
import type { Freed } from "../memory/transcript/gc.ts";
import { listPending, type Pending } from "../memory/transcript/unfinished.ts";
import type { Cancellable, Result, Runtime } from "./runtime.ts";
import type { KeepOptions, Kept } from "./skills/context.ts";
import type { Changes } from "./undo/report.ts";

/** An open session. Its prompts and evals run one at a time, in the order they were asked for. */
export interface Agent extends AsyncDisposable {
  /**
   * Runs one turn and gives the model's answer. `source` says in the transcript where the prompt came from, and
   * `attach` names files that go with it and may be read.
   */
  run(prompt: string, options?: Cancellable & { source?: string; attach?: string[] }): Promise<Result<string>>;
  /** Evaluates JavaScript in the session, without a model, and gives the whole value as JSON would carry it. */
  eval(code: string, options?: Cancellable): Promise<Result>;
  /** Calls a skill, without a model. */
  call(skill: string, ...args: unknown[]): Promise<Result>;
  /** Has the model rewrite the last answered turn as a skill of this name, for `call`. */
  keep(name: string, options?: KeepOptions): Promise<Result<Kept>>;
  /**
   * Goes on with the eval or turn that was cut off or parked, and gives its result. With an effect in doubt it fails with
   * `outcome_unknown`, unless told to `retry` the call or to `skip` it as done.
   */
  resume(options?: Cancellable & { retry?: boolean; skip?: boolean }): Promise<Result>;
  /** The questions that parked work waits for, in all the sessions of the home. */
  pending(): Promise<Pending[]>;
  /** Answers this session's question, with "yes", "no" or other words, and gives the result of the parked work. */
  answer(id: string, text: string, options?: Cancellable): Promise<Result>;
  /** Frees the files that no session of the home needs. */
  gc(): Promise<Freed>;
  /** Hands words to the turn in progress, for its next step. False if there is none. */
  steer(text: string): boolean;
  /** What happens from now on. Iterate over it until the agent closes, or subscribe. */
  events: AsyncIterable<AgentEvent> & { subscribe(listener: (event: AgentEvent) => void): () => void };
  /** The session as one JSON document. With `data: false`, only its conversation and functions. */
  export(options?: { data?: boolean }): Promise<SessionExport>;
  /** Fills an empty session from an export or from an array of OpenAI messages. */
  import(data: unknown): Promise<void>;
  /** Undoes the last turns or direct evals, in the conversation and the heap but not in the outside world. */
  rewind(steps?: number): Promise<void>;
  /** What the last turns or direct evals did to files, and what else they did that cannot be taken back. */
  diff(steps?: number): Promise<Changes>;
  /** Rewinds them and puts their files back. If one was changed since, it throws `conflict` and touches nothing. */
  undo(steps?: number): Promise<Changes>;
  /** Copies the session to a new one, and gives its name, by which `openAgent` can open it. */
  fork(name?: string): Promise<string>;
  /** Stops whatever is running and releases the session. */
  close(): Promise<void>;
}

export function agentOf(runtime: Runtime): Agent {
  const streams = new Set<ReadableStreamDefaultController<AgentEvent>>();
  const subscribe = (listener: (event: AgentEvent) => void) => runtime.session.subscribe(listener);
  let closed = false;
  subscribe((event) => streams.forEach((stream) => stream.enqueue(event)));

  function iterate(): AsyncIterator<AgentEvent> {
    let own: ReadableStreamDefaultController<AgentEvent>;
    const reader = new ReadableStream<AgentEvent>({
      start: (controller) => closed ? controller.close() : void streams.add(own = controller),
      cancel: () => void streams.delete(own),
    }).getReader();
    return {
      next: () => reader.read() as Promise<IteratorResult<AgentEvent>>,
      return: () => reader.cancel().then(() => ({ done: true, value: undefined })),
    };
  }

  async function close(): Promise<void> {
    await runtime.close();
    closed = true;
    streams.forEach((stream) => stream.close());
    streams.clear();
  }

  return {
    run: (prompt, options) => runtime.run(prompt, options),
    eval: (code, options) => runtime.eval(code, { signal: options?.signal }),
    call: (skill, ...args) => runtime.call(skill, args),
    keep: (name, options) => runtime.keep(name, options),
    resume: (options) => runtime.resume({ signal: options?.signal, retry: options?.retry, skip: options?.skip }),
    pending: () => listPending(runtime.store),
    answer: (id, text, options) => runtime.resume({ signal: options?.signal, answer: { id, text } }),
    gc: () => runtime.history.gc(),
    steer: (text) => runtime.steer(text),
    events: { subscribe, [Symbol.asyncIterator]: iterate },
    export: (options) => runtime.history.export(options),
    import: (data) => runtime.history.import(data),
    rewind: (steps) => runtime.history.rewind(steps),
    diff: (steps) => runtime.history.diff(steps),
    undo: (steps) => runtime.history.undo(steps),
    fork: (name) => runtime.history.fork(name),
    close,
    [Symbol.asyncDispose]: close,
  };
}
