/** What leaves a session as an export, and what is held back from it. */
import type { Facts } from "../memory/facts.ts";
import { byEvent, type Redact } from "../memory/forgotten.ts";
import { type ExportOptions, exportPieces, type Piece, withoutData } from "../memory/transcript/export.ts";
import type { Session } from "../memory/transcript/session.ts";
import { scrubDeep } from "./grants/scrub.ts";
import type { Secrets } from "./grants/secrets.ts";
import { fromWire, toWire } from "./sandbox/wire.ts";

export interface Sharer {
  readonly session: Session;
  readonly secrets: Secrets;
  readonly recall: { facts: Pick<Facts, "list" | "redactor"> };
}

export async function factRedactor({ recall }: Pick<Sharer, "recall">): Promise<Redact | undefined> {
  // If the facts cannot be read, nobody knows which were forgotten.
  await recall.facts.list();
  return await recall.facts.redactor();
}

/** A key may have been read before it was declared a secret, and a fact may have been forgotten, so both are taken out. */
export async function piecesToShare(
  { session, secrets, recall }: Sharer,
  { data = true }: { data?: boolean },
): Promise<AsyncGenerator<Piece>> {
  const redactFacts = await factRedactor({ recall });
  const forgetIn = redactFacts && byEvent(redactFacts);
  const redact: ExportOptions["redact"] = (value, event) => {
    const forget = forgetIn?.(event) ?? ((text) => text);
    const clean = scrubDeep(fromWire(JSON.stringify(value)), (text) => forget(secrets.scrub(text)));
    return JSON.parse(toWire(clean)!);
  };
  return exportPieces(session, {
    select: data ? undefined : withoutData(definitionsIn),
    redact: forgetIn || !secrets.isEmpty ? redact : undefined,
  });
}

async function definitionsIn(code: string): Promise<string> {
  const { definitionsOf, parseSnippet } = await import("./sandbox/compile/compile.ts");
  const definitions = await parseSnippet(code).then(definitionsOf, () => []);
  return definitions.map(({ source }) => source).join("\n");
}
