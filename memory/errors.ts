import type { Access } from "./transcript/access.ts";

/** What the user can do about a failure. Each surface words it, or draws it, for its own user. */
export type Remedy =
  | { kind: "grant"; access: Access[] }
  /** `limit` is a key of the `limits` option. */
  | { kind: "limit"; limit: string }
  | { kind: "secret"; name: string }
  /** The work can go on. With `doubt`, the user must first say whether to retry or skip an effect. */
  | { kind: "resume"; session: string; doubt?: boolean }
  | { kind: "answer"; id: string }
  /** A kept skill's input has changed, in these ways. The user can accept that, or have the skill repaired. */
  | { kind: "input"; skill: string; changes: string[] }
  /** A whole sentence that names flags or commands, and so is for the command line alone. */
  | { kind: "commandLine"; text: string };

/** Words a remedy as a sentence, or gives nothing if this surface's user has no such means. */
export type Advise = (remedy: Remedy) => string | undefined;

/** A failure as data. */
export interface Failure {
  /** Stable, and meant for programs. */
  code: string;
  /** The cause, the place and the remedy, in the words of the surface that it happened on. */
  message: string;
  /** What happened, without place or remedy. It is present where `message` says more. */
  what?: string;
  remedy?: Remedy;
  /** The line of the snippet that failed. */
  line?: number;
}

/** A failure that Lambkin expects and can explain. Anything else that is thrown is a bug. */
export class LambkinError extends Error implements Failure {
  override name = "LambkinError";
  readonly code: string;
  declare readonly what?: string;
  declare readonly remedy?: Remedy;
  declare readonly line?: number;

  constructor(code: string, message: string, options: ErrorOptions & Omit<Failure, "code" | "message"> = {}) {
    super(message, options);
    this.code = code;
    Object.assign(this, detailsOf(options));
  }
}

/** Those of a failure's optional fields that are set. */
export function detailsOf({ what, remedy, line }: Partial<Failure>): Omit<Failure, "code" | "message"> {
  return { ...what && { what }, ...remedy && { remedy }, ...line && { line } };
}

export function errorOf(failure: Failure): LambkinError {
  return new LambkinError(failure.code, failure.message, failure);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** With `advise`, the remedy is added to the message, unless it has been already. */
export function failureOf(error: unknown, advise?: Advise): Failure {
  if (!(error instanceof LambkinError)) return { code: "failed", message: messageOf(error) };
  const { code, message, remedy, what } = error;
  const advice = remedy && !what && advise?.(remedy);
  return { code, message, ...detailsOf(error), ...advice && { message: `${message} ${advice}`, what: message } };
}

/** The operating system's words in an error, without the number and the path that Deno adds. */
export function systemCause(error: unknown): string {
  return messageOf(error).replace(/ \(os error.*/s, "");
}

/** How a turn, an eval or a call ended. A failure is a value, not an exception. */
export type Result<Value = unknown> = { ok: true; value: Value } | { ok: false; error: Failure };

/** The value of a result. A failure is thrown. */
export function unwrap<Value>(result: Result<Value>): Value {
  if (!result.ok) throw errorOf(result.error);
  return result.value;
}
