import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import {
  type Completion,
  overflow,
  type Prompt,
  reading,
  WINDOW_TOKENS,
} from "../../../core/model/local/constrained.ts";
import type { AskOptions } from "../../../core/model/model.ts";
import { LambkinError } from "../../../memory/errors.ts";
import { linesOf } from "../../../memory/store.ts";
import { spawnServer } from "../child.ts";
import { denoPath, gist } from "./runtime.ts";
import { type Order, type Report, serve, type Setup } from "./serve.ts";

export interface ModelProcess {
  readonly alive: boolean;
  /** One at a time. After the signal, this settles when the process has stopped and is ready for the next. */
  complete(prompt: Prompt, onText: (text: string) => void, options: AskOptions): Promise<Completion>;
  close(): Promise<void>;
}

/** Native code may crash, and needs permissions that nothing else does, so a model runs in a process of its own. */
export function startModelProcess(runtime: string, modelPath: string): ModelProcess {
  const folder = dirname(runtime);
  const setup: Setup = { modelPath, statePath: join(folder, stateName(modelPath)), windowTokens: WINDOW_TOKENS };
  const program = `import * as library from ${JSON.stringify(pathToFileURL(runtime))};
    await (${serve})(library, ${JSON.stringify(setup)});`;
  const permissions = ["--allow-read", "--allow-write=.", "--allow-env", "--allow-sys", "--allow-ffi", "--allow-run"];
  const entry = `data:text/javascript,${encodeURIComponent(program)}`;
  const args = ["run", "--quiet", "--config=deno.json", ...permissions, entry];
  const child = spawnServer(denoPath(), { args, cwd: folder });
  const input = child.stdin.getWriter();
  const reports = reportsIn(child.stdout);
  let alive = true;
  const ended = Promise.all([new Response(child.stderr).text(), child.status.finally(() => alive = false)]);
  // A write fails only when the process has died, which the end of its output tells as well.
  const send = (order: Order) => input.write(new TextEncoder().encode(`${JSON.stringify(order)}\n`)).catch(() => {});

  async function close(): Promise<void> {
    child.ref();
    if (alive) child.kill("SIGKILL");
    await Promise.allSettled([ended, input.close(), reports.return(undefined).then(() => child.stdout.cancel())]);
  }

  async function failure(reason?: string): Promise<LambkinError> {
    await close();
    const [errors, { code, signal }] = await ended;
    const cause = gist(`${errors}\n${reason ?? (errors.trim() ? "" : `it ended with ${signal ?? `status ${code}`}`)}`);
    const remedy = "Check that the file is a whole chat model and that memory is free, or choose another with --model";
    return new LambkinError("model_failed", `The local model ${modelPath} failed (${cause}). ${remedy}.`);
  }

  async function complete(prompt: Prompt, onText: (text: string) => void, { signal, onProgress }: AskOptions) {
    signal.throwIfAborted();
    const stop = () => send("stop");
    signal.addEventListener("abort", stop);
    child.ref();
    try {
      await send(prompt);
      while (true) {
        const report: Report | undefined = (await reports.next()).value;
        if (report?.type === "text") onText(report.text);
        else if (report?.type === "reading") onProgress?.(reading(report.tokens, report.total));
        else if (report?.type === "done") return report.completion;
        else if (report?.type === "overflow") throw overflow();
        else throw signal.aborted ? signal.reason : await failure(report?.message);
      }
    } finally {
      signal.removeEventListener("abort", stop);
      // An idle model does not keep the program from ending.
      child.unref();
    }
  }

  return {
    get alive() {
      return alive;
    },
    complete,
    close,
  };
}

/** A state fits only the very file that made it. */
function stateName(modelPath: string): string {
  const { size, mtime } = Deno.statSync(modelPath);
  return `${basename(modelPath)}.${size}.${mtime?.getTime()}.state`;
}

async function* reportsIn(output: ReadableStream<Uint8Array>): AsyncGenerator<Report, undefined> {
  for await (const { lines, ended } of linesOf(output)) {
    if (!ended) return;
    // Native code prints a line of its own now and then.
    for (const line of lines) if (line.startsWith('{"type":')) yield JSON.parse(line);
  }
}
