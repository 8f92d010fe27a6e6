import type { Event } from "../../memory/transcript/events.ts";
import { effectsOf, lastSteps } from "../../memory/transcript/steps.ts";
import type { Playground } from "./playground.ts";

/** Stops the work whose request waits for review, and takes it back, so that no later request carries it. */
export async function refuseRequest(playground: Playground): Promise<string> {
  const runtime = playground.runtime!;
  const [events] = lastSteps(runtime.session.path, 1).steps;
  const words = events.flatMap(typedIn);
  // Words that were added while the request waited are logged only as the turn ends.
  const unsubscribe = runtime.session.subscribe((event) => event.type === "steer" && words.push(event.text));
  runtime.cancel();
  await runtime.history.rewind().finally(unsubscribe);
  if (words[0]) words[0] = playground.attachments.takeBack(words[0]);
  playground.returned = { text: words.join("\n") };
  const stays = effectsOf(events).length ? " What it had changed or sent before stays so." : "";
  return `Not sent. That turn was taken out of the conversation, so no later message carries it.${stays}`;
}

function typedIn(event: Event): string[] {
  return event.type === "steer" || event.type === "prompt" && event.source === "user" ? [event.text] : [];
}
