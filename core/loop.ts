import type { Stop, Turn } from "./turn.ts";

/**
 * The agent. Ask the model; if it answers in words, that is the answer; if it writes code, evaluate the code and
 * ask again. The messages are the transcript, to which `ask` and `evaluate` each add what they did.
 */
export async function loop(turn: Turn): Promise<Stop> {
  const stop = turn.beginStep();
  if (stop) return stop;

  const reply = await turn.ask(await turn.messages());
  if (await turn.isAnswer(reply)) return { reason: "answered", text: reply.text };

  for (const call of reply.calls) await turn.evaluate(call);
  return loop(turn);
}
