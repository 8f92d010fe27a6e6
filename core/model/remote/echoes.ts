/**
 * Decides which echoes go back. Each goes only to the endpoint that made it. Claude's signature also covers all that was
 * sent before it, so a signed echo is left out once a compaction or a new system message has changed any of that.
 */
import { fingerprint } from "../../../memory/hash.ts";
import { isRecord, type Json } from "../../../memory/json.ts";
import type { Message } from "../model.ts";
import { pictureKey, picturesIn } from "../pictures.ts";

export interface EchoedMessages {
  messages: Message[];
  /** The fingerprint of all the messages, to which the reply's own signature will be bound. */
  prefix: string;
}

/** `refused` holds the keys of the echoes that the server has turned down. */
export function keepValidEchoes(history: Message[], endpoint: string, refused: ReadonlySet<string>): EchoedMessages {
  let prefix = "";
  const messages = history.map((message) => {
    let kept = message;
    if (message.role === "assistant" && message.echo) {
      const { data } = message.echo;
      const boundTo = isRecord(data) ? data.prefix ?? prefix : prefix;
      const valid = message.echo.endpoint === endpoint && boundTo === prefix && !refused.has(echoKey(data));
      if (!valid) kept = { ...message, echo: undefined };
    }
    const reply = kept.role === "assistant" && [kept.calls.map(({ id, code }) => [id, code]), Boolean(kept.echo)];
    prefix = fingerprint(JSON.stringify([prefix, kept.role, kept.text, reply, picturesIn(kept).map(pictureKey)]));
    return kept;
  });
  return { messages, prefix };
}

export function echoKey(data: Json): string {
  return fingerprint(JSON.stringify(data));
}
