/** OAuth tokens that refresh themselves. Every process that uses a home shares them through one file. */
import type { AuthorizationServerMetadata, OAuthClientInformation, OAuthTokens } from "@modelcontextprotocol/client";
import { LambkinError, messageOf } from "../../memory/errors.ts";
import { isRecord } from "../../memory/json.ts";
import { badFile, changeJson, readJson } from "../../memory/json_file.ts";
import { createQueue } from "../../memory/queue.ts";
import { type Store, withLock } from "../../memory/store.ts";
import { oneLine } from "../../memory/text.ts";
import { fetchOnce } from "../capabilities/net/fetch_once.ts";
import { createScrub } from "./scrub.ts";

export interface Login {
  accessToken: string;
  refreshToken?: string;
  /** A little before the access token expires, in milliseconds since 1970. */
  refreshAt?: number;
  /** The last few tokens that were replaced. They may still be valid, so they are still scrubbed. */
  retired: string[];
  server: AuthorizationServerMetadata;
  client: OAuthClientInformation;
  /** Present if the user registered the client, with the port of its redirect address if that is fixed. */
  ownClient?: { port?: number };
  scope?: string;
  /** The RFC 8707 resource that the tokens are for. */
  resource?: string;
  /** The hosts of a login that code can use as a secret. An MCP server's login has none. */
  hosts?: string[];
  /** The command that signs in again. */
  remedy: string;
}

const KEY = "logins.json";
const RETIRED_TOKENS = 8;
const MARGIN_MS = 60_000;
const TIMEOUT_MS = 30_000;
/** The errors by which an authorization server says that only a new sign-in helps. */
const ENDED = /^(invalid_grant|invalid_client|unauthorized_client)$/;

/** Everything in a login that must not be seen. */
export function credentialsOf({ accessToken, refreshToken, client, retired }: Login): string[] {
  return [accessToken, refreshToken, client.client_secret, ...retired].filter((value) => value !== undefined);
}

/** The fields of a login that a token response sets. */
export function tokenFields(tokens: OAuthTokens, old?: Login) {
  const { access_token: accessToken, refresh_token: refreshToken } = tokens;
  const lifeMs = tokens.expires_in === undefined ? undefined : tokens.expires_in * 1000;
  const retired = [old?.accessToken, old?.refreshToken, ...old?.retired ?? []]
    .filter((token): token is string => token !== undefined && token !== accessToken && token !== refreshToken);
  return {
    accessToken,
    refreshToken,
    refreshAt: lifeMs === undefined ? undefined : Date.now() + lifeMs - Math.min(MARGIN_MS, lifeMs / 5),
    retired: retired.slice(0, RETIRED_TOKENS),
  };
}

function isLogin(value: unknown): boolean {
  return isRecord(value) && typeof value.accessToken === "string" && Array.isArray(value.retired) &&
    isRecord(value.server) && isRecord(value.client);
}

/** A login is known by its secret's name, or by its MCP server's URL. */
export class Logins {
  /** As last read. It is a new object whenever anything in it has changed. */
  all: Record<string, Login> = Object.create(null);
  /** Calls in this process wait here, so that at most one of them waits for the file's lock. */
  readonly #refreshing = createQueue();

  constructor(private readonly store: Store) {}

  /** Without a login it removes the one that is there. */
  async set(key: string, login: Login | undefined): Promise<void> {
    await this.#refreshing(() => withLock(this.store, `refresh/${key}`, () => this.#write(key, login)));
  }

  /** A current access token, if there is a login. `rejected` is one that the service has just refused. */
  token(key: string, rejected?: string): Promise<string | undefined> {
    const isStale = async () => {
      await this.reload();
      const login = this.all[key];
      return login && (login.accessToken === rejected || Date.now() >= (login.refreshAt ?? Infinity));
    };
    return this.#refreshing(async () => {
      // A server that rotates refresh tokens ends the whole login if one is used twice, so only one process may.
      if (await isStale()) {
        await withLock(this.store, `refresh/${key}`, async () => await isStale() && await this.#refresh(key));
      }
      return this.all[key]?.accessToken;
    });
  }

  /** No caller's signal reaches this request: an answer that is dropped may hold the only valid refresh token. */
  async #refresh(key: string): Promise<void> {
    const login = this.all[key];
    const { server, client, refreshToken, resource } = login;
    const subject = login.hosts ? `the secret ${key}` : new URL(key).host;
    const ended = () =>
      new LambkinError("login_needed", `The sign-in for ${subject} has ended.`, {
        remedy: { kind: "commandLine", text: `The user can sign in again with \`${login.remedy}\`.` },
      });
    if (!refreshToken) throw ended();
    const { refreshAuthorization, OAuthError } = await import("@modelcontextprotocol/client");
    const tokens = await refreshAuthorization(server.issuer, {
      metadata: server,
      clientInformation: client,
      refreshToken,
      resource,
      fetchFn: (url, init) => fetchOnce(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) }),
    }).catch((error) => {
      if (error instanceof OAuthError && ENDED.test(error.code)) throw ended();
      const hide = createScrub(credentialsOf(login).map((value) => ({ value, placeholder: "[hidden]" })));
      const cause = oneLine(hide(messageOf(error)), 200);
      throw new LambkinError("network", `The token for ${subject} could not be refreshed: ${cause}. Try again later.`);
    });
    await this.#write(key, { ...login, ...tokenFields(tokens, login) });
  }

  async #write(key: string, login: Login | undefined): Promise<void> {
    await changeJson(
      this.store,
      KEY,
      (file) => ({ format: 1, ...file, logins: { ...this.#check(file), [key]: login } }),
    );
    await this.reload();
  }

  async reload(): Promise<void> {
    const logins = this.#check(await readJson(this.store, KEY));
    if (JSON.stringify(logins) !== JSON.stringify(this.all)) this.all = Object.assign(Object.create(null), logins);
  }

  #check(file: Record<string, unknown> | undefined): Record<string, Login> {
    const logins = file?.logins ?? {};
    if (isRecord(logins) && Object.values(logins).every(isLogin)) return logins as Record<string, Login>;
    throw badFile(this.store, KEY, "holds something that is not a login");
  }
}
