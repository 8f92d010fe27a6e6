import type { Session } from "../memory/transcript/session.ts";
import type { Budget } from "./budget.ts";
import type { StoredPicture } from "./context/passages.ts";
import { scrubMessages, tokensIn, tokensOf, TOOL_TOKENS } from "./context/request.ts";
import type { Secrets } from "./grants/secrets.ts";
import { type Hooks, runHook } from "./hooks.ts";
import type { AskOptions, Message, Model, Progress, Reply } from "./model/model.ts";
import { picturesIn } from "./model/pictures.ts";

/** What a model call needs of its agent. */
export interface ModelHost {
  readonly session: Session;
  readonly secrets: Secrets;
  readonly options: { hooks?: Hooks };
  requireModel(): Model;
}

/** Every model call, whether a step, a summary or `llm()`: without secrets, between the hooks, and paid for. */
export async function askModel(
  host: ModelHost,
  unscrubbed: Message[],
  { budget, tool, schema, signal }: Omit<AskOptions, "onProgress"> & { budget: Budget },
): Promise<Reply> {
  const { session, secrets, options: { hooks } } = host;
  const model = host.requireModel();
  const messages = await Promise.all(
    scrubMessages(secrets, unscrubbed).map((message) => withPictures(session, message)),
  );
  // Only a step's words are for the user.
  const onProgress = (progress: Progress) => void ((tool || progress.type !== "delta") && session.emit(progress));

  await runHook(hooks, "beforeModel", { model: model.name, messages }, signal);
  signal.throwIfAborted();
  const maxTokens = budget.replyTokens;
  const reply = await model.ask(messages, { tool, schema: secrets.scrubValue(schema), maxTokens, signal, onProgress });
  const usage = reply.usage?.inputTokens || reply.usage?.outputTokens ? reply.usage : {
    ...reply.usage,
    inputTokens: tokensOf(messages) + (tool ? TOOL_TOKENS : 0),
    cachedTokens: 0,
    outputTokens: tokensIn([reply.text, ...reply.calls.map(({ code }) => code)].join("")),
    estimated: true,
  };
  budget.charge(usage);
  await runHook(hooks, "afterModel", { reply: { ...reply, usage } }, signal);
  return { ...reply, usage };
}

/** Reads the bytes of stored pictures. Where one is gone, the model is told. */
async function withPictures(session: Session, message: Message): Promise<Message> {
  const stored: StoredPicture[] = picturesIn(message);
  if (!stored.length) return message;
  const read = await Promise.all(
    stored.map(({ blob, ...picture }) =>
      blob ? session.blobs.read("blobs", blob).then((bytes) => [{ ...picture, bytes }], () => []) : [picture]
    ),
  );
  const pictures = read.flat();
  const text = pictures.length < stored.length ? `(A picture is missing here.)\n${message.text}` : message.text;
  return { ...message, text, pictures } as Message;
}
