import type { Access } from "../../core/capability.ts";
import { ALL, KINDS } from "../../core/grants/access.ts";
import { Gate } from "../../core/grants/gate.ts";
import { keepGrants } from "../../core/grants/lasting.ts";
import { LambkinError } from "../../memory/errors.ts";
import type { Command, Output } from "./command.ts";

const UP_TO = { read: "reading only", write: "not dangerous calls", dangerous: "" };

export const command: Command = {
  usage: [
    ["grants", "list what is granted"],
    ["grants allow KIND RESOURCE", "grant it for good; in the REPL, until you quit"],
    ["grants revoke KIND RESOURCE", "take a grant back; --all takes back every one"],
  ],
  flags: { all: "boolean" },
  async run({ words: [verb = "list", ...rest], flags, options, platform, runtime }) {
    const gate = runtime?.gate ?? await Gate.open(platform.store, options, platform.realName);
    if (/^(list|ls)$/.test(verb) && !rest.length) {
      return await list(gate, runtime ? "until you quit" : "flag or config.json");
    }
    if (verb === "allow") {
      if (!runtime && options.save === false) {
        throw new LambkinError("usage", "With --no-save nothing is kept. Use a flag.");
      }
      const access = gate.grant(accessOf(rest));
      if (!runtime) await keepGrants(platform.store, [access]);
      return {
        value: access,
        text: `Granted ${access.kind} ${access.resource}, ${runtime ? "until you quit" : "always"}.`,
      };
    }
    if (!/^(revoke|rm|remove)$/.test(verb)) throw misuse();
    // Outside the REPL, what is not lasting comes from a flag or config.json, and would be back at the next start.
    const revocable = async () => (await gate.list()).filter(({ lasting }) => lasting || runtime);
    const targets = flags.all && !rest.length ? await revocable() : [accessOf(rest)];
    for (const access of targets) {
      const before = (await revocable()).length;
      await gate.revoke(access);
      if (flags.all || (await revocable()).length < before) continue;
      const where = `\`grants\` lists them; defaults are set in ${platform.store.locate("config.json")}`;
      throw new LambkinError("not_found", `There is no grant ${access.kind} ${access.resource} to revoke. ${where}.`);
    }
    const lines = targets.map(({ kind, resource }) => `Revoked ${kind} ${resource}`);
    return { value: targets, text: lines.join("\n") || "There was nothing to revoke." };
  },
};

async function list(gate: Gate, passing: string): Promise<Output> {
  const grants = await gate.list(), width = Math.max(...grants.map(({ resource }) => resource.length));
  const lines = grants.map(({ kind, resource, risk, lasting }) => {
    const limit = risk && (kind === "mcp" || kind === "page") ? UP_TO[risk] : "";
    const remarks = [resource === ALL && "all", lasting ? "always" : passing, limit].filter(Boolean);
    return `${kind.padEnd(5)}  ${resource.padEnd(width)}  ${remarks.join(", ")}`;
  });
  return {
    value: grants,
    text: lines.join("\n") || 'Nothing is granted. Use --allow-… flags, or answer "always" when asked.',
  };
}

function accessOf([kind, ...resource]: string[]): Access {
  const known = KINDS.find((one) => one === kind);
  if (!known || !resource.length) throw misuse();
  return { kind: known, resource: resource.join(" ") };
}

function misuse(): LambkinError {
  return new LambkinError(
    "usage",
    `Write \`grants\` or \`grants allow|revoke KIND RESOURCE\`; KIND is ${KINDS.join(", ")}.`,
  );
}
