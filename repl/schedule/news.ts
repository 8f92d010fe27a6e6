/** What a run has to tell its owner. */
import { paragraphs } from "../../memory/text.ts";
import type { Run } from "./jobs.ts";

export interface News {
  kind: "news" | "failure" | "question" | "quiet";
  text: string;
}

export function newsOf({ result, logs, question, unsupported, proposal }: Run): News {
  if (!result) return { kind: "quiet", text: "running, or cut short" };
  if (!result.ok) {
    return { kind: question && result.error.code === "waiting" ? "question" : "failure", text: result.error.message };
  }
  const { value } = result;
  const isEmpty = value == null || Array.isArray(value) && !value.length;
  const said = isEmpty ? logs : typeof value === "string" ? value : JSON.stringify(value);
  const text = paragraphs(said, said && unsupported, proposal);
  return { kind: text ? "news" : "quiet", text };
}

/** It is empty for a run that has no news, so that cron sends no mail. */
export function textOf(run: Run): string {
  const { kind, text } = newsOf(run);
  return kind === "failure" ? `failed: ${text}` : text;
}
