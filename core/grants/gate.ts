/** The one gate that every host call passes: granted, run it; not granted, ask; nobody to ask, name the flag. */
import { LambkinError, messageOf } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import type { Access, Call, Intent, Risk, User } from "../capability.ts";
import type { AgentOptions } from "../options.ts";
import { clip, oneLine } from "../text.ts";
import { ALL, covers, faultOfGrants, flagOf, type Grant, isHostKind, isSame, KINDS } from "./access.ts";
import { normalHost } from "./hosts.ts";
import { keepGrants, listGrants, revokeGrant } from "./lasting.ts";
import { inTurn } from "./turns.ts";

export type { Grant, Grants } from "./access.ts";
export { listGrants, revokeGrant };

/** Gives the real name of a path or a program that somebody typed. Only a platform knows it. */
export type RealName = (access: Access) => string;

/** Calls that lack the same grants, and are shown to the user as one question. */
interface Question {
  name: string;
  risk: Risk;
  access: Access[];
  intents: Intent[];
}

/** The questions of one eval, by what they ask for. A "no" stands until the eval ends. */
interface Asking {
  open: Map<string, { intents: Intent[]; allowed: Promise<boolean> }>;
  refused: Set<string>;
}

const PREVIEW_CHARS = 20_000;

export class Gate {
  #grants: Grant[];
  /** Grants made between calls, which enter the transcript with the next one. */
  #unlogged: Access[] = [];
  readonly #asking = new WeakMap<AbortSignal, Asking>();
  /** A read that was allowed once may go on reading there: a redirect on one host, a module's imports. */
  readonly #once = new WeakMap<Call, Grant[]>();

  private constructor(
    private readonly store: Store,
    private readonly options: AgentOptions,
    private readonly realName: RealName,
  ) {
    const { grants = {} } = options, fault = faultOfGrants(grants);
    if (fault) throw new LambkinError("usage", `The option \`grants\` ${fault}.`);
    this.#grants = KINDS.flatMap((kind) => {
      const given = grants[kind] || [];
      return (given === true ? [ALL] : given).map((resource) => this.#real({ kind, resource }));
    });
  }

  static open(store: Store, options: AgentOptions, realName: RealName = ({ resource }) => resource): Promise<Gate> {
    return Promise.try(() => new Gate(store, options, realName));
  }

  /** Everything that is granted now. What is not `lasting` ends when this agent closes. */
  async list(): Promise<(Grant & { lasting: boolean })[]> {
    return [
      ...this.#grants.map((grant) => ({ ...grant, lasting: false })),
      ...(await listGrants(this.store)).map((grant) => ({ ...grant, lasting: true })),
    ];
  }

  /** Grants until this agent closes, as a flag would have. Gives the access by its real name. */
  grant(access: Access): Access {
    const real = this.#real(access);
    this.#grants = [...this.#grants.filter((grant) => !isSame(grant, real)), real];
    this.#unlogged.push(real);
    return real;
  }

  /** Takes back a grant, lasting or not. False if there was none of this name. */
  async revoke(access: Access): Promise<boolean> {
    const named = (await this.list()).some((grant) => isSame(grant, access)) ? access : this.#real(access);
    const before = this.#grants.length;
    this.#grants = this.#grants.filter((grant) => !isSame(grant, named));
    return await revokeGrant(this.store, named) || this.#grants.length < before;
  }

  async authorize(name: string, intent: Intent & { risk: Risk }, call: Call): Promise<void> {
    const { risk } = intent, { user, readOnly } = this.options, { session, options } = call.runtime;
    const what = () => oneLine(intent.summary, 200);
    if (risk !== "read" && (readOnly || options.readOnly)) {
      throw new LambkinError("read_only", `Refused, since this agent is read-only: ${what()}`);
    }
    if (!intent.access?.length) return;
    if (this.#unlogged.length) session.add({ type: "grant", access: this.#unlogged.splice(0), decision: "session" });
    const access = await this.#missing(intent.access, risk, call);
    if (!access.length) return;

    const flags = access.map(flagOf).join(" ");
    if (!user) {
      const settings = [...new Set(access.map(({ kind }) => `grants.${kind}`))].join(", ");
      throw new LambkinError(
        "not_granted",
        `Not granted: ${what()}. The user can allow it with ${flags} (${settings}).`,
      );
    }
    if (!await call.waitForUser(this.#join({ name, risk, access, intents: [intent] }, user, call))) {
      throw new LambkinError("denied", `The user said no to ${what()} (${flags}). Do not try another way round.`);
    }
    if (risk !== "read") return;
    this.#once.set(call, [...this.#once.get(call) ?? [], ...access.map((one) => ({ ...one, risk }))]);
  }

  #real({ kind, resource }: Access): Access {
    if (!KINDS.includes(kind) || !resource) {
      throw new LambkinError("usage", `A grant is a kind (${KINDS.join(", ")}) and what it covers.`);
    }
    if (resource === ALL || kind === "mcp") return { kind, resource };
    return { kind, resource: isHostKind(kind) ? normalHost(resource) : this.realName({ kind, resource }) };
  }

  /** Lasting grants are read afresh, so that revoking one takes effect in every process. */
  async #missing(access: Access[], risk: Risk, call: Call): Promise<Access[]> {
    const beyond = (grants: Grant[]) => (one: Access) => !grants.some((grant) => covers(grant, one, risk));
    const missing = access.filter(beyond(this.#grants)).filter(beyond(this.#once.get(call) ?? []));
    return missing.length ? missing.filter(beyond(await listGrants(this.store))) : missing;
  }

  /** A question takes in like calls until it is shown, so that "once" allows exactly what the user saw. */
  #join(question: Question, user: User, call: Call): Promise<boolean> {
    const { name, risk, access, intents } = question, key = JSON.stringify([name, risk, access]);
    if (!this.#asking.has(call.signal)) this.#asking.set(call.signal, { open: new Map(), refused: new Set() });
    const { open, refused } = this.#asking.get(call.signal)!;
    if (refused.has(key)) return Promise.resolve(false);
    const joined = open.get(key);
    if (joined) return joined.intents.push(...intents), joined.allowed;

    const allowed = inTurn(user, async () => {
      for (let seen = 0; seen < intents.length;) {
        seen = intents.length;
        await new Promise((resolve) => setTimeout(resolve, 25));
      }
      open.delete(key);
      if (!refused.has(key) && await this.#ask(question, user, call)) return true;
      refused.add(key);
      return false;
    });
    open.set(key, { intents, allowed });
    return allowed;
  }

  async #ask({ name, risk, intents, access: wanted }: Question, user: User, call: Call): Promise<boolean> {
    const { signal, runtime: { session, secrets } } = call;
    const access = await this.#missing(wanted, risk, call);
    if (!access.length) return true;
    const previews = await Promise.all(intents.map(async (intent) => {
      const text = await Promise.try(() => intent.preview?.() ?? "").catch(messageOf);
      const shown = clip(secrets.scrub(text), PREVIEW_CHARS);
      return intents.length > 1 ? `${intent.summary}\n${shown}`.trimEnd() : shown;
    }));
    const summary = intents[0].summary + (intents.length > 1 ? ` (and ${intents.length - 1} more)` : "");
    signal.throwIfAborted();
    const answer = await user.approve({ name, summary, risk, access, preview: previews.join("\n") || undefined }, {
      signal,
    });
    signal.throwIfAborted();

    const decision = ["once", "session", "always"].includes(answer) ? answer : "no";
    const grants = access.map((one) => ({ ...one, risk }));
    if (decision === "session") this.#grants.push(...grants);
    if (decision === "always") await keepGrants(this.store, grants);
    session.add({ type: "grant", access, decision });
    return decision !== "no";
  }
}
