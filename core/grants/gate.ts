/** The one gate that every host call passes: granted, run it; not granted, ask; nobody to ask, name the flag. */
import { LambkinError } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import type { Access, Call, Intent, Risk, User } from "../capability.ts";
import { readConfig } from "../config.ts";
import type { RuntimeOptions } from "../options.ts";
import { oneLine } from "../../memory/text.ts";
import { ALL, covers, faultOfGrants, flagOf, type Grant, isHostKind, isSame, KINDS } from "./access.ts";
import { type Decide, joinQuestion, type Subject } from "./approvals.ts";
import { normalHost } from "./hosts.ts";
import { keepGrants, listGrants, revokeGrant } from "./lasting.ts";

/** Gives the real name of a path or a program that somebody typed. Only a platform knows it. */
export type RealName = (access: Access) => string;

export class Gate {
  #grants: Grant[] = [];
  /** Grants made between calls, which enter the transcript with the next one. */
  #unlogged: Access[] = [];
  /** A read that was allowed once may go on reading there: a redirect on one host, a module's imports. */
  readonly #once = new WeakMap<Call, Grant[]>();
  /** Calls that come together share one read of the lasting grants, so that they go on together and in order. */
  #reading: Promise<Grant[]> | undefined;

  private constructor(
    private readonly store: Store,
    private readonly options: RuntimeOptions,
    private readonly realName: RealName,
  ) {}

  /** Starts with the grants in the options and the defaults in config.json. */
  static async open(
    store: Store,
    options: RuntimeOptions,
    realName: RealName = ({ resource }) => resource,
  ): Promise<Gate> {
    const gate = new Gate(store, options, realName), fault = faultOfGrants(options.grants ?? {});
    if (fault) throw new LambkinError("usage", `The option \`grants\` ${fault}.`);
    const defaults = options.fixedGrants ? {} : (await readConfig(store)).grants;
    for (const kind of KINDS) {
      const resources = [options.grants?.[kind], defaults?.[kind]].flatMap((given) =>
        given === true ? ALL : given || []
      );
      gate.#grants.push(...[...new Set(resources)].map((resource) => gate.#real({ kind, resource })));
    }
    return gate;
  }

  /** Everything that is granted now. What is not `lasting` ends when this agent closes. */
  async list(): Promise<(Grant & { lasting: boolean })[]> {
    return [
      ...this.#grants.map((grant) => ({ ...grant, lasting: false })),
      ...(await this.#lasting()).map((grant) => ({ ...grant, lasting: true })),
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
    const subject = { name, risk, access };
    if (!await call.waitForUser(joinQuestion(user, subject, { intent, call }, this.#decider(user, subject, call)))) {
      const named = call.runtime.platform.commandLine ? ` (${flags})` : "";
      throw new LambkinError("denied", `The user said no to ${what()}${named}. Do not try another way round.`);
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

  /** Read afresh each time, so that revoking one takes effect in every process. */
  async #lasting(): Promise<Grant[]> {
    if (this.options.fixedGrants) return [];
    this.#reading ??= listGrants(this.store).finally(() => this.#reading = undefined);
    return await this.#reading;
  }

  async #missing(access: Access[], risk: Risk, call: Call): Promise<Access[]> {
    const beyond = (grants: Grant[]) => (one: Access) => !grants.some((grant) => covers(grant, one, risk));
    const missing = access.filter(beyond(this.#grants)).filter(beyond(this.#once.get(call) ?? []));
    return missing.length ? missing.filter(beyond(await this.#lasting())) : missing;
  }

  #decider(user: User, { name, risk, access: wanted }: Subject, call: Call): Decide {
    return async (describe, signal) => {
      const access = await this.#missing(wanted, risk, call);
      if (!access.length) return true;
      const approval = { name, risk, access, ...await describe() };
      signal.throwIfAborted();
      const answer = await user.approve(approval, { signal });
      signal.throwIfAborted();

      const said = typeof answer === "object" ? answer.decision : answer;
      const decision = ["once", "session", "always"].includes(said) ? said : "no";
      const grants = access.map((one) => ({ ...one, risk }));
      if (decision === "session") this.#grants.push(...grants);
      if (decision === "always") await keepGrants(this.store, grants);
      call.runtime.session.add({ type: "grant", access, decision });
      return decision !== "no";
    };
  }
}
