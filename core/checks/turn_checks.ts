/** The checks of one turn. They add notices to the transcript and nothing else, so no heap or replay depends on them. */
import type { Session } from "../../memory/transcript/session.ts";
import type { Message } from "../model/model.ts";
import { DATA_CALLS } from "./data_calls.ts";

export class TurnChecks {
  #hasObjected = false;
  /** What was wrong with the last eval, on which an answer would rest. */
  #flaw: string | undefined;

  constructor(private readonly session: Session, private readonly canCall: (name: string) => boolean) {}

  /** Follows each eval that the model asked for. */
  async afterEval(): Promise<void> {
    const { session } = this;
    // A conversation that reads no data does not load the analysis.
    if (!session.path.some((event) => event.type === "call" && DATA_CALLS.includes(event.name))) return;
    const { dataNotes } = await import("./data_notes.ts");
    // Code can nest more deeply than the host's stack can follow, and the turn must not fail for want of a note.
    const notes = await dataNotes(session.path, (stored) => session.blobs.get(stored)).catch(() => []);
    this.#flaw = notes.find(({ flaw }) => flaw)?.flaw;
    if (notes.length) session.add({ type: "notice", to: "model", text: notes.map(({ text }) => text).join("\n") });
  }

  /**
   * Judges the last reply, which would end the turn. An unsupported answer goes back once, if the turn `hasRoom` for
   * that. Otherwise it stands, with a warning that the user has been given.
   */
  async onAnswer(request: Message[], hasRoom: boolean): Promise<{ stands: boolean; warning?: string }> {
    const { session, canCall } = this;
    const { checkAnswer } = await import("./answer_check.ts");
    const reply = session.path.findLast((event) => event.type === "reply")!;
    const found = checkAnswer(reply.text, { path: session.path, request, canCall, flaw: this.#flaw });
    if (!found) return { stands: true };
    const about = [reply.id];
    if (this.#hasObjected || !hasRoom) {
      session.add({ type: "notice", to: "user", text: found.warning, about });
      return { stands: true, warning: found.warning };
    }
    this.#hasObjected = true;
    session.add({ type: "notice", to: "model", text: found.objection, about });
    session.emit({ type: "warning", text: `${found.warning} The answer was sent back to the model.` });
    return { stands: false };
  }
}
