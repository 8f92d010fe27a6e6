import type { Access } from "../../core/capability.ts";
import { ALL, commandPrefix, describeResource, KINDS } from "../../core/grants/access.ts";
import { Gate } from "../../core/grants/gate.ts";
import { keepGrants } from "../../core/grants/lasting.ts";
import { LambkinError } from "../../memory/errors.ts";
import { findProgram } from "../host/programs.ts";
import { requireSaving } from "./checks.ts";
import { type Command, type Invocation, misuse, type Output, withVerb } from "./command.ts";

const UP_TO = { read: "reading only", write: "not dangerous calls", dangerous: "" };
const FORMS = `Write \`grants\` or \`grants allow|revoke KIND RESOURCE\`; KIND is ${KINDS.join(", ")}.`;

export const command: Command = {
  usage: [
    ["grants", "list what is granted"],
    ["grants allow KIND RESOURCE", "grant it for good; in the REPL, until you quit"],
    ["grants revoke KIND RESOURCE", "take a grant back; --all takes back every one"],
  ],
  flags: { all: "boolean" },
  async run(invocation) {
    const { words, flags, options, platform, runtime } = invocation;
    const [verb, ...rest] = withVerb(words);
    const gate = runtime?.gate ?? await Gate.open(platform.store, options, platform.realName);
    const revoking = verb === "revoke" || verb === "rm";
    if (revoking && !runtime) requireSaving(options, "grants revoke");
    if (revoking && flags.all && !rest.length) return await revoke(gate, undefined, invocation);
    if (flags.all) throw misuse("--all goes only with `grants revoke`, in place of a kind and a resource.");
    if (revoking) return await revoke(gate, accessOf(rest), invocation);
    if (verb === "allow") return await allow(gate, accessOf(rest), invocation);
    if (verb !== "list" || rest.length) throw misuse(FORMS);
    return await list(gate, runtime ? "until you quit" : "flag or config.json");
  },
};

async function allow(gate: Gate, wanted: Access, { options, platform, runtime }: Invocation): Promise<Output> {
  if (!runtime && options.save === false) throw misuse("With --no-save nothing is kept. Use a flag.");
  const prefix = wanted.kind === "run" && wanted.only && commandPrefix(wanted.only);
  if (prefix && prefix.length < wanted.only!.length) {
    throw misuse(
      `A command is granted by the plain words that it starts with: ${wanted.resource} ${prefix.join(" ")}.`,
    );
  }
  const access = gate.grant(wanted);
  const span = runtime ? "until you quit" : "always";
  if (!runtime) await keepGrants(platform.store, [access]);
  return { value: access, text: `Granted ${grantText(access)}, ${span}.` };
}

/** Without `named`, every grant. */
async function revoke(gate: Gate, named: Access | undefined, { platform, runtime }: Invocation): Promise<Output> {
  // Outside the REPL, what is not lasting comes from a flag or config.json, and would be back at the next start.
  const revocable = async () => (await gate.list()).filter(({ lasting }) => lasting || runtime);
  const before = await revocable();
  const targets = named ? [named] : before;
  for (const access of targets) await gate.revoke(access);
  if (named && (await revocable()).length >= before.length) {
    const where = `\`grants\` lists them; defaults are set in ${platform.store.locate("config.json")}`;
    throw new LambkinError("not_found", `There is no grant ${grantText(named)} to revoke. ${where}.`);
  }
  const lines = targets.map((access) => `Revoked ${grantText(access)}`);
  return { value: targets, text: lines.join("\n") || "There was nothing to revoke." };
}

async function list(gate: Gate, passing: string): Promise<Output> {
  const grants = await gate.list();
  const width = Math.max(...grants.map((grant) => describeResource(grant).length));
  const lines = grants.map((grant) => {
    const { kind, resource, risk, lasting } = grant;
    const limit = risk && (kind === "mcp" || kind === "page") ? UP_TO[risk] : "";
    const remarks = [resource === ALL && "all", lasting ? "always" : passing, limit].filter(Boolean);
    return `${kind.padEnd(5)}  ${describeResource(grant).padEnd(width)}  ${remarks.join(", ")}`;
  });
  return {
    value: grants,
    text: lines.join("\n") || 'Nothing is granted. Use --allow-… flags, or answer "always" when asked.',
  };
}

function accessOf([kind, ...resource]: string[]): Access {
  const known = KINDS.find((one) => one === kind);
  if (!known || !resource.length) throw misuse(FORMS);
  const [first, ...only] = resource;
  const whole = resource.join(" ");
  const isNarrowed = only.length && (known === "mcp" || known === "run" && !findProgram(whole));
  return isNarrowed ? { kind: known, resource: first, only } : { kind: known, resource: whole };
}

const grantText = (access: Access) => `${access.kind} ${describeResource(access)}`;
