import type { Endpoint } from "../endpoint.ts";

/** Each way in which a request can be changed for a server, with the words of the refusal that calls for it. */
const SIGNS = {
  responsesApi: /reasoning_effort|v1\/responses|responses api/i,
  noStreamOptions: /stream_options|include_usage/,
  noCachePoints: /cache_control|content.{0,40}(must|should) be a (valid )?string/i,
  noEncryptedReasoning: /encrypted.content/i,
  maxTokens: /max_tokens.{0,60}(required|missing)|(required|missing).{0,60}max_tokens/i,
  maxCompletionTokens: /max_completion_tokens/,
  alwaysReasoning: /reasoning_content.{0,80}(missing|must be passed|required)|missing.{0,20}reasoning_content/i,
  noReasoning: /reasoning_(content|details)/,
  alwaysSignature: /thought.signature/i,
  shortIds: /tool.?(call|use).{0,8}id\b.{0,80}(length|pattern|too long|a-z)/i,
  noUserAfterTool: /role .{0,2}user.{0,2} after role .{0,2}tool|roles must alternate/i,
};

export type Quirk = keyof typeof SIGNS;

/** What is known before the first request. The rest is learnt from refusals, and so holds behind any gateway too. */
export function knownQuirks({ provider }: Endpoint): Quirk[] {
  return provider?.id === "mistral" ? ["shortIds", "noUserAfterTool", "noStreamOptions"] : [];
}

export function quirkBehind(said: string, tried: ReadonlySet<Quirk>): Quirk | undefined {
  return (Object.keys(SIGNS) as Quirk[]).find((quirk) => !tried.has(quirk) && SIGNS[quirk].test(said));
}
