/** Stops a reply that has begun to repeat itself, which would otherwise run on until its limit of tokens. */
import type { AskOptions, Message, Model, Reply } from "./model.ts";

/** A stretch counts as a loop once it has come this often in a row, over at least this many characters. */
const MIN_REPEATS = 5;
const MIN_CHARS = 1000;
const MAX_PERIOD = 1000;
const CHECK_EVERY_CHARS = 100;
const FAULT = "Your code kept repeating itself, so it was stopped and did not run. Write less, and use a loop.";

/** Gives the length of the text up to the end of the loop's first round, if it ends in a loop. */
function loopStart(text: string): number | undefined {
  for (let period = 1; period <= Math.min(MAX_PERIOD, text.length / MIN_REPEATS); period++) {
    let start = text.length;
    while (start > period && text[start - 1] === text[start - 1 - period]) start--;
    if (text.length - start + period >= Math.max(MIN_CHARS, period * MIN_REPEATS)) return start;
  }
}

/** Only the steps of a turn are watched, since a program may well ask for a list of equal values. */
export function stoppingLoops(model: Model): Model {
  return {
    get name() {
      return model.name;
    },
    get contextTokens() {
      return model.contextTokens;
    },
    get lastRequest() {
      return model.lastRequest;
    },
    ask: (messages, options) => options.tool ? askWatching(model, messages, options) : model.ask(messages, options),
    close: async () => await model.close?.(),
  };
}

async function askWatching(model: Model, messages: Message[], options: AskOptions): Promise<Reply> {
  const stop = new AbortController();
  let written: Record<string, string> = {};
  let stopped: Reply | undefined;
  const onProgress: AskOptions["onProgress"] = (progress) => {
    if (stopped) return;
    options.onProgress?.(progress);
    if (progress.type === "retry") written = {};
    if (progress.type !== "delta") return;
    const text = written[progress.part] = (written[progress.part] ?? "") + progress.text;
    const end = text.length % CHECK_EVERY_CHARS < progress.text.length ? loopStart(text) : undefined;
    if (end === undefined) return;
    written[progress.part] = text.slice(0, end);
    const calls = progress.part === "code" ? [{ id: crypto.randomUUID(), code: written.code, fault: FAULT }] : [];
    stopped = { model: model.name, text: written.text ?? "", calls, cutOff: true };
    stop.abort();
  };
  try {
    const signal = AbortSignal.any([options.signal, stop.signal]);
    const reply = await model.ask(messages, { ...options, signal, onProgress });
    return stopped ? { ...stopped, usage: reply.usage } : reply;
  } catch (error) {
    if (!stopped || options.signal.aborted) throw error;
    return stopped;
  }
}
