/** The guest's side of `fs.*`. Each travels as its own text, which transcripts keep: see `Capability.guest`. */

/** Whole lines, joined by "\n". `next` asks for those that follow; without it, these are the last. */
export type LinesReply = { text?: string; next?: LinesCursor };
/** The offset of a line in bytes, and a fingerprint of the file's start. The guest only hands it back. */
export type LinesCursor = { offset: number; start: string };
export type TableReply = { columns: string[]; rows: unknown[] };

type HostCall<Reply> = (...args: unknown[]) => Promise<Reply>;

/** Gives something that can be awaited for all the lines, or iterated for one at a time. */
export function linesStub(call: HostCall<LinesReply>): unknown {
  return function lines(path: unknown, options: unknown) {
    async function gather(): Promise<string[]> {
      const parts = [];
      let next;
      do {
        const reply: LinesReply = await call(path, options, next);
        parts.push(reply.text?.split("\n") ?? []);
        next = reply.next;
      } while (next);
      return ([] as string[]).concat(...parts);
    }
    let all: Promise<string[]> | undefined;
    const promise = () => all ??= gather();
    return {
      then: (done: never, failed: never) => promise().then(done, failed),
      catch: (failed: never) => promise().catch(failed),
      finally: (ended: never) => promise().finally(ended),
      [Symbol.iterator]() {
        throw new TypeError("Write `for await (const line of fs.lines(path))`, or `await fs.lines(path)`");
      },
      [Symbol.asyncIterator]() {
        let held: string[] = [];
        let at = 0;
        let cursor: LinesCursor | undefined;
        let ended = false;
        return {
          // `for await` reads `next` once and uses each result at once, so one settled promise serves all its lines,
          // six times as fast as a generator. Code that calls `it.next()` reads it anew, and shares nothing.
          get next() {
            const result = { value: undefined as string | undefined, done: false };
            const ready = Promise.resolve(result);
            return function next(): Promise<unknown> {
              if (at < held.length || ended) {
                result.value = held[at++];
                result.done = result.value === undefined;
                return ready;
              }
              return call(path, options, cursor).then((reply) => {
                held = reply.text?.split("\n") ?? [];
                at = 0;
                cursor = reply.next;
                ended = !cursor;
                return next();
              });
            };
          },
        };
      },
    };
  };
}

/** Rows cross as arrays. An object literal made for their columns builds objects faster than a loop over keys. */
export function tableStub(call: HostCall<TableReply>): unknown {
  return async function table(path: unknown, options: unknown) {
    const { columns, rows } = await call(path, options);
    const key = (name: string) => name === "__proto__" ? '["__proto__"]' : JSON.stringify(name);
    const fields = columns.map((name, i) => `${key(name)}:r[${i}]`);
    return new Function("a", `for(let i=0;i<a.length;i++){const r=a[i];a[i]={${fields}}}return a`)(rows);
  };
}

/** A promise, a Blob or a Response would cross as `{}`. */
export function writeStub(call: HostCall<unknown>): unknown {
  return async function write(path: unknown, given: unknown, options: unknown) {
    const data = await given as Blob | undefined;
    return call(path, typeof data?.arrayBuffer === "function" ? await data.arrayBuffer() : data, options);
  };
}

/** A RegExp would cross as `{}`. */
export function searchStub(call: HostCall<unknown>): unknown {
  return function search(pattern: unknown, options: unknown) {
    const { source, flags } = Object(pattern);
    return call(source ? { source, flags } : pattern, options);
  };
}
