import { LambkinError } from "../../memory/errors.ts";
import type { Picture } from "../../memory/transcript/events.ts";
import type { Call, Capability } from "../capability.ts";

/** Reads paths or bytes as `look` does, under the same grants, but gives the pictures instead of showing them. */
export async function picturesOf(
  capabilities: Map<string, Capability>,
  given: unknown,
  call: Call,
): Promise<Picture[]> {
  const pictures: Picture[] = [];
  const collecting: Call = { ...call, look: (_, picture) => Promise.resolve(void pictures.push(picture)) };
  for (const source of given == null ? [] : [given].flat()) {
    const look = capabilities.get("look");
    if (!look) throw new LambkinError("not_available", "Pictures cannot be read here.");
    const action = await look.plan([source], collecting);
    await call.authorize({ ...action, risk: "read" });
    await action.run();
  }
  return pictures;
}
