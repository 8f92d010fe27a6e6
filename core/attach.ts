/** Files that go with a prompt. The model is told of each and may read it, and sees those that are pictures. */
import { LambkinError } from "../memory/errors.ts";
import { picturesOf } from "./capabilities/pictures.ts";
import type { Call } from "./capability.ts";
import type { CallHost } from "./sandbox/host_call.ts";
import type { Prompt } from "./turn.ts";

const PICTURE = /\.(png|jpe?g|gif|webp|bmp)$/i;

export async function attach(host: CallHost, paths: string[], signal: AbortSignal): Promise<Partial<Prompt>> {
  if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string" || !path)) {
    throw new LambkinError("usage", "`attach` is a list of paths.");
  }
  const { capabilities, gate, limits, secrets } = host;
  const done = () => Promise.resolve();
  // Attaching a file is the grant, and there is no eval that could wait or be told anything.
  const call: Call = {
    signal,
    limits,
    secrets,
    evaluation: { id: "attach", byModel: false },
    authorize: done,
    isGranted: () => Promise.resolve(true),
    ask: () => Promise.resolve(""),
    waitForUser: (answer) => answer,
    note() {},
    hold: done,
    look: done,
    logChange: done,
  };
  const pictures: Prompt["pictures"] = [];
  for (const name of paths) {
    const stat = await capabilities.get("fs.stat")?.plan([name], call);
    if (stat && !await stat.run()) throw new LambkinError("not_found", `There is no file ${name} to attach.`);
    if (PICTURE.test(name)) pictures.push({ name, picture: (await picturesOf(capabilities, name, call))[0] });
  }
  for (const resource of paths) gate.grant({ kind: "read", resource });
  return { setting: `Attached: ${paths.map((path) => JSON.stringify(path)).join(", ")}`, pictures };
}
