/** The one gate that every host call passes. What is granted runs, the user is asked about the rest, or it is refused. */
import { type Advise, errorOf, failureOf, LambkinError } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import { oneLine } from "../../memory/text.ts";
import type { Entry } from "../../memory/transcript/events.ts";
import type { Access, Call, Decision, Intent, Risk, User } from "../capability.ts";
import { readConfig } from "../config.ts";
import {
  ALL,
  covers,
  faultOfGrants,
  type Grant,
  type Grants,
  isHostKind,
  isNamedBy,
  isSame,
  KINDS,
  widen,
} from "./access.ts";
import { approvalOf, joinQuestion, type Refusal, type Request } from "./approvals.ts";
import { normalHost } from "./hosts.ts";
import { keepGrants, listGrants, revokeGrant } from "./lasting.ts";

/** Gives the real name of a path or a program that somebody typed. Only a platform knows it. */
export type RealName = (access: Access) => string;

export interface GateOptions {
  grants?: Grants;
  /** Only `grants` count: the home's defaults and lasting grants do not. */
  fixedGrants?: boolean;
  readOnly?: boolean;
}

/** The agent that makes a call. Sub-agents share their parent's gate. */
export interface Asking {
  /** Without one, what is not granted is refused. */
  user?: User;
  /** Words the remedy of a refusal at once, for a capability that catches it and passes its message on. */
  advise?: Advise;
  /** Comes before the user: gives an answer that was stored, or throws to park the call. */
  settle?(access: Access[]): Promise<{ decision: Decision; reason?: string } | undefined>;
  /** Adds a decision to its transcript. */
  record(entry: Extract<Entry, { type: "grant" }>): void;
}

const REASON_CHARS = 2000;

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
    private readonly options: GateOptions,
    private readonly realName: RealName,
  ) {}

  /** Starts with the grants in the options and the defaults in config.json. */
  static async open(
    store: Store,
    options: GateOptions,
    realName: RealName = ({ resource }) => resource,
  ): Promise<Gate> {
    const gate = new Gate(store, options, realName);
    const fault = faultOfGrants(options.grants ?? {});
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
    const named = (await this.list()).some((grant) => isNamedBy(grant, access)) ? access : this.#real(access);
    const before = this.#grants.length;
    this.#grants = this.#grants.filter((grant) => !isNamedBy(grant, named));
    return await revokeGrant(this.store, named) || this.#grants.length < before;
  }

  /** Grants what the user has approved, for as long as the decision says and for calls of at most this risk. */
  async apply(decision: Decision, access: Access[], risk: Risk): Promise<void> {
    const grants = access.map((one) => ({ ...one, risk }));
    if (decision === "session") this.#grants.push(...grants);
    if (decision === "always") await keepGrants(this.store, grants);
  }

  /** Whether an access would be allowed without asking. */
  async isGranted(access: Access, risk: Risk): Promise<boolean> {
    return (await this.list()).some((grant) => covers(grant, access, risk));
  }

  /** Returns if the call may run, and throws `read_only`, `not_granted` or `denied` if not. */
  async authorize(
    name: string,
    intent: Intent & { risk: Risk },
    call: Call,
    asking: Asking,
  ): Promise<void> {
    const { risk } = intent;
    const { user } = asking;
    const what = () => oneLine(intent.summary, 200);
    if (risk !== "read" && this.options.readOnly) {
      throw new LambkinError("read_only", `Refused, since this agent is read-only: ${what()}`);
    }
    if (!intent.access?.length) return;
    if (this.#unlogged.length) asking.record({ type: "grant", access: this.#unlogged.splice(0), decision: "session" });
    const access = await this.#missing({ access: intent.access, risk, call });
    if (!access.length) return;
    const stored = await asking.settle?.(access);
    if (!user && !stored) {
      const error = new LambkinError("not_granted", `Not granted: ${what()}.`, { remedy: { kind: "grant", access } });
      throw errorOf(failureOf(error, asking.advise));
    }

    const decide = (requests: Request[], signal: AbortSignal) => this.#ask(user!, requests, asking, signal);
    const refusal = stored
      ? await this.#decide(stored, access, risk, asking)
      : await call.waitForUser(joinQuestion(user!, { name, risk, access, intent, call }, decide));
    if (refusal) {
      const then = refusal.reason ? `Their reason: ${refusal.reason}` : "Do not try another way round.";
      throw new LambkinError("denied", `The user said no to ${what()}. ${then}`);
    }
    if (risk !== "read") return;
    this.#once.set(call, [...this.#once.get(call) ?? [], ...access.map((one) => ({ ...one, risk }))]);
  }

  #real(access: Access): Access {
    const { kind, resource, only } = access;
    if (!KINDS.includes(kind) || !resource) {
      throw new LambkinError("usage", `A grant is a kind (${KINDS.join(", ")}) and what it covers.`);
    }
    const named = (resource: string) => ({ kind, resource, ...only && { only } });
    if (resource === ALL || kind === "mcp" || kind === "env") return named(resource);
    return named(isHostKind(kind) ? normalHost(resource) : this.realName(access));
  }

  /** Read afresh each time, so that revoking one takes effect in every process. */
  async #lasting(): Promise<Grant[]> {
    if (this.options.fixedGrants) return [];
    this.#reading ??= listGrants(this.store).finally(() => this.#reading = undefined);
    return await this.#reading;
  }

  async #missing({ access, risk, call }: Pick<Request, "access" | "risk" | "call">): Promise<Access[]> {
    const beyond = (grants: Grant[]) => (one: Access) => !grants.some((grant) => covers(grant, one, risk));
    const missing = access.filter(beyond(this.#grants)).filter(beyond(this.#once.get(call) ?? []));
    return missing.length ? missing.filter(beyond(await this.#lasting())) : missing;
  }

  /** An earlier answer may have granted some of the requests while they waited, and those are not shown. */
  async #ask(user: User, requests: Request[], asking: Asking, signal: AbortSignal): Promise<Refusal | undefined> {
    const checked = await Promise.all(requests.map(async (one) => ({ ...one, access: await this.#missing(one) })));
    const lacking = checked.filter(({ access }) => access.length);
    if (!lacking.length) return;
    const approval = await approvalOf(lacking);
    signal.throwIfAborted();
    const answer = await user.approve(approval, { signal });
    signal.throwIfAborted();

    // A program's own `user` may answer anything, and whatever is not a yes is a no.
    const verdict = answer && typeof answer === "object" ? answer : { decision: answer };
    const decision = ["once", "session", "always"].includes(verdict.decision) ? verdict.decision : "no";
    const lasts = decision === "session" || decision === "always";
    // A bare decision is for the whole program or server, and only an object can narrow that to a command or a tool.
    const plain = approval.access.map((one) => lasts && verdict !== answer && one.only ? widen(one) : one);
    const access = lasts && verdict.wider && approval.wider || plain;
    return await this.#decide({ decision, reason: verdict.reason }, access, approval.risk, asking);
  }

  async #decide(
    { decision, reason = "" }: { decision: Decision; reason?: string },
    access: Access[],
    risk: Risk,
    asking: Asking,
  ): Promise<Refusal | undefined> {
    await this.apply(decision, access, risk);
    asking.record({ type: "grant", access, decision });
    if (decision === "no") return { reason: oneLine(String(reason), REASON_CHARS) };
  }
}
