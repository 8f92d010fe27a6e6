/**
 * Guest code runs inside QuickJS. It is ordinary, type-checked source: each part is one function that travels into
 * the sandbox as its own text (`String(install)`), so there is no build step to go stale. The price is one rule,
 * which a test enforces: a part may import types only, and may name nothing outside itself but ECMAScript's own
 * globals. Those are bound to what they were at boot, so a snippet that redefines `Map` or `JSON` breaks no part.
 */
export interface Part {
  /** The globals that `install` returns. It runs when one is first read; with none, at boot. */
  provides: string[];
  install(kernel: Kernel): Record<string, unknown> | void;
}

/** The guest's only host function. Host functions are numbered outside the heap, so images allow just one. */
export type Bridge = (op: string, head: string, body?: string | ArrayBuffer) => string | ArrayBuffer | undefined;

/** The built-ins as Lambkin made them, whatever the snippets have since done to the globals of the same names. */
export type Host = typeof globalThis & Record<string, unknown>;

/** What the guest's kernel offers to parts. */
export interface Kernel {
  host: Host;
  /** Asks the isolate for something pure, at once: see `Native`. A native that throws, throws here, with its name. */
  native<T>(name: string, input: unknown, bytes?: Uint8Array): T;
  /** Adds a line to the output of the running eval. A `diagnostic` is one that a console would send to stderr. */
  log(text: string, diagnostic?: boolean): void;
  /** Prints a value as a console would, in about `budget` characters, keeping its shape. Strings are quoted. */
  inspect(value: unknown, budget: number): string;
}

/**
 * A pure function that the isolate computes for the guest with the host's own web APIs. Its input arrives through JSON;
 * its result goes back as JSON, or as bytes if it is a Uint8Array.
 */
export interface Native {
  /** Answers differ between hosts (ICU versions), so they are kept in the transcript and reused in replay. */
  recorded?: boolean;
  run(input: never, context: NativeContext): unknown;
}

export interface NativeContext {
  bytes: Uint8Array<ArrayBuffer>;
  /** Those of the running eval, which in replay may not be the host's own. */
  zone: string;
  locale: string;
}
