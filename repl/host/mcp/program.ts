/** An MCP server as a child process: none of our keys, and no life after ours. */
import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import type { Program, ProgramTransport } from "../../../core/capabilities/mcp/config.ts";
import { toBytes } from "../../../memory/store.ts";
import { killGroup, spawnServer } from "../child.ts";
import { harmlessEnvironment } from "../programs.ts";

/** How long it has to end by itself once its input is closed. */
const GRACE_MS = 500;
const STDERR_CHARS = 4000;
const MESSAGE_CHARS = 400 * 2 ** 20;

export class ProgramConnection implements ProgramTransport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** By these two the client knows a program, whose silence on a question means an older revision. */
  readonly pid: number;
  stderr = "";
  readonly #child: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #stopReading = new AbortController();
  #ended: Promise<void> | undefined;

  constructor({ command, args, env, cwd }: Program) {
    try {
      this.#child = spawnServer(command, { args, cwd, clearEnv: true, env: { ...harmlessEnvironment(), ...env } });
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
      throw new Error(`there is no program ${command}${cwd ? `, or no folder ${cwd}` : ""}`);
    }
    this.pid = this.#child.pid;
    this.#input = this.#child.stdin.getWriter();
  }

  start(): Promise<void> {
    let line = "";
    const output = this.#read(this.#child.stdout, (text) => {
      const [first, ...others] = text.split("\n");
      line += first;
      for (const next of others) {
        this.#receive(line);
        line = next;
      }
      if (line.length > MESSAGE_CHARS) killGroup(this.#child);
    });
    const errors = this.#read(this.#child.stderr, (text) => this.stderr = (this.stderr + text).slice(-STDERR_CHARS));
    this.#ended = this.#child.status.then(async () => {
      // What it started goes too. Anything that escaped may hold the pipes open.
      killGroup(this.#child);
      const timer = setTimeout(() => this.#stopReading.abort(), GRACE_MS);
      await Promise.all([output, errors, this.#input.close().catch(() => {})]);
      clearTimeout(timer);
      this.onclose?.();
    });
    return Promise.resolve();
  }

  /** A failed write means that it has ended, which `onclose` reports. */
  send(message: JSONRPCMessage): Promise<void> {
    this.#input.write(toBytes(JSON.stringify(message) + "\n")).catch(() => {});
    return Promise.resolve();
  }

  async close(): Promise<void> {
    if (!this.#ended) await this.start();
    this.#input.close().catch(() => {});
    const timer = setTimeout(() => killGroup(this.#child), GRACE_MS);
    await this.#ended;
    clearTimeout(timer);
  }

  #read(stream: ReadableStream<Uint8Array>, take: (text: string) => void): Promise<void> {
    const decoder = new TextDecoder();
    const sink = new WritableStream({ write: (bytes) => take(decoder.decode(bytes, { stream: true })) });
    return stream.pipeTo(sink, { signal: this.#stopReading.signal }).catch(() => {});
  }

  /** Servers print banners and logs among their messages. */
  #receive(line: string): void {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return;
    }
    if (message?.jsonrpc === "2.0") this.onmessage?.(message);
  }
}
