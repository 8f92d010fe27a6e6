/** A failure as data: `code` is stable and for programs; `message` is one line that names the cause and the remedy. */
export interface Failure {
  code: string;
  message: string;
}

/** A failure that Lambkin expects and can explain. Anything else that is thrown is a bug. */
export class LambkinError extends Error implements Failure {
  override name = "LambkinError";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function failureOf(error: unknown): Failure {
  return { code: error instanceof LambkinError ? error.code : "failed", message: messageOf(error) };
}

/** The operating system's words in an error, without the number and the path that Deno adds. */
export function systemCause(error: unknown): string {
  return messageOf(error).replace(/ \(os error.*/s, "");
}
