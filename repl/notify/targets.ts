/** Where notices go, as `--notify` names it. An address is a credential, so it is kept among the secrets. */
import type { Secrets } from "../../core/grants/secrets.ts";
import { LambkinError } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import { openState } from "../chat/state.ts";

export type Kind = "ntfy" | "slack" | "discord" | "command" | "telegram";

/** A target as it is stored. `secret` names its address. */
export interface Target {
  kind: Kind;
  secret?: string;
  /** The folder that a command runs in. */
  cwd?: string;
}

export interface Address extends Pick<Target, "kind" | "cwd"> {
  /** A URL, or a command with `COMMAND` in front, so that scrubbing it leaves the program's bare name alone. */
  address?: string;
}

export const COMMAND = "command:";

/** Refuses now what could not be used at night. It never quotes an address. */
export async function readAddresses(store: Store, texts: string[] = []): Promise<Address[]> {
  const addresses = [...new Set(texts)].map(readAddress);
  if (addresses.some(({ kind }) => kind === "telegram") && !(await openState(store).read()).owner) {
    throw new LambkinError("usage", "No chat is paired yet. Run `lambkin telegram` first.");
  }
  return addresses;
}

function readAddress(text: string): Address {
  if (text === "telegram") return { kind: text };
  if (text.startsWith(COMMAND) && text.slice(COMMAND.length).trim()) {
    return { kind: "command", address: text, cwd: Deno.cwd() };
  }
  const [, named, address] = /^(?:(ntfy|slack|discord):)?(https?:\/\/\S+)$/.exec(text.trim()) ?? [];
  const host = URL.parse(address ?? "")?.hostname;
  if (!host) {
    throw new LambkinError("usage", "--notify takes a URL, slack:URL, discord:URL, command:COMMAND or telegram.");
  }
  const known = host === "hooks.slack.com" ? "slack" : /(^|\.)discord(app)?\.com$/.test(host) ? "discord" : "ntfy";
  return { kind: named as Kind | undefined ?? known, address };
}

export async function keepTargets(secrets: Secrets, addresses: Address[]): Promise<Target[]> {
  const targets: Target[] = [];
  for (const { kind, address, cwd } of addresses) {
    const secret = address && `notify-${crypto.randomUUID()}`;
    if (secret) await secrets.setPrivate(secret, address);
    targets.push({ kind, secret, cwd });
  }
  return targets;
}

export async function dropTargets(secrets: Secrets, targets: Target[]): Promise<void> {
  for (const { secret } of targets) if (secret) await secrets.setPrivate(secret, undefined);
}
