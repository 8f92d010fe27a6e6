/** What a host call may do and what it reaches, as the gate, the user and the transcript name it. */

export type Risk = "read" | "write" | "dangerous";

/** Something that a grant can cover. */
export interface Access {
  kind: "read" | "write" | "net" | "get" | "run" | "mcp" | "page" | "env";
  resource: string;
  /** Narrows the resource: the arguments that a program's command starts with, or one tool of an MCP server. */
  only?: string[];
}

export type Decision = "once" | "session" | "always" | "no";
