/** What is known about a server, and what its refusals teach. Learning from refusals works behind any gateway too. */
import { type Endpoint, hostProvider } from "../endpoint.ts";
import { pictureKey, picturesIn } from "../pictures.ts";
import type { Quirk, RequestInput } from "./api.ts";
import { echoKey } from "./echoes.ts";
import { type RequestError, serverName } from "./explain_errors.ts";

export interface ServerProfile {
  endpoint: Endpoint;
  quirks: Set<Quirk>;
  maxOutputTokens?: number;
  refusedSchemas: Set<string>;
  refusedPictures: Set<string>;
  refusedEchoes: Set<string>;
}

/** A request as it was sent, and the way to tell the user what its refusal has changed. */
interface RefusedRequest extends RequestInput {
  url: URL;
  warn(text: string): void;
}

/** The words of the refusal that calls for each quirk. The first that fits, and has not been tried, is taken. */
const SIGNS: Partial<Record<Quirk, RegExp>> = {
  responsesApi: /reasoning_effort|v1\/responses|responses api/i,
  noStreamOptions: /stream_options|include_usage/,
  noCachePoints: /cache_control|content.{0,40}(must|should) be a (valid )?string/i,
  noEncryptedReasoning: /encrypted.content/i,
  maxTokens: /max_tokens.{0,60}(required|missing)|(required|missing).{0,60}max_tokens/i,
  maxCompletionTokens: /max_completion_tokens/,
  strictSchema: /json_schema.strict/,
  thinkingBudget: /adaptive/i,
  noThinking: /budget_tokens|support.{0,12}thinking|\bthinking(\.\w+)*:/i,
  alwaysReasoning: /reasoning_content.{0,80}(missing|must be passed|required)|missing.{0,20}reasoning_content/i,
  noReasoning: /reasoning_(content|details)|['"`.](reasoning|thinking)\b/,
  alwaysSignature: /thought.signature/i,
  shortIds: /tool.?(call|use).{0,8}id\b.{0,80}(length|pattern|too long|a-z)/i,
  noUserAfterTool: /role .{0,2}user.{0,2} after role .{0,2}tool|roles must alternate/i,
};
const PICTURE_REFUSED = /image|\bvision|multi.?modal|mmproj|text.only|content.{0,40}be a (valid )?string/i;
const SIGNATURE_REFUSED = /invalid .{0,10}signature|different conversation|thinking.{0,80}cannot be modified/i;
const OUTPUT_LIMIT = /can only afford (\d+)|max_tokens: \d+ > (\d+)/;
const WINDOW = /"n_ctx":(\d+)|maximum context length is (\d+)|> (\d+) maximum|\(TPM\): Limit (\d+)/;
/** A reply needs at least this many tokens to be of use. */
const SHORTEST_OUTPUT_TOKENS = 256;

export function knownQuirks({ provider }: Endpoint): Set<Quirk> {
  if (provider?.id === "anthropic") return new Set(["messagesApi"]);
  return new Set(provider?.id === "mistral" ? ["shortIds", "noUserAfterTool", "noStreamOptions"] : []);
}

export function startingProfile(endpoint: Endpoint): ServerProfile {
  const quirks = knownQuirks(endpoint);
  return { endpoint, quirks, refusedSchemas: new Set(), refusedPictures: new Set(), refusedEchoes: new Set() };
}

/** Updates the profile, and gives true if the next request will then differ from the refused one. */
export function learnFromRefusal(profile: ServerProfile, error: RequestError, sent: RefusedRequest): boolean {
  if (error.code === "context_overflow") {
    const { endpoint } = profile;
    profile.endpoint = { ...endpoint, contextTokens: numberIn(error.serverText, WINDOW) ?? endpoint.contextTokens };
    return false;
  }
  return [lowerOutputLimit, dropPictures, dropEchoes, addQuirk, dropSchema, changeRoute]
    .some((adapt) => adapt(profile, error, sent));
}

/** Without a limit, OpenRouter wants credit for the longest reply that the model could give. */
function lowerOutputLimit(profile: ServerProfile, { code, serverText }: RequestError, sent: RefusedRequest): boolean {
  const isCredit = code === "no_credit";
  // Half of the credit is left for the next steps.
  const limit = Math.floor((numberIn(serverText, OUTPUT_LIMIT) ?? 0) / (isCredit ? 2 : 1));
  if (limit < SHORTEST_OUTPUT_TOKENS || limit >= (sent.maxOutputTokens ?? Infinity)) return false;
  profile.maxOutputTokens = limit;
  if (isCredit) sent.warn(`Credit at ${serverName(profile.endpoint)} is low, so a reply may take ${limit} tokens.`);
  return true;
}

/** Only these pictures are given up, since the fault may be theirs and not the model's. */
function dropPictures(profile: ServerProfile, error: RequestError, sent: RefusedRequest): boolean {
  const pictures = sent.messages.flatMap(picturesIn);
  const refused = ["model_refused", "unknown_model", "bad_endpoint", "model_failed"].includes(error.code);
  if (!pictures.length || !refused || !PICTURE_REFUSED.test(error.serverText)) return false;
  for (const picture of pictures) profile.refusedPictures.add(pictureKey(picture));
  sent.warn(`${profile.endpoint.name} cannot see the picture ${error.quote}, and goes on without it.`);
  return true;
}

/** Echoes from older transcripts, or from another account, cannot be known in advance to be invalid. */
function dropEchoes(profile: ServerProfile, { code, serverText }: RequestError, sent: RefusedRequest): boolean {
  if (code !== "model_refused" || !SIGNATURE_REFUSED.test(serverText)) return false;
  const echoes = sent.messages.flatMap((message) => message.role === "assistant" && message.echo || []);
  for (const { data } of echoes) profile.refusedEchoes.add(echoKey(data));
  return echoes.length > 0;
}

function addQuirk(profile: ServerProfile, { code, serverText }: RequestError, sent: RefusedRequest): boolean {
  // llama.cpp reports its chat template's complaints as its own failure.
  const refused = code === "model_refused" || code === "unknown_model" || /roles must alternate/i.test(serverText);
  const quirk = (Object.keys(SIGNS) as Quirk[]).find((name) => !sent.quirks.has(name) && SIGNS[name]!.test(serverText));
  if (refused && quirk) profile.quirks.add(quirk);
  return Boolean(refused && quirk);
}

function dropSchema(profile: ServerProfile, { code, serverText }: RequestError, { schema }: RefusedRequest): boolean {
  const refused = schema !== undefined &&
    (code === "model_refused" || /response_format|schema|grammar/i.test(serverText));
  if (refused) profile.refusedSchemas.add(JSON.stringify(schema));
  return refused;
}

/** A base URL is often pasted without its /v1, and a gateway for Claude may serve only Chat Completions. */
function changeRoute(profile: ServerProfile, { code }: RequestError, { url, quirks }: RefusedRequest): boolean {
  if (code === "bad_endpoint" && url.pathname === "/") {
    profile.endpoint = { ...profile.endpoint, url: new URL(`/v1${url.search}`, url) };
    return true;
  }
  const isMissing = code === "bad_endpoint" || code === "cors_blocked";
  if (!isMissing || !quirks.has("messagesApi") || hostProvider(profile.endpoint)) return false;
  profile.quirks.delete("messagesApi");
  return true;
}

function numberIn(text: string, pattern: RegExp): number | undefined {
  return Number(text.match(pattern)?.slice(1).find(Boolean)) || undefined;
}
